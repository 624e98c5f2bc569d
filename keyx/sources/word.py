"""A Word document's body as it would print: without deleted or hidden text, field codes, or a table of contents."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

import docx
from docx.document import Document as WordDocument
from docx.opc.exceptions import OpcError
from lxml import etree

from keyx.documents import Document
from keyx.errors import InvalidDocument
from keyx.sources.archives import check_archive
from keyx.sources.articles import Article, attested
from keyx.sources.formats import DOCX
from keyx.sources.source import Source
from keyx.sources.titles import could_be_title, letters, stated_title
from keyx.sources.xml import Element
from keyx.text.markup import is_footnote_mark

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # A text box's second copy
_SIGNS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-", f"{_W}sym": " "}
_EQUATION = "{http://schemas.openxmlformats.org/officeDocument/2006/math}oMath"
_TITLE_STYLE = re.compile(r"(?:paper|article|main|thesis)?[ _-]?title|t[ií]tulo(?: del? \w+)?", re.IGNORECASE)
_LABELLED_TITLE = re.compile(r"(?!running|short)(?:\w+ )?(?:title|t[ií]tulo) *[:\n]\s*(.+)", re.IGNORECASE)
_CONTENTS_STYLE = re.compile(r"toc \d|toc heading|table of figures", re.IGNORECASE)
_OPENING_PARAGRAPHS = 30
_REMEDY = "if Word opens it, save it again as a Word Document, not as Strict Open XML"


def read_docx(source: Source) -> Iterator[Document]:
    assert DOCX.max_bytes
    data = source.read(DOCX.max_bytes)
    check_archive(file := io.BytesIO(data), DOCX.max_bytes)
    try:
        word = docx.Document(file)
    except (OpcError, KeyError, ValueError, EOFError, zlib.error, zipfile.BadZipFile, etree.XMLSyntaxError) as error:
        cause = re.sub(r"file '<.*?>' ", "", str(error))[:200]
        raise InvalidDocument(f"not a Word document, or a damaged one ({cause}); {_REMEDY}") from None
    yield _article(word).document(source.document_id(data))


def _article(word: WordDocument) -> Article:
    body = word.element.body
    etree.strip_elements(body, _FALLBACK, f"{_W}del", f"{_W}moveFrom", f"{_W}tabs")
    _drop_unread_runs(body)
    styles = {
        name.getparent().get(f"{_W}styleId"): name.get(f"{_W}val") for name in word.styles.element.iter(f"{_W}name")
    }
    styled = []
    # A text box is inside the paragraph that anchors it. Going backwards takes its words out first.
    for paragraph in reversed(list(body.iter(f"{_W}p"))):
        mark = paragraph.find(f"{_W}pPr/{_W}pStyle")
        style = "" if mark is None else styles.get(mark.get(f"{_W}val")) or ""
        if (text := _text(paragraph)) and not _CONTENTS_STYLE.match(style):
            styled.append((style, text))
        paragraph.clear()
    styled.reverse()
    paragraphs = [text for _, text in styled]
    # Where the file has no properties, the library makes some up, with the title "Word Document".
    properties = word.core_properties
    title = _title(styled[:_OPENING_PARAGRAPHS], stated_title(properties.title))
    paragraphs = [text for text in paragraphs if len(text) > len(title) + 30 or not _is_title(text, title)]
    keywords = attested([properties.keywords], [title, *paragraphs])
    note = "the document holds pictures but no text" if not styled and word.part.package.image_parts else None
    return Article(title, paragraphs, language=properties.language, keywords=keywords, note=note)


def _is_title(text: str, title: str) -> bool:
    labelled = _LABELLED_TITLE.fullmatch(text)
    return " ".join((labelled[1] if labelled else text).split()) == title


def _drop_unread_runs(body: Element) -> None:
    for mark in list(body.iter(f"{_W}vanish", f"{_W}vertAlign")):
        run = next(mark.iterancestors(f"{_W}r", f"{_W}p"), None)
        if run is None or run.tag != f"{_W}r":
            continue
        if mark.tag == f"{_W}vanish":
            is_unread = mark.get(f"{_W}val") not in ("0", "false", "off")
        else:
            before = next(run.itersiblings(f"{_W}r", preceding=True), None)
            is_raised = mark.get(f"{_W}val") == "superscript"
            is_unread = is_raised and before is not None and is_footnote_mark(_text(before), _text(run))
        if is_unread:
            run.clear()


def _text(element: Element) -> str:
    parts = element.iter(f"{_W}t", _EQUATION, *_SIGNS)
    return "".join(
        " … " if part.tag == _EQUATION else _SIGNS.get(str(part.tag)) or part.text or "" for part in parts
    ).strip()


def _title(opening: list[tuple[str, str]], stated: str) -> str:
    """What is styled or labelled as one, or the properties' title if the page has it too: it may be a template's."""
    for style, text in opening:
        if _TITLE_STYLE.fullmatch(style):
            return " ".join(text.split())
        if labelled := _LABELLED_TITLE.fullmatch(text):
            return " ".join(labelled[1].split())
    if stated and (not opening or letters(stated) in letters("".join(text for _, text in opening))):
        return stated
    # Most people make a title by hand, in the first line.
    first = opening[0][1] if len(opening) > 1 else ""
    if could_be_title(first) and len(first.split()) > 2 and "\n" not in first and first[-1] not in ".:,;":
        return " ".join(first.split())
    return stated
