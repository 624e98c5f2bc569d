"""What the readers of one-document formats find, and how it becomes a document."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from unicodedata import normalize

from keyx.documents import MAX_LABELS, MAX_TITLE_CHARS, Document, language_code, parse_document
from keyx.sources.keywords import catalogued_keywords

ABSTRACT_HEADING = re.compile(r"(?:abstract|resumen|resumo)(?:\s*$|\s*[:.—–]|\s+-\s)", re.IGNORECASE)
_PROSE_WORDS = 50
_MAX_FRONT_CHARS = 10_000  # A thesis has a cover, a dedication and thanks before its abstract.


@dataclass(frozen=True, slots=True)
class Article:
    title: str
    paragraphs: Sequence[str]
    abstract: str = ""
    language: str | None = None  # The tag as the file gives it
    keywords: Sequence[tuple[str | None, str]] = ()  # Each with its language's tag, where it has one
    note: str | None = None

    def document(self, identifier: str) -> Document:
        title = self.title if len(self.title) <= MAX_TITLE_CHARS else ""
        title, abstract, *paragraphs = (normalize("NFC", part) for part in (title, self.abstract, *self.paragraphs))
        if title in paragraphs:
            paragraphs.remove(title)
        text = "\n\n".join(_abstract_first(abstract, paragraphs))
        language = language_code(self.language[:100]) if self.language else None
        labels: list[str] = []
        if self.keywords:
            language, labels = _own_keywords(self.keywords[:MAX_LABELS], f"{title}\n{text}", language)
        record = {"id": identifier, "title": title, "text": text, "language": language, "keyphrases": labels or None}
        return replace(parse_document(record), note=self.note)


def attested(keywords: Iterable[str], paragraphs: Sequence[str]) -> list[tuple[None, str]]:
    """A file's properties often hold a template's or a program's words. Real keywords are mostly in the text."""
    if len(listed := catalogued_keywords(keywords)) < 2:
        return []
    text = " ".join(paragraphs).replace("\n", " ").lower()
    if not any(" " in word for word in listed) and any(f"{a} {b}".lower() in text for a, b in pairwise(listed)):
        return []  # LibreOffice cuts a Word document's keywords at every space.
    return [(None, keyword) for keyword in listed] if 2 * sum(k.lower() in text for k in listed) >= len(listed) else []


def _is_prose(paragraph: str) -> bool:
    """Long, and not a list of names or addresses."""
    words = paragraph.split(None, 2 * _PROSE_WORDS)[: 2 * _PROSE_WORDS]
    return len(words) >= _PROSE_WORDS and sum(word[0].islower() for word in words) > 0.7 * len(words)


def _abstract_first(abstract: str, paragraphs: list[str]) -> list[str]:
    """The models look for a subject at the start. Names, addresses and dates before the abstract go to the end."""
    if abstract:
        opening = abstract[:200].rpartition(" ")[0][-60:] or abstract
        if not any(opening in paragraph for paragraph in paragraphs):
            return [abstract, *paragraphs]
    front = 0
    for index, paragraph in enumerate(paragraphs):
        if ABSTRACT_HEADING.match(paragraph.partition("\n")[0]):
            return paragraphs[index:] + paragraphs[:index]
        front += len(paragraph)
        if front > _MAX_FRONT_CHARS or _is_prose(paragraph):
            break
    return paragraphs


def _own_keywords(
    keywords: Sequence[tuple[str | None, str]], text: str, tag: str | None
) -> tuple[str | None, list[str]]:
    """The text's language, and the keywords in it. Journals tag whole articles wrongly, so the text decides."""
    from keyx.text.language import choose_language

    groups: dict[str | None, list[str]] = {}
    for own_tag, keyword in keywords:
        groups.setdefault(language_code(own_tag[:100]) if own_tag else None, []).append(normalize("NFC", keyword))
    language = choose_language(text, tag, {"en", "es", *filter(None, groups)})
    if language and language in groups:
        return language, catalogued_keywords(groups[language])
    # These are in whatever language the file takes for its own, or in a mixture.
    unsure = catalogued_keywords(groups.get(None) or groups.get(tag, []))
    lower = text.lower()
    absent = [keyword for keyword in unsure if keyword.lower() not in lower]
    if absent and choose_language(", ".join(absent).lower(), language, ()) != language:
        unsure = [keyword for keyword in unsure if keyword not in absent]
    return language, unsure
