"""An extractor that follows the active models."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from keyx.errors import InvalidModel
from keyx.pipeline.catalog import Catalog
from keyx.results import Mode
from keyx.settings import Settings
from keyx.store.database import Database

if TYPE_CHECKING:
    from keyx.extractor import Extractor

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Serving:
    catalog: Catalog
    extractor: "Extractor"


def follow(serving: Serving | None, database: Database, settings: Settings, mode: Mode) -> Serving:
    """`serving` itself while it is up to date; else the models that are active now."""
    if serving and serving.catalog.is_current():
        return serving
    latest = Catalog.read(database, settings)
    if not serving:
        return Serving(latest, load_extractor(latest, settings, mode))
    try:
        extractor = load_extractor(latest, settings, mode)
        extractor.devices()  # Loads every model, so that one which cannot run here is found now.
    except InvalidModel as error:
        log.error("%s; going on with %s", error, ", ".join(serving.catalog.names.values()))
        return replace(serving, catalog=replace(serving.catalog, generation=latest.generation))
    return Serving(latest, extractor)


def load_extractor(catalog: Catalog, settings: Settings, mode: Mode) -> "Extractor":
    from keyx.extractor import Extractor

    bundles = {language: catalog.bundle(language) for language in catalog.manifests}
    return Extractor(bundles, mode, settings.device, vocabulary=settings.vocabulary)
