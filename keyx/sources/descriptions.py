"""From what a catalogue record says, perhaps in several languages, to one document's fields."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from keyx.sources.fields import Role, language_named
from keyx.sources.keywords import catalogued_keywords

Value = tuple[str, str | None]  # A text that is not blank, and the language that it is tagged with.

_PROVENANCE = re.compile(
    r"(?:Submitted|Approved for entry into archive|Rejected|Step: \w+ - action:\w+ Approved for entry into archive) by "
    r"|Made available in DSpace|Item (?:withdrawn|reinstated) by |(?:Added|Removed|Updated?) metadata "
)
_NOTE = re.compile(
    r"(?:\W*+|<p>)(?:(?:ph\.?d\.? |doctoral |master'?s )?(?:thesis|dissertation) ?[(:.-]"
    r"|te(?:sis|se)(?: de| doctoral| ?[(.]|$)|(?:original |image ){0,2}digiti[sz]ed "
    r"|disserta[çc]|trabajo (?:de |fin)|includes bibliograph|incluye (?:bibliograf|referencias)|fil:|peer.reviewed"
    r"|(?:this \w+ (?:was|is|has been) )?(?:\w+ly )?(?:funded|supported|sponsored) (?:in part )?by"
    r"|(?:est[ea] \w+ (?:fue|ha sido) )?(?:\w+mente )?financiad[oa] )",
    re.IGNORECASE,
)
_LONGEST_NOTE = 400
_SHORTEST_ABSTRACT = 150  # Beside a description twice as long, a shorter one is a note.
_ADDRESS = re.compile(r"https?://\S+")


def describe(values: Mapping[Role, Sequence[Value]]) -> dict[str, Any]:
    """`title`, `text`, `language` and `keyphrases`. The last is None unless `values` has that role, even if empty."""
    declared = None
    for name, _ in values.get("language", ()):
        if declared := language_named(name):
            break
    texts = _texts(values)
    titles = values.get("title") or values.get("alternative") or ()
    # Many repositories tag every field with the language of their forms. The text's tag says which belong with it.
    tags = [language for _, language in texts or titles]
    tag = declared if declared in tags or not tags else tags[0] or declared
    if declared is None and len(titles) == 1 and titles[0][1] and titles[0][1] in tags:
        tag = titles[0][1]  # An export's columns come in the order of the alphabet.
    keywords = values.get("keyphrases")
    return {
        "title": _title(titles, values.get("alternative", ()), tag),
        "text": "\n\n".join(_in_language(texts, tag)) if texts else None,
        "language": declared or tag,
        "keyphrases": None if keywords is None else _keywords(keywords, tag or (titles[0][1] if titles else None)),
    }


def _texts(values: Mapping[Role, Sequence[Value]]) -> Sequence[Value]:
    if texts := [value for value in values.get("text", ()) if not _ADDRESS.fullmatch(value[0])]:
        return texts
    return values.get("abstract") or _without_notes(values.get("description", ()))


def _without_notes(descriptions: Sequence[Value]) -> list[Value]:
    """Simple Dublin Core files the abstract, the sponsors and the file's history all under "description"."""
    kept = [
        (text, language)
        for text, language in descriptions
        if not (
            _PROVENANCE.match(text) or _ADDRESS.fullmatch(text) or (len(text) < _LONGEST_NOTE and _NOTE.match(text))
        )
    ]
    least = min(_SHORTEST_ABSTRACT, max((len(text) for text, _ in kept), default=0) / 2)
    return [value for value in kept if len(value[0]) >= least]


def _title(titles: Sequence[Value], alternatives: Sequence[Value], tag: str | None) -> str | None:
    if not titles:
        return None
    if tag and titles[0][1] not in (tag, None):
        return next((text for text, language in (*titles, *alternatives) if language == tag), titles[0][0])
    return titles[0][0]


def _in_language(values: Sequence[Value], tag: str | None) -> list[str]:
    if len(values) == 1:
        return [values[0][0]]
    own = [text for text, language in values if language == tag]
    return list(dict.fromkeys(own or [text for text, language in values if language is None]))


def _keywords(values: Sequence[Value], tag: str | None) -> list[str]:
    if tag is None and len({language for _, language in values} - {None}) == 1:
        tag = next(language for _, language in values if language)  # Nothing says that it is not the document's.
    return catalogued_keywords([text for text, language in values if language in (tag, None)])
