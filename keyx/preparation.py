"""What happens to a document before any model sees it, in serving and in training alike."""

from collections.abc import Container
from dataclasses import dataclass

from keyx.documents import Document
from keyx.text.cleaning import clean, is_unreadable
from keyx.text.keyword_lines import take_keyword_lines
from keyx.text.language import choose_language, is_readable

_UNREADABLE = "the text is unreadable (most of its characters were lost)"


@dataclass(frozen=True, slots=True)
class Prepared:
    document: Document  # With its cleaned title and text, and the language that it is in
    declared: list[str]  # The authors' keywords, which the text no longer holds
    note: str | None = None  # What was set aside
    obstacle: str | None = None  # Why no model can read it


def prepare(document: Document, languages: Container[str]) -> Prepared:
    title, note = clean(document.title), document.note
    text, declared = take_keyword_lines(clean(document.text))
    if is_lost := is_unreadable(text):
        text, note = "", f"{_UNREADABLE}, so only the title was used"
    content = f"{title}\n{text}"
    language = choose_language(content, document.language, languages)
    if document.language not in (None, language) and choose_language(title, None, languages) == document.language:
        title = ""  # The tag was the title's, and its phrases would be filed under the text's language.
    obstacle = None
    if not any(map(str.isalpha, content)):
        obstacle = _UNREADABLE if is_lost else note or "empty text: there are no words"
    elif not language or not is_readable(language):
        obstacle = f"no model for the language '{language}'" if language else "the language cannot be told"
    return Prepared(Document(document.id, title, text, language, document.keyphrases), declared, note, obstacle)
