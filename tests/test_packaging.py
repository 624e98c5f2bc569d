import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module", params=[["--wheel"], []], ids=["from the checkout", "through the sdist"])
def wheel(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", out, *request.param, ROOT], check=True)
    with zipfile.ZipFile(next(out.glob("*.whl"))) as archive:
        return archive.namelist()


def files_in(folder):
    paths = (path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(ROOT / folder).as_posix() for path in paths}


def test_keyx_is_the_only_top_level_name(wheel):
    assert {name.split("/")[0] for name in wheel if ".dist-info/" not in name} == {"keyx"}
    assert len(wheel) == len(set(wheel))


@pytest.mark.parametrize("folder", ["workers", "migrations", "keyx/starters"])
def test_the_wheel_holds(wheel, folder):
    prefix = f"keyx/{Path(folder).name}/"
    assert files_in(folder)
    assert {name.removeprefix(prefix) for name in wheel if name.startswith(prefix)} == files_in(folder)


def test_the_wheel_holds_its_type_marker_and_entry_points(wheel):
    assert "keyx/py.typed" in wheel and any(name.endswith(".dist-info/entry_points.txt") for name in wheel)
