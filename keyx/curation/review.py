"""One document as a curator sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from keyx.curation.decisions import Decision, Verdict, is_finished, judgements, listed
from keyx.curation.lists import Blocks, Labels, arrange
from keyx.documents import Document
from keyx.results import Keyphrase, Result, State


@dataclass(frozen=True, slots=True)
class ReviewedPhrase:
    phrase: str
    status: Verdict | Literal["suggested", "blocked"]
    score: float | None  # The model's. None: it does not suggest this one.
    field: Literal["title", "text"] | None
    start: int | None
    end: int | None
    decision: int | None  # The number of the decision that gave it this status


@dataclass(frozen=True, slots=True)
class Review:
    id: str
    title: str
    text: str
    language: str | None
    state: State
    reason: str | None
    model: str | None
    phrases: list[ReviewedPhrase]  # The suggestions in the model's order, then curators' other phrases
    is_finished: bool
    decisions: list[Decision]  # Oldest first
    supplied: list[str]
    declared: list[str]
    imported: list[str]
    imported_by: str | None = None
    imported_at: datetime | None = None


def review(
    document: Document, result: Result, suggestions: Sequence[Keyphrase], labels: Labels, blocks: Blocks
) -> Review:
    language = result.language or document.language
    judged, blocked = judgements(labels.decisions, language), blocks.keys(language)
    phrases: dict[str, ReviewedPhrase] = {}
    entries = arrange(suggestions, language, blocks, labels.decisions, document)
    for place, _, keyphrase, key in sorted(entries, key=lambda entry: entry.place < 1):
        found = judged.get(key)
        phrases.setdefault(
            key,
            ReviewedPhrase(
                found.phrase if found and found.verdict != "rejected" else keyphrase.phrase,
                "blocked" if key in blocked else found.verdict if found else "suggested",
                keyphrase.score if place > 0 else None,
                *keyphrase[2:],
                found.decision.number if found else None,
            ),
        )
    for key, found in judged.items():
        phrases.setdefault(
            key, ReviewedPhrase(found.phrase, found.verdict, None, None, None, None, found.decision.number)
        )
    return Review(
        document.id,
        document.title,
        document.text,
        language,
        result.state,
        result.reason,
        result.model,
        list(phrases.values()),
        is_finished(labels.decisions),
        [decision for decision in labels.decisions if decision.action != "list"],
        list(labels.supplied),
        list(labels.declared),
        listed(labels.decisions),
        *next(((made.curator, made.at) for made in labels.decisions if made.action == "list"), (None, None)),
    )
