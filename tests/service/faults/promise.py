"""What keyx has acknowledged, and the check that its database holds exactly that."""

from collections import defaultdict
from dataclasses import replace

from keyx import Extractor
from keyx.batching import chunks
from keyx.text.keys import phrase_key

from ..harness import view  # noqa: TID252
from ..servers import until  # noqa: TID252


class Promise:
    """Keeps its own books, and asks only the library what a result should be."""

    def __init__(self, site, seconds=120):
        self.site, self.seconds = site, seconds
        self.documents = {}  # The last revision of each that is not deleted
        self.deleted = set()
        self.doomed = {}  # A part of the reason, for each that must fail
        self.decisions = defaultdict(list)  # Actions and phrases, oldest first
        self.blocks = set()
        self._mirror, self._cursor = {}, 0
        self._library, self._known = None, {}

    def expect(self, records):
        """Threads may do this at once, each for its own documents."""
        self.documents.update({record["id"]: record for record in records if record["id"] not in self.deleted})

    def forget(self, identifier):
        self.deleted.add(identifier)
        for book in (self.documents, self.decisions, self.doomed):
            book.pop(identifier, None)

    def follow(self):
        """Keep a copy of every result, from the change feed alone."""
        while True:
            page = self.site.client.changes(self._cursor)
            self._mirror |= {change.id: change.result for change in page.changes}
            self._cursor = page.cursor
            if not page.more:
                return

    def check(self):
        site = self.site
        until(lambda: not site.sql("SELECT 1 FROM jobs UNION ALL SELECT 1 FROM passes LIMIT 1"), self.seconds)
        self.follow()
        results = list(site.client.results())
        stored = {result.id: result for result in results}
        assert len(stored) == len(results), "a document has two results"
        _same("documents lost, or back from deletion", dict.fromkeys(stored, True), dict.fromkeys(self.documents, True))
        for identifier, cause in self.doomed.items():
            assert stored[identifier].state == "failed" and cause in stored[identifier].reason, stored[identifier]
        for result in results:
            is_explained = result.state in ("skipped", "failed") and result.reason
            assert result.state == "done" or is_explained, f"unfinished: {result}"
        expected = {result.id: result for result in self._extracted()} | {
            identifier: replace(stored[identifier], keyphrases=[]) for identifier in self.doomed
        }
        _same(
            "results", {r.id: self._placeless(r) for r in results}, {i: self._curated(r) for i, r in expected.items()}
        )
        assert site.phrases() == view(stored), "the view differs from the results"
        _same("the feed", {identifier: result for identifier, result in self._mirror.items() if result}, stored)
        made = defaultdict(list)
        rows = (
            "SELECT id, action, phrase FROM decisions JOIN documents d ON d.number = document ORDER BY decisions.number"
        )
        for identifier, *decision in site.sql(rows):
            made[identifier].append(tuple(decision))
        _same("decisions", made, {identifier: each for identifier, each in self.decisions.items() if each})
        assert {block.phrase for block in site.client.labels.blocked()} == self.blocks
        assert not site.sql("SELECT id FROM documents WHERE deleted AND title || text <> ''")

    def _extracted(self):
        """The library's results with the active models. What has not changed is not read again."""
        site, active = self.site, self.site.client.models.active()
        if not self._library or self._library.models != active:
            folder = site.folder / "-".join(active.values())
            for language, name in active.items() if not folder.exists() else ():
                site.client.models.export(name, folder / language)
            self._library, self._known = Extractor.load(folder, site.settings.mode, "cpu"), {}
        sound = [record for record in self.documents.values() if record["id"] not in self.doomed]
        unread = {_content(record): record for record in sound if _content(record) not in self._known}
        for chunk in chunks(unread, 1_000):
            self._known |= zip(chunk, self._library.extract([unread[content] for content in chunk], 15), strict=True)
        return [self._known[_content(record)] for record in sound]

    def _curated(self, result):
        """Curators' phrases, then the suggestions that nobody judged; none that is blocked."""
        language = self.documents[result.id].get("language") or result.language or ""
        last = {phrase_key(phrase, language): (action, phrase) for action, phrase in self.decisions.get(result.id, ())}
        blocked = {phrase_key(phrase, language) for phrase in self.blocks}
        if not last and not blocked:
            return result
        chosen = [(phrase, 1.0) for key, (action, phrase) in last.items() if action != "reject" and key not in blocked]
        hidden = blocked | last.keys()
        rest = [found for found in result.keyphrases if phrase_key(found.phrase, language) not in hidden]
        return replace(result, keyphrases=chosen + rest)

    def _placeless(self, result):
        """Where a curator's phrase lies in the text is not the library's to say."""
        chosen = {phrase for _, phrase in self.decisions.get(result.id, ())}
        return replace(result, keyphrases=[k[:2] if k.phrase in chosen else k for k in result.keyphrases])


def _content(record):
    # With the id, since a trained model does not take a document for its own neighbour.
    return record["id"], record.get("title"), record.get("text"), record.get("language")


def _same(what, found, expected):
    if wrong := sorted(key for key in found.keys() | expected.keys() if found.get(key) != expected.get(key)):
        first = wrong[0]
        raise AssertionError(f"{what}: {len(wrong)} differ; {first!r} is {found.get(first)}, not {expected.get(first)}")
