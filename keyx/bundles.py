"""A model on disk: a folder with a JSON manifest that gives each other file's checksum. Nothing in it is code."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from keyx.errors import InvalidModel

FORMAT = 1
STARTERS = Path(__file__).parent / "starters"
MANIFEST = "manifest.json"
CARD = "README.md"
NEUTRAL = "xx"  # The language of the bundle that serves those with none of their own
TAGGER = "tagger.onnx"


@dataclass(frozen=True)
class Bundle:
    language: str
    label: str  # The readable part of its name
    settings: Mapping[str, Any]
    files: Mapping[str, bytes]

    @cached_property
    def manifest(self) -> dict[str, Any]:
        contents = {
            "format": FORMAT,
            "language": self.language,
            "label": self.label,
            "settings": self.settings,
            "files": {name: _checksum(content) for name, content in self.files.items()},
        }
        # The name carries a checksum of all the rest, so two models never share one.
        checksum = _checksum(json.dumps(contents, sort_keys=True).encode())
        return {"name": f"{self.language}-{self.label}-{checksum[:10]}", **contents}

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = read_manifest(folder)
        try:
            files = {name: (folder / Path(name).name).read_bytes() for name in manifest["files"]}
        except OSError as error:
            raise InvalidModel(f"the model in {folder} is damaged: {error.strerror}: {error.filename}") from None
        return cls.checked(manifest, files, f"the model in {folder}")

    @classmethod
    def checked(cls, manifest: Mapping[str, Any], files: Mapping[str, bytes], what: str) -> Self:
        """`what` names it in a refusal."""
        _check_format(manifest, what)
        bundle = cls(manifest["language"], manifest["label"], manifest["settings"], files)
        found = bundle.manifest
        if found != manifest:
            changed = next((name for name in files if found["files"][name] != manifest["files"][name]), MANIFEST)
            raise InvalidModel(f"{what} is damaged: {changed} does not match its checksum")
        return bundle

    def write(self, folder: Path, card: str) -> None:
        """Write beside the folder and then rename, so that a killed run leaves no half of a model."""
        check_replaceable(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            fresh = Path(scratch, "fresh")
            fresh.mkdir()
            manifest = json.dumps(self.manifest, indent=2) + "\n"
            for name, content in {**self.files, MANIFEST: manifest.encode(), CARD: card.encode()}.items():
                (fresh / name).write_bytes(content)
            if folder.exists():
                shutil.move(folder, Path(scratch, "old"))
            fresh.rename(folder)


def check_replaceable(folder: Path) -> None:
    """Refuse to write over anything but an earlier model."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        known = {MANIFEST, CARD, *read_manifest(folder)["files"]} if (folder / MANIFEST).is_file() else set()
        if not known or any(path.name not in known for path in folder.iterdir()):
            raise InvalidModel(f"{folder} holds files that are not a keyx model's; choose another folder")


def find_bundles(folder: str | Path | None = None) -> dict[str, Path]:
    """Each language's bundle in a folder of bundles, or the folder itself where it is one. None: the starters."""
    root = STARTERS if folder is None else Path(folder)
    manifests = [root / MANIFEST] if (root / MANIFEST).is_file() else sorted(root.glob(f"*/{MANIFEST}"))
    if not manifests:
        raise InvalidModel(f"no keyx model in {root}: it has no {MANIFEST}, nor has any folder in it")
    bundles: dict[str, Path] = {}
    for manifest in manifests:
        language = read_manifest(manifest.parent)["language"]
        if bundles.setdefault(language, manifest.parent) != manifest.parent:
            raise InvalidModel(f"{bundles[language]} and {manifest.parent} are both models for {language}; name one")
    return bundles


def serving_bundles(folder: str | Path | None = None) -> dict[str, Path]:
    """A folder's bundles, and the starters for every other language."""
    return find_bundles() | find_bundles(folder)


def model_names(folder: str | Path | None = None) -> dict[str, str]:
    return {language: read_manifest(path)["name"] for language, path in serving_bundles(folder).items()}


def read_card(folder: Path) -> str:
    return (folder / CARD).read_text(encoding="utf-8", errors="replace") if (folder / CARD).is_file() else ""


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        _check_format(manifest, f"the model in {folder}")
        for field, kind in {"name": str, "language": str, "label": str, "settings": dict, "files": dict}.items():
            if not isinstance(manifest[field], kind):
                raise TypeError(field)
    except (OSError, ValueError, KeyError, TypeError):
        raise InvalidModel(f"the model in {folder} is damaged: {MANIFEST} cannot be read as a manifest") from None
    return manifest


def _check_format(manifest: Mapping[str, Any], what: str) -> None:
    if manifest["format"] != FORMAT:
        raise InvalidModel(f"{what} has format {manifest['format']}; this keyx reads {FORMAT}")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
