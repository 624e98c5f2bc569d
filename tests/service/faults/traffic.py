"""Users who go on depositing, revising, deleting and deciding whatever happens, and a reader of the change feed."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count

from keyx.errors import NotFound, Unavailable
from keyx.text.keys import phrase_key

from ..servers import until  # noqa: TID252

_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)
_RECENT = 2_000  # Most actions go to the newest documents, which are the ones in flight.
_BLOCKABLE = ["winter rainfall", "field stations", "neural networks", "algorithms"]


class Traffic:
    """An action is repeated until it is acknowledged, and only then entered in the promise's books."""

    def __init__(self, promise, seed, texts):
        """`texts` yields records without end. Their ids are replaced."""
        self._promise, self._client, self._texts = promise, promise.site.client, texts
        self._rng = random.Random(seed)
        self._numbers, self._ids = count(), []
        self.actions = 0
        self.paused = threading.Lock()  # While a fault holds it

    def records(self, number):
        """New documents, which the users may act on as soon as they are stored."""
        records = [self.revision(f"doc-{next(self._numbers)}") for _ in range(number)]
        self._promise.expect(records)
        self._ids += [record["id"] for record in records]
        return records

    def revision(self, identifier):
        modified = _EPOCH + timedelta(seconds=next(self._numbers))
        return {**next(self._texts), "id": identifier, "modified": modified.isoformat()}

    @contextmanager
    def running(self, pause=0.05):
        stop = threading.Event()

        def repeat(action, seconds):
            while not stop.wait(seconds):
                action()

        with ThreadPoolExecutor(2) as pool:
            users = pool.submit(repeat, self._act, pause)
            reader = pool.submit(repeat, lambda: self._insist(self._promise.follow), 4 * pause)
            try:
                yield
            finally:
                stop.set()
        users.result(), reader.result()

    def _act(self):
        actions = {self._deposit: 4, self._revise: 4, self._decide: 12, self._undo: 2}
        actions |= {self._delete: 2, self._reprocess: 2, self._block: 0.3}
        [action] = self._rng.choices(list(actions), list(actions.values()))
        pool = self._rng.choice([self._ids[-_RECENT:], self._ids[-20:], self._ids])
        decided = [identifier for identifier in list(self._promise.decisions)[-20:] if identifier.startswith("doc-")]
        with self.paused:
            action(self._rng.choice(decided if decided and self._rng.random() < 0.3 else pool))
        self.actions += 1

    def _deposit(self, _):
        records = self.records(1)
        self._insist(lambda: self._client.submit(records))

    def _revise(self, identifier):
        """Of a deleted document, this is a late delivery that must not bring it back."""
        record = self.revision(identifier)
        self._insist(lambda: self._client.submit([record]))
        self._promise.expect([record])

    def _delete(self, identifier):
        if not self._insist(lambda: self._client.delete([identifier])):
            self._promise.forget(identifier)

    def _reprocess(self, identifier):
        self._insist(lambda: self._client.reprocess([identifier]))

    def _decide(self, identifier):
        if not (result := self._insist(lambda: self._client.get(identifier))):
            return
        phrase = self._rng.choice([found.phrase for found in result.keyphrases[:5]] + ["climate policy"])
        made, language = self._promise.decisions[identifier], self._promise.documents[identifier]["language"]
        # Against the last word on the phrase, since a decision that changes nothing is not stored.
        last = {phrase_key(other, language): action for action, other in made}.get(phrase_key(phrase, language))
        action = self._rng.choice(
            [a for a in ("accept", "add", "reject") if not last or (a == "reject") != (last == "reject")]
        )
        self._insist(lambda: getattr(self._client.labels, action)(identifier, phrase))
        made.append((action, phrase))

    def _undo(self, identifier):
        if made := self._promise.decisions.get(identifier):
            number = self._insist(lambda: self._client.labels.review(identifier)).decisions[-1].number
            with suppress(NotFound):  # An earlier try went through.
                self._insist(lambda: self._client.labels.undo(identifier, number))
            made.pop()

    def _block(self, _):
        phrase, labels = self._rng.choice(_BLOCKABLE), self._client.labels
        change = labels.unblock if phrase in self._promise.blocks else labels.block
        self._insist(lambda: change([phrase], wait=False))
        self._promise.blocks ^= {phrase}

    def _insist(self, action):
        def answer():
            with suppress(Unavailable):
                return [action()]

        return until(answer, self._promise.seconds)[0]
