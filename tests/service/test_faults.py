"""Each fault once, on one installation that has users throughout. The promise is checked after each."""

from contextlib import closing
from itertools import count

import pytest

from .faults.kinds import FAULTS
from .faults.promise import Promise
from .faults.trial import Trial
from .harness import document, documents

SEED = 1
LEASE = 5


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """Shared, but for a new one after a failure."""
    kept = []

    def take():
        if kept:
            return kept.pop()
        texts = (document("", number % 500) for number in count())
        return Trial(tmp_path_factory.mktemp("trial"), SEED, texts, lease=LEASE)

    yield take, kept.append
    for trial in kept:
        trial.close()


@pytest.mark.parametrize("name", FAULTS)
def test_the_promise_holds(trials, name):
    take, keep = trials
    trial = take()
    try:
        trial.suffer(FAULTS[name], backlog=50)
        trial.check()
    except BaseException:
        with closing(trial):
            print(trial.logged())
        raise
    keep(trial)


def test_the_check_sees_each_kind_of_breach(embedded):
    promise = Promise(embedded)
    promise.expect(records := documents(3))
    embedded.client.submit(records)
    embedded.client.wait()
    embedded.client.labels.reject("d0", "bogs")
    promise.decisions["d0"].append(("reject", "bogs"))
    promise.check()
    # Each is one that the check looks for earlier than those before it.
    for breach, complaint in (
        (lambda: embedded.sql("DELETE FROM decisions"), "decisions"),
        (lambda: (embedded.client.delete(["d2"]), promise.forget("d2"), embedded.sql("DELETE FROM changes")), "feed"),
        (lambda: promise.expect([document("d1", 4)]), "results"),
        (lambda: embedded.sql("UPDATE results SET state = 'scored'"), "unfinished"),
        (lambda: promise.forget("d1"), "back from deletion"),
    ):
        breach()
        with pytest.raises(AssertionError, match=complaint):
            promise.check()
