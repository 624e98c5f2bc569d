from contextlib import closing

import pytest

from tests.service.harness import Site
from tests.service.servers import Postgres
from tests.web.serving import Api


@pytest.fixture(scope="package")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="package")
def _running(postgres, tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("web"), postgres.new_database())) as site:
        site.database.upgrade()
        with closing(Api(site, "--no-workers")) as api:
            yield api


@pytest.fixture
def api(_running):
    """One server on PostgreSQL, with a token and no workers. Each test finds it with no document and no block."""
    client, start = _running.site.client, _running.site.log.stat().st_size
    client.delete([result.id for result in client.results()])
    client.labels.unblock([block.phrase for block in client.labels.blocked()])
    yield _running
    print(_running.site.log.read_bytes()[start:].decode())


@pytest.fixture
def site(api):
    return api.site


@pytest.fixture
def stored(site):
    def store(*records):
        site.client.submit(records)
        assert site.client.wait() == 0

    return store
