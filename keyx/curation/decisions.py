"""A curator's decisions about one document, and where they leave each phrase."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from keyx.documents import MAX_LABEL_CHARS, storable
from keyx.errors import InvalidLabel
from keyx.text.characters import spelling
from keyx.text.keys import phrase_key

# "list" is one phrase of a complete list that was made without the suggestions. It only feeds training.
Action = Literal["accept", "reject", "add", "edit", "finish", "list"]
Origin = Literal["review", "import"]
Verdict = Literal["accepted", "rejected", "added"]

MAX_CURATOR_CHARS = 200


@dataclass(frozen=True, slots=True)
class Decision:
    action: Action
    phrase: str | None = None
    replacement: str | None = None  # For "edit"
    origin: Origin = "review"
    curator: str | None = None
    at: datetime | None = None  # These two are set once it is stored.
    number: int | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.action, self.phrase, self.replacement and f"-> {self.replacement}")))


class Judgement(NamedTuple):
    phrase: str
    verdict: Verdict
    decision: Decision


def parse_decision(
    action: object,
    phrase: object = None,
    replacement: object = None,
    *,
    origin: Origin = "review",
    curator: object = None,
    at: datetime | None = None,
) -> Decision:
    """Check a decision and make it safe to store."""
    known: Action | None = next((name for name in get_args(Action) if name == action), None)
    if known is None:
        raise InvalidLabel(f"the action is accept, reject, add, edit or finish, not {str(action)[:40]!r}")
    if known == "finish" and phrase:
        raise InvalidLabel("finish is about a whole document, and takes no phrase")
    if known != "edit" and replacement:
        raise InvalidLabel(f"only edit takes a replacement, and {known} does not")
    return Decision(
        known,
        None if known == "finish" else parse_phrase(phrase),
        parse_phrase(replacement, "replacement") if known == "edit" else None,
        origin,
        parse_curator(curator),
        at,
    )


def parse_phrase(value: object, name: str = "phrase", limit: int = MAX_LABEL_CHARS) -> str:
    if not isinstance(value, str):
        raise InvalidLabel(f"the {name} is missing" if value is None else f"the {name} must be a string")
    if len(value) > limit:
        raise InvalidLabel(f"the {name} has {len(value):,} characters; the limit is {limit:,}")
    if not key_of(phrase := spelling(storable(value)), None):
        raise InvalidLabel(f"the {name} needs a letter or a digit")
    return phrase


def parse_curator(value: object) -> str | None:
    if value is not None and (not isinstance(value, str) or len(value) > MAX_CURATOR_CHARS):
        raise InvalidLabel(f"the curator must be a name of at most {MAX_CURATOR_CHARS} characters")
    return storable(value or "").strip() or None


def key_of(phrase: str, language: str | None) -> str:
    """`phrase_key`, a word at a time: words repeat far more than phrases do."""
    return "".join([_word_key(word, language or "") for word in phrase.split()])


_word_key = lru_cache(maxsize=50_000)(phrase_key)


def judgements(decisions: Iterable[Decision], language: str | None) -> dict[str, Judgement]:
    """The last word on each phrase, by key. Keys are made afresh, since a revision may change the language."""
    found = {}
    for decision in decisions:
        for phrase, verdict in _verdicts(decision):
            found[key_of(phrase, language)] = Judgement(phrase, verdict, decision)
    return found


def is_finished(decisions: Iterable[Decision]) -> bool:
    return any(decision.action == "finish" for decision in decisions)


def listed(decisions: Iterable[Decision]) -> list[str]:
    return [str(decision.phrase) for decision in decisions if decision.action == "list"]


def news(given: Sequence[Decision], earlier: Sequence[Decision], language: str | None) -> list[Decision]:
    """Without what is known already, so that a file can be imported twice and a request sent again."""
    known, standing, has_finish = set(map(_identity, earlier)), judgements(earlier, language), is_finished(earlier)
    fresh = []
    for decision in (each for each in given if each.action != "list"):
        judged = judgements([decision], language)
        if decision.at:
            is_new = _identity(decision) not in known
        elif decision.action == "finish":
            is_new = not has_finish
        else:
            is_new = any(key not in standing or _gist(standing[key]) != _gist(now) for key, now in judged.items())
        if is_new:
            fresh.append(decision)
            known.add(_identity(decision))
            standing |= judged
            has_finish |= decision.action == "finish"
    if listed(given) != listed(earlier):
        fresh += [decision for decision in given if decision.action == "list"]
    return fresh


def _verdicts(decision: Decision) -> list[tuple[str, Verdict]]:
    phrase = str(decision.phrase)
    match decision.action:
        case "accept":
            return [(phrase, "accepted")]
        case "reject":
            return [(phrase, "rejected")]
        case "add":
            return [(phrase, "added")]
        case "edit":  # In this order, so that a new spelling of the same phrase stands.
            return [(phrase, "rejected"), (str(decision.replacement), "added")]
    return []


def _gist(judgement: Judgement) -> str | None:
    return None if judgement.verdict == "rejected" else judgement.phrase


def _identity(decision: Decision) -> object:
    return decision.action, decision.phrase, decision.replacement, decision.at
