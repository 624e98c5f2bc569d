"""Looking after model versions, for every interface. `keyx.Client` offers it as `models`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from keyx.bundles import NEUTRAL, Bundle, find_bundles, model_names, read_card, read_manifest
from keyx.documents import Document, language_code
from keyx.errors import InvalidModel, InvalidOption
from keyx.pipeline.catalog import Catalog, pinned
from keyx.pipeline.stages import FIRST, Role
from keyx.settings import Settings
from keyx.store import activations, models, passes
from keyx.store.activations import Cause
from keyx.store.database import Connection, Database
from keyx.store.models import ModelVersion


@dataclass(frozen=True, slots=True)
class Registry:
    database: Database
    settings: Settings
    wake: Callable[[Role], None]

    def active(self) -> dict[str, str]:
        """The name of each language's model. `xx` serves the languages that have none."""
        return Catalog.read(self.database, self.settings).names

    def versions(self) -> list[ModelVersion]:
        """By language, and oldest first."""
        with self.database.read() as connection:
            stored, fates = models.versions(connection), activations.fates(connection)
        manifests = {name: read_manifest(folder) for name, folder in self._on_disk().items()}
        listed = {name: ModelVersion(name, manifest["language"], "replaced") for name, manifest in manifests.items()}
        listed |= {version.name: replace(version, fate=fates.get(version.name, version.fate)) for version in stored}
        serving = set(self.active().values())
        for name, version in listed.items():
            if (name in serving) != (version.fate == "active"):
                listed[name] = replace(version, fate="active" if name in serving else "overridden")
        return sorted(listed.values(), key=lambda version: version.language)

    def add(self, folder: str | Path) -> list[str]:
        """Store the bundles in a folder, all or none, and return their names. None becomes active by this."""
        found = [(Bundle.read(path), read_card(path)) for path in find_bundles(folder).values()]
        for bundle, _ in found:
            _try_out(bundle)
        with self.database.write() as connection:
            for bundle, card in found:
                models.save_files(connection, bundle)
                models.save(connection, bundle, card, "imported")
        return [bundle.manifest["name"] for bundle, _ in found]

    def export(self, name: str, folder: str | Path) -> None:
        bundle, card = self._load(name)
        bundle.write(Path(folder), card)

    def activate(self, name: str) -> bool:
        """Make a model serve its language, without any test of its quality. Returns whether that changed anything."""
        bundle, _ = self._load(name)
        self._check_unpinned(bundle.language)
        _try_out(bundle)
        with self.database.write() as connection:
            has_changed = switch(connection, self.settings, bundle.language, name, "activation")
        self._follow_up()
        return has_changed

    def rollback(self, language: str | None = None) -> tuple[str, str]:
        """Undo a language's last activation, or the last of any. Returns the language, and the model that is back."""
        with self.database.write() as connection:
            language, stored = activations.roll_back(connection, language and (language_code(language) or language))
            self._check_unpinned(language)
            if stored:
                models.read(connection, stored)  # Refuses one that is damaged.
            starters = model_names()
            name = stored or starters.get(language) or starters[NEUTRAL]
            _reprocess(connection, self.settings, language, name)
        self._follow_up()
        return language, name

    def _on_disk(self) -> dict[str, Path]:
        return {
            read_manifest(path)["name"]: path for path in (*find_bundles().values(), *pinned(self.settings).values())
        }

    def _load(self, name: str) -> tuple[Bundle, str]:
        folder = self._on_disk().get(name)
        return (Bundle.read(folder), read_card(folder)) if folder else models.load(self.database, name)

    def _check_unpinned(self, language: str) -> None:
        if language in pinned(self.settings):
            raise InvalidOption(f"KEYX_MODEL fixes the model for {language!r}; unset it first, for the workers too")

    def _follow_up(self) -> None:
        passes.finish(self.database, FIRST.name, "model")
        self.wake(FIRST)


def switch(connection: Connection, settings: Settings, language: str, name: str, cause: Cause) -> bool:
    """A starter is recorded as such and not by name, since a later release ships another."""
    stored = None if name == model_names().get(language) else name
    if has_changed := activations.activate(connection, language, stored, cause):
        _reprocess(connection, settings, language, name)
    return has_changed


def _reprocess(connection: Connection, settings: Settings, language: str, name: str) -> None:
    if settings.reprocess_on_promotion:
        passes.begin(connection, "model", language, name)


def _try_out(bundle: Bundle) -> None:
    """Checksums show only that a bundle is as it was written, not that this keyx can run it."""
    from keyx.model import Model

    try:
        model = Model.from_bundle(bundle, "full", "cpu", language="en" if bundle.language == NEUTRAL else "")
        model.extract([Document("", "Water quality", "La calidad del agua.")], 5)
    except Exception as error:
        cause = error if isinstance(error, InvalidModel) else f"{type(error).__name__}: {error}".partition("\n")[0]
        raise InvalidModel(f"the model {bundle.manifest['name']} cannot be run: {cause}") from None
