"""Curators' work, for every interface. `keyx.Client` offers it as `labels`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from keyx.batching import chunks
from keyx.curation.decisions import Decision, parse_curator, parse_decision, parse_phrase
from keyx.curation.lists import MAX_BLOCKED_CHARS
from keyx.curation.review import Review
from keyx.documents import parse_id, parse_ids, storable
from keyx.errors import InvalidLabel, InvalidOption
from keyx.pipeline.stages import FIRST
from keyx.store import decisions, passes, reviews
from keyx.store.database import Database
from keyx.store.decisions import Block, LabelReceipt
from keyx.store.reviews import Found

_BATCH_DOCUMENTS = 200


@dataclass(frozen=True, slots=True)
class Curating:
    database: Database

    def accept(self, document_id: str | int, phrase: str, *, curator: str | None = None) -> None:
        self.decide(document_id, [parse_decision("accept", phrase, curator=curator)])

    def reject(self, document_id: str | int, phrase: str, *, curator: str | None = None) -> None:
        self.decide(document_id, [parse_decision("reject", phrase, curator=curator)])

    def add(self, document_id: str | int, phrase: str, *, curator: str | None = None) -> None:
        self.decide(document_id, [parse_decision("add", phrase, curator=curator)])

    def edit(self, document_id: str | int, phrase: str, replacement: str, *, curator: str | None = None) -> None:
        self.decide(document_id, [parse_decision("edit", phrase, replacement, curator=curator)])

    def finish(self, document_id: str | int, *, curator: str | None = None) -> None:
        """Say that the chosen phrases are all there should be, so that a refit takes the others as wrong."""
        self.decide(document_id, [parse_decision("finish", curator=curator)])

    def decide(self, document_id: str | int, made: Sequence[Decision]) -> None:
        """Store decisions from `parse_decision`, all or none."""
        receipt = self.record({parse_id(document_id): made})
        for unknown in receipt.unknown:
            raise decisions.no_document(unknown)
        for cause in receipt.refused.values():
            raise InvalidLabel(cause)

    def record(self, given: Mapping[str, Sequence[Decision]]) -> LabelReceipt:
        """Store many documents' decisions. One that is unknown or refused does not stop the others."""
        receipt = LabelReceipt()
        for ids in chunks(given, _BATCH_DOCUMENTS):
            decisions.record(self.database, {id_: given[id_] for id_ in ids}, receipt)
        return receipt

    def undo(self, document_id: str | int, number: int | None = None) -> Decision:
        """Take back a decision, by default the document's last, and return it."""
        return decisions.undo(self.database, parse_id(document_id), number)

    def review(self, document_id: str | int) -> Review:
        """The document with its suggestions, and all that people have said about it."""
        for found in self.reviews([document_id]):
            return found
        raise decisions.no_document(parse_id(document_id))

    def reviews(self, ids: Iterable[str | int] | None = None) -> Iterator[Review]:
        """Those of the given ids that exist, or every document's, as a stream."""
        self.database.check()
        return (
            reviews.all_reviews(self.database) if ids is None else reviews.read_reviews(self.database, parse_ids(ids))
        )

    def worth_reviewing(self, limit: int = 20, language: str | None = None) -> list[Found]:
        return reviews.most_doubted(self.database, limit, language and storable(language))

    def search(self, query: str, limit: int = 20) -> list[Found]:
        """By id, by words of the title, or by a whole phrase."""
        return reviews.search(self.database, storable(query).strip(), limit)

    def block(self, phrases: Iterable[str], *, curator: str | None = None, wait: bool = True) -> list[str]:
        """Keep phrases out of every document's list, and return those that were not blocked yet.

        Without `wait`, stored lists lose them when `settle` or a worker gets there.
        """
        fresh = decisions.block(self.database, _phrases(phrases), parse_curator(curator))
        if wait:
            self.settle()
        return fresh

    def unblock(self, phrases: Iterable[str], *, wait: bool = True) -> list[str]:
        """Returns the phrases that were not blocked."""
        unknown = decisions.unblock(self.database, _phrases(phrases))
        if wait:
            self.settle()
        return unknown

    def settle(self) -> None:
        """Bring every stored list in line with the block list."""
        passes.finish(self.database, FIRST.name, "block")

    def blocked(self) -> list[Block]:
        return decisions.read_blocks(self.database)


def _phrases(phrases: Iterable[str]) -> list[str]:
    if isinstance(phrases, str):
        raise InvalidOption("give a list of phrases; put a single one in a list")
    return [parse_phrase(phrase, limit=MAX_BLOCKED_CHARS) for phrase in phrases]
