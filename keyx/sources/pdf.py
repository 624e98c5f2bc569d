"""A PDF's text layer. A scanned, locked or garbled file is a document with no text, whose note says why."""

import hashlib
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from keyx.documents import MAX_TEXT_CHARS, Document
from keyx.errors import InvalidDocument
from keyx.sources.articles import Article, attested
from keyx.sources.layout import blocks_in_order, whole_paragraphs
from keyx.sources.pdf_lines import Line, page_lines
from keyx.sources.pdf_titles import take_title
from keyx.sources.running_heads import without_running_heads
from keyx.sources.source import Source
from keyx.sources.titles import stated_title
from keyx.text.characters import LOST

MAX_PAGES = 5_000
LOCKED = "the PDF is password-protected"
SCANNED = "the PDF has no text layer (a scan needs OCR)"
GARBLED = "the PDF's text is garbled (its fonts map to the wrong characters)"

_STAMP_WORDS = 10  # What a scanner or a library prints over a picture of a page


def read_pdf(source: Source) -> Iterator[Document]:
    """The stream must be a file that can seek: PDFium reads only what it needs of it."""
    digest = b"" if source.path else hashlib.file_digest(source.stream, "sha256").digest()  # type: ignore[call-overload]
    source.stream.seek(0)
    try:
        with closing(pypdfium2.PdfDocument(source.stream)) as pdf:
            article = _article(pdf)
    except pypdfium2.PdfiumError as error:
        if error.err_code not in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InvalidDocument(f"not a PDF, or one that is damaged or cut short ({error})") from None
        article = Article("", [], note=LOCKED)
    yield article.document(source.document_id(digest))


def _article(pdf: pypdfium2.PdfDocument) -> Article:
    drawn, n_damaged, has_picture = _pages(pdf)
    stated = stated_title(_property(pdf, "Title"))
    lines, heads = without_running_heads(drawn)
    if not any(lines) and not has_picture:
        lines, heads = drawn, set()  # A few lines on pages that are alike, and no stamp on a scan
    pages = list(map(blocks_in_order, lines))
    title = take_title(pages, heads, stated)
    paragraphs = whole_paragraphs(block for page in pages for block in page)
    n_chars, n_lost = sum(map(len, paragraphs)), sum(paragraph.count(LOST) for paragraph in paragraphs)
    if (
        n_lost > n_chars / 3
        and sum(word.isalpha() and len(word) > 3 for p in paragraphs for word in p.split()) < 20 + n_chars / 500
    ):
        return Article(title or stated, [], note=GARBLED)
    if not any(drawn) or (has_picture and all(_n_words(page) < _STAMP_WORDS for page in lines) and not title):
        return Article(stated, [], note=SCANNED)
    n_empty = sum(not page for page in lines) - n_damaged
    notes = [
        n_lost > n_chars / 20 and f"{n_lost / n_chars:.0%} of the PDF's text is garbled and was left out",
        has_picture
        and n_empty > len(drawn) / 2
        and f"{n_empty:,} of the PDF's {len(drawn):,} pages have no text layer",
        n_damaged > 0 and f"{n_damaged:,} of the PDF's {len(drawn):,} pages are damaged and were left out",
    ]
    keywords = attested([_property(pdf, "Keywords")], [title, *paragraphs])
    return Article(title, paragraphs, keywords=keywords, note="; ".join(note for note in notes if note) or None)


def _pages(pdf: pypdfium2.PdfDocument) -> tuple[list[list[Line]], int, bool]:
    """Each page's lines, how many pages cannot be loaded, and whether one with next to no text has a picture."""
    if len(pdf) > MAX_PAGES:
        raise InvalidDocument(f"the PDF has {len(pdf):,} pages; the limit is {MAX_PAGES:,}")
    pages: list[list[Line]] = []
    n_damaged, n_chars, has_picture = 0, 0, False
    for index in range(len(pdf)):
        try:
            with closing(pdf[index]) as page:
                lines = page_lines(page)
                if not has_picture and len(lines) < _STAMP_WORDS:
                    has_picture = next(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]), None) is not None
        except pypdfium2.PdfiumError:
            lines, n_damaged = [], n_damaged + 1
            if n_damaged == len(pdf):
                raise
        pages.append(lines)
        n_chars += sum(len(line.text) for line in lines)
        if n_chars > MAX_TEXT_CHARS:
            raise InvalidDocument(f"the PDF's text is longer than the limit of {MAX_TEXT_CHARS:,} characters")
    return pages, n_damaged, has_picture


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeError:
        return ""


def _n_words(lines: list[Line]) -> int:
    return sum(len(line.text.split()) for line in lines)
