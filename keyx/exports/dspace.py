"""DSpace's batch metadata CSV.

An import replaces all values of a column's field and language, and an empty cell deletes them. So a file has one column
beside `id`, for a field that is keyx's own, and no row without keyphrases.
"""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from keyx.results import Result
from keyx.text.escaping import cell

FIELD = "local.subject.keyx"
MAX_ROWS = 1_000  # What DSpace's import page takes by default.


class Batch(NamedTuple):
    name: str
    text: str


@dataclass(slots=True)
class Tally:
    items: int = 0
    without_keyphrases: int = 0
    repeated: int = 0
    without_uuid: int = 0
    first_without_uuid: str = ""
    unsafe_phrases: int = 0
    files: Counter[str] = field(default_factory=Counter)  # By language


def batch_files(results: Iterable[Result], uuid_of: Callable[[str], str | None], tally: Tally) -> Iterator[Batch]:
    rows: dict[str, list[tuple[str, str]]] = defaultdict(list)
    written: set[str] = set()
    for result in results:
        phrases = dict.fromkeys(" ".join(keyphrase.phrase.split()) for keyphrase in result.keyphrases)
        safe = list(filter(_is_safe, phrases))
        tally.unsafe_phrases += len(phrases) - len(safe)
        if not safe:
            tally.without_keyphrases += 1
        elif not (uuid := uuid_of(result.id)):
            tally.without_uuid += 1
            tally.first_without_uuid = tally.first_without_uuid or result.id
        elif uuid in written:  # Such as an item that was both harvested and ingested.
            tally.repeated += 1
        else:
            written.add(uuid)
            language = result.language or ""
            rows[language].append((uuid, "||".join(safe)))
            if len(rows[language]) == MAX_ROWS:
                yield _batch(language, rows.pop(language), tally)
    for language in sorted(rows):
        yield _batch(language, rows[language], tally)


def _is_safe(phrase: str) -> bool:
    """DSpace has no escape for `||` and `::`, and would import the quote that keeps a formula from running."""
    return bool(phrase) and "||" not in f"|{phrase}|" and "::" not in phrase and cell(phrase) == phrase


def _batch(language: str, rows: list[tuple[str, str]], tally: Tally) -> Batch:
    tally.items += len(rows)
    tally.files[language] += 1
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([("id", f"{FIELD}[{language}]" if language else FIELD), *rows])
    return Batch(f"keyx-{language or 'und'}-{tally.files[language]:03}.csv", out.getvalue())
