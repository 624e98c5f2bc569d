import json
import shutil
from dataclasses import replace

import pytest

from keyx import Extractor
from keyx.bundles import STARTERS, Bundle, model_names
from keyx.errors import InvalidModel


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STARTERS / "es", tmp_path / "es")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_starters_are_small_and_carded():
    assert sum(path.stat().st_size for path in STARTERS.rglob("*")) < 30_000_000
    names = model_names()
    assert set(names) == {"en", "es", "xx"}
    for language, name in names.items():
        card = (STARTERS / language / "README.md").read_text(encoding="utf-8")
        assert card.startswith(f"# {name}\n")
        assert "inspec" not in card.lower()


def test_a_bundle_loads_by_itself_or_from_its_parent_and_starters_serve_the_rest(copy):
    replace(Bundle.read(copy), label="ours").write(copy, "card")
    for folder in (copy, copy.parent):
        spanish, english = Extractor.load(folder).extract(["La calidad del agua", "The quality of the water"])
        assert spanish.model.startswith("es-ours-")
        assert english.model == model_names()["en"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "scorer.npz").write_bytes(b"x"), "scorer.npz does not match its checksum"),
        (lambda folder: (folder / "counts.npz").unlink(), "counts.npz"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "manifest.json cannot be read"),
        (lambda folder: edit_manifest(folder, settings={}), "manifest.json does not match"),
        (lambda folder: edit_manifest(folder, format=99), "format 99"),
        (shutil.rmtree, "no keyx model in"),
    ],
)
def test_damage_is_named(copy, damage, message):
    damage(copy)
    with pytest.raises(InvalidModel, match=message):
        Extractor.load(copy)


def test_writing_replaces_a_model_and_nothing_else(copy):
    bundle = Bundle("es", "test", {}, {"weights": b"1"})
    bundle.write(copy, "card")
    assert Bundle.read(copy) == bundle
    (copy / "notes.txt").write_text("mine")
    with pytest.raises(InvalidModel, match="not a keyx model's"):
        bundle.write(copy, "card")
    assert (copy / "notes.txt").read_text() == "mine"
