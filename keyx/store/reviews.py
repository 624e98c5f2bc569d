"""Finding documents for a curator, and reading them with all their labels."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest

from sqlalchemy import Connection, func, select

from keyx.curation.review import Review, review
from keyx.store import bulk, terms
from keyx.store.database import Database
from keyx.store.keyphrases import suggestions
from keyx.store.labels import all_labels, blocked, texts
from keyx.store.results import numbered_results
from keyx.store.tables import decisions, documents, findings, is_doubted, results
from keyx.text.keys import plain_words

_PAGE = 100  # Of documents that may be whole theses
_MAX_WORDS = 30


@dataclass(frozen=True, slots=True)
class Found:
    id: str
    title: str


@dataclass(frozen=True, slots=True)
class Progress:
    finished: int
    left: int


def read_reviews(database: Database, ids: Sequence[str]) -> Iterator[Review]:
    """In the order given. An id that no document has is passed over."""
    for start in range(0, len(ids), _PAGE):
        page = ids[start : start + _PAGE]
        with database.read() as connection:
            numbers = connection.scalars(select(documents.c.number).where(documents.c.id.in_(page))).all()
            found = {item.id: item for item in _reviews(connection, numbers)}
        yield from (found[id_] for id_ in page if id_ in found)


def all_reviews(database: Database) -> Iterator[Review]:
    last = 0
    while True:
        with database.read() as connection:
            if not (numbers := numbers_after(connection, last, _PAGE)):
                return
            page = _reviews(connection, numbers)
        yield from page
        last = numbers[-1]


def numbers_after(connection: Connection, last: int, limit: int) -> Sequence[int]:
    """A page of the documents that are not deleted."""
    query = select(results.c.document).where(results.c.document > last)
    return connection.scalars(query.order_by(results.c.document).limit(limit)).all()


def most_doubted(database: Database, limit: int, language: str | None) -> list[Found]:
    """The unfinished documents whose review would teach the most."""
    best = select(findings.c.doubt, findings.c.document).where(is_doubted).order_by(findings.c.doubt.desc())
    with database.read() as connection:
        rows = [
            tuple(row)
            for each in ([language] if language else _languages(connection))
            for row in connection.execute(best.where(findings.c.language == each).limit(limit))
        ]
        return _found(connection, [number for _, number in nlargest(limit, rows)])


def progress(database: Database) -> Progress:
    finished = select(func.count(decisions.c.document.distinct())).where(decisions.c.action == "finish")
    with database.read() as connection:
        return Progress(
            *(connection.execute(q).scalar_one() for q in (finished, select(func.count()).where(is_doubted)))
        )


def search(database: Database, query: str, limit: int) -> list[Found]:
    """The document with this id, then those whose title has all these words, then those with this phrase."""
    words, keys = plain_words(query)[:_MAX_WORDS], terms.possible_keys(query)
    with database.read() as connection:
        searches = [select(documents.c.number).where(documents.c.id == query, ~documents.c.deleted)]
        if words:
            searches.append(select(documents.c.number).where(terms.has_all(connection, documents.c.title_words, words)))
        if keys:
            searches.append(select(findings.c.document).where(terms.has_any(connection, findings.c.phrase_keys, keys)))
        numbers = [number for each in searches for number in connection.scalars(each.limit(limit))]
        return _found(connection, list(dict.fromkeys(numbers))[:limit])


def _languages(connection: Connection) -> Iterator[str]:
    """By a probe of the index for each, where DISTINCT would read all of it."""
    language: str | None = ""
    following = select(func.min(findings.c.language)).where(is_doubted)
    while language := connection.scalar(following.where(findings.c.language > language)):
        yield language


def _found(connection: Connection, numbers: Sequence[int]) -> list[Found]:
    query = select(*documents.c["number", "id", "title"]).where(bulk.among(documents.c.number, numbers))
    found = {number: Found(*about) for number, *about in connection.execute(query)}
    return [found[number] for number in numbers]


def _reviews(connection: Connection, numbers: Collection[int]) -> list[Review]:
    stored, content = numbered_results(connection, numbers, 0), texts(connection, numbers)
    suggested, labels, blocks = suggestions(connection, numbers), all_labels(connection, numbers), blocked(connection)
    return [review(content[n], stored[n], suggested[n], labels[n], blocks) for n in sorted(stored)]
