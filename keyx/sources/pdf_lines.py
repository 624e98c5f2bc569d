"""A PDF page's lines of text, with their places."""

import re
from bisect import bisect_left
from ctypes import c_double
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

# PDFium ends a line with CR LF, or puts U+FFFE for its hyphen and goes straight on.
_LINE = re.compile("[^ \r\n\ufffe][^\r\n\ufffe]*\ufffe?")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_GUTTER_LINES = 3
_INDENT = 25  # Points
_MAX_COLUMNS = 3  # More are a table's, whose rows stay whole.

Box = tuple[float, float, float, float]  # Left, bottom, right, top, with y upwards


class Line(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float
    text: str
    is_level: bool  # Not a stamp up the margin or the label of an axis


def page_lines(page: pypdfium2.PdfPage) -> list[Line]:
    """In the order in which the file draws them."""
    text_page = page.get_textpage()
    try:
        return _Page(text_page, page.get_rotation()).lines(page.get_width())
    finally:
        text_page.close()


class _Page:
    def __init__(self, text_page: pypdfium2.PdfTextPage, rotation: int) -> None:
        self._handle, self._rotation, self._rectangle = text_page.raw, rotation, pdfium.FS_RECTF()
        text, count = text_page.get_text_range(errors="replace"), text_page.count_chars()
        # PDFium counts in UTF-16, and leaves some characters out of its text.
        self._text: str = _ASTRAL.sub("••", text) if len(text) != count else text
        self._is_aligned = len(self._text) == count

    def lines(self, width: float) -> list[Line]:
        spans = [(found.start(), found.start() + len(found[0].rstrip(" "))) for found in _LINE.finditer(self._text)]
        lines = [self._line(*span) for span in spans]
        wide = [index for index, line in enumerate(lines) if line.right - line.left > width / 3 and line.is_level]
        # Where a file draws its columns row by row, PDFium joins their lines. A few rows show whether it does.
        probes = [index for index in wide if lines[index].right - lines[index].left > 0.45 * width][1::3]
        if self._rotation or not any(self._gaps(spans[index], lines[index], width) for index in probes):
            return lines
        gaps = {index: self._gaps(spans[index], lines[index], width) for index in wide}
        starts = sorted(x for found in gaps.values() for x in found)

        def is_gutter(x: float) -> bool:
            return bisect_left(starts, x + _INDENT) - bisect_left(starts, x - _INDENT) >= _GUTTER_LINES

        for index in reversed(wide):
            if gutters := list(filter(is_gutter, gaps[index])):
                lines[index : index + 1] = self._cut(spans[index], gutters)
        return lines

    def _line(self, start: int, end: int) -> Line:
        first, last = self._box(start), self._box(end - 1)
        heights = first[3] - first[1], last[3] - last[1]
        is_level = min(first[3], last[3]) > max(first[1], last[1]) - min(heights) / 2
        # The line's height is neither that of a note's mark nor that of a large initial.
        usual = first if heights[1] <= heights[0] <= 2 * heights[1] or heights[1] > 2 * heights[0] else last
        text = self._text[start:end].replace("\ufffe", "-")
        return Line(min(first[0], last[0]), usual[1], max(first[2], last[2]), usual[3], text, is_level)

    def _gaps(self, span: tuple[int, int], line: Line, width: float) -> list[float]:
        """Where the line's text goes on after a gap that is wide enough for a gutter, with a column before it."""
        first = self._index(span[0])
        count = pdfium.FPDFText_CountRects(self._handle, first, self._index(span[1] - 1) - first + 1)
        left, top, right, bottom = c_double(), c_double(), c_double(), c_double()
        gaps, reached = [], line.left
        for index in range(count if count > 1 else 0):
            pdfium.FPDFText_GetRect(self._handle, index, left, top, right, bottom)
            if left.value - reached > 0.8 * (line.top - line.bottom) and left.value - line.left > 0.2 * width:
                gaps.append(left.value)
            reached = max(reached, right.value)
        return gaps if len(gaps) < _MAX_COLUMNS else []

    def _cut(self, span: tuple[int, int], gutters: list[float]) -> list[Line]:
        inked = [index for index in range(*span) if self._text[index] != " "]
        cuts = sorted({0, len(inked), *(bisect_left(inked, x, key=lambda at: self._box(at)[2]) for x in gutters)})
        return [self._line(inked[start], inked[end - 1] + 1) for start, end in pairwise(cuts)]

    def _index(self, position: int) -> int:
        return position if self._is_aligned else int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._handle, position))

    def _box(self, position: int) -> Box:
        """As the page is shown."""
        box = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._handle, position if self._is_aligned else self._index(position), box)
        match self._rotation:
            case 0:
                return box.left, box.bottom, box.right, box.top
            case 90:
                return box.bottom, -box.right, box.top, -box.left
            case 180:
                return -box.right, -box.top, -box.left, -box.bottom
        return -box.top, box.left, -box.bottom, box.right
