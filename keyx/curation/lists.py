"""A document's list as users see it: curators' phrases first, then the suggestions that still stand."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keyx.curation.decisions import Decision, is_finished, judgements, key_of, listed
from keyx.documents import Document, Example
from keyx.results import Keyphrase
from keyx.text.places import placed

MAX_BLOCKED_CHARS = 200


class Blocks:
    """Phrases that no document gets, in any case or number."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = list(phrases)
        self._keys: dict[str | None, set[str]] = {}

    def keys(self, language: str | None) -> Container[str]:
        if language not in self._keys:
            self._keys[language] = {key_of(phrase, language) for phrase in self._phrases}
        return self._keys[language]


class Entry(NamedTuple):
    place: int  # The model's order, from 1. A curator's phrase has one below that.
    rank: int | None  # None: hidden
    keyphrase: Keyphrase
    key: str


def arrange(
    suggestions: Sequence[Keyphrase],
    language: str | None,
    blocks: Blocks,
    decisions: Sequence[Decision] = (),
    document: Document | None = None,
) -> list[Entry]:
    """Every suggestion is kept, hidden or not, so that a decision or a block can be undone."""
    keys = [key_of(suggestion.phrase, language) for suggestion in suggestions]
    judged, blocked = judgements(decisions, language), blocks.keys(language)
    chosen = {key: found.phrase for key, found in judged.items() if found.verdict != "rejected"}
    entries: list[Entry] = []
    rank = 0
    for place, (key, phrase) in enumerate(chosen.items(), 1 - len(chosen)):
        assert document is not None
        twin = suggestions[keys.index(key)] if key in keys else placed(phrase, 1.0, document)
        rank += (is_shown := key not in blocked)
        entries.append(Entry(place, rank if is_shown else None, twin._replace(phrase=phrase, score=1.0), key))
    for place, (key, suggestion) in enumerate(zip(keys, suggestions, strict=True), 1):
        rank += (is_shown := key not in blocked and key not in judged)
        entries.append(Entry(place, rank if is_shown else None, suggestion, key))
    return entries


def doubt(entries: Iterable[Entry], decisions: Sequence[Decision], *, has_list: bool) -> float | None:
    """How much a review would teach: the variance of the open suggestions. None where it is finished."""
    if is_finished(decisions):
        return None
    variance = sum([entry.keyphrase.score * (1 - entry.keyphrase.score) for entry in entries if entry.rank])
    return variance - 100 * (has_list or bool(listed(decisions)))  # What people have labelled already comes last.


@dataclass(frozen=True, slots=True)
class Labels:
    """All that people have said about one document, by origin."""

    supplied: Sequence[str] = ()
    declared: Sequence[str] = ()
    decisions: Sequence[Decision] = ()

    def example(self, document: Document, blocks: Blocks) -> Example | None:
        """What a refit may learn. A curator's word outranks a list's; no suggestion is a label by itself."""
        language = document.language
        judged, blocked = judgements(self.decisions, language), blocks.keys(language)
        lists = {key_of(p, language): p for p in (*self.declared, *self.supplied, *listed(self.decisions))}
        rejected = {key: found.phrase for key, found in judged.items() if found.verdict == "rejected"}
        every = lists | {key: found.phrase for key, found in judged.items()}
        chosen = tuple(phrase for key, phrase in every.items() if key and key not in rejected and key not in blocked)
        if not chosen and not rejected:
            return None
        return Example(
            Document(document.id, document.title, document.text, language, chosen),
            tuple(rejected.values()),
            is_complete=bool(lists) or is_finished(self.decisions),
            listed=tuple(phrase for key, phrase in lists.items() if key and key not in blocked),
        )
