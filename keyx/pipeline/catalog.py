"""Which model serves each language: KEYX_MODEL's, else the active one in the database, else the starter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from keyx.bundles import NEUTRAL, TAGGER, Bundle, find_bundles, read_manifest
from keyx.settings import Settings
from keyx.store import activations, models
from keyx.store.database import Database


@dataclass(frozen=True, slots=True)
class Catalog:
    database: Database
    generation: int
    manifests: dict[str, dict[str, Any]]
    folders: dict[str, Path]  # Of those that are on disk

    @classmethod
    def read(cls, database: Database, settings: Settings) -> Self:
        with database.read() as connection:
            generation, active = activations.generation(connection), activations.active_manifests(connection)
        starters = {language: folder for language, folder in find_bundles().items() if language not in active}
        folders = starters | pinned(settings)
        return cls(database, generation, active | {key: read_manifest(path) for key, path in folders.items()}, folders)

    @property
    def names(self) -> dict[str, str]:
        return {language: manifest["name"] for language, manifest in sorted(self.manifests.items())}

    @property
    def tagged(self) -> set[str]:
        """The languages whose model has a tagger."""
        return {language for language, manifest in self.manifests.items() if TAGGER in manifest["files"]}

    def is_current(self) -> bool:
        with self.database.read() as connection:
            return activations.generation(connection) == self.generation

    def name(self, language: str) -> str:
        return self.names.get(language) or self.names[NEUTRAL]

    def bundle(self, language: str) -> Bundle:
        folder = self.folders.get(language if language in self.manifests else NEUTRAL)
        return Bundle.read(folder) if folder else models.load(self.database, self.name(language))[0]


def pinned(settings: Settings) -> dict[str, Path]:
    return find_bundles(settings.model) if settings.model else {}
