from contextlib import closing

import pytest

from keyx import Extractor

from .harness import Site
from .servers import Postgres, Redis

pytest.register_assert_rewrite(f"{__package__}.faults")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def library():
    """What the service's results must equal."""
    extractor = Extractor.load()
    return lambda records: {result.id: result for result in extractor.extract(records, top=15)}


@pytest.fixture(autouse=True)
def _show_log(tmp_path):
    yield
    if (tmp_path / "log").exists():
        print((tmp_path / "log").read_text())  # The workers' output, which pytest shows if the test failed.


@pytest.fixture
def embedded(tmp_path):
    with closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    """Each database, with no broker."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    with closing(Site(tmp_path, url)) as site:
        site.database.upgrade()
        yield site


@pytest.fixture
def cluster(tmp_path, postgres, redis):
    """PostgreSQL and Redis, with no worker yet."""
    with closing(Site(tmp_path, postgres.new_database(), redis.url)) as site:
        site.database.upgrade()
        yield site
