"""Running heads, feet, page numbers and the numbers of a manuscript's lines."""

import re
from collections import Counter
from heapq import nlargest, nsmallest

from keyx.sources.pdf_lines import Line
from keyx.sources.titles import letters

_EDGE_LINES = 4  # At the top, and again at the bottom
_PLACE = 6  # Points by which a head may shift from page to page
_ROMAN = re.compile(r"(?:p|pag|page|pág|página|pagina)?(?:x{0,3}(?:ix|iv|v?i{0,3})|of|de)")
_LINE_NUMBER = re.compile(r"^(\d{1,4})(?: +|$)| +(\d{1,4})$")


def without_running_heads(pages: list[list[Line]]) -> tuple[list[list[Line]], set[str]]:
    """The pages without what several of them repeat at one edge, and the `letters` of those lines."""
    edges = [_edges(lines) for lines in pages]
    counts = Counter(mark for page in edges for mark in {mark for edge in page for _, mark in edge})
    needed = 2 if len(pages) <= 6 else 3  # Odd and even pages have different heads.
    heads: set[str] = set()
    kept = []
    for lines, (top, bottom, sideways) in zip(pages, edges, strict=True):
        dropped = set()
        for edge in (top, bottom, *([one] for one in sideways)):
            for line, (words, place) in edge:
                repeats = counts[words, place - 1] + counts[words, place] + counts[words, place + 1]
                if repeats >= needed or _ROMAN.fullmatch(words):
                    dropped.add(line)
                    heads.add(words)
                elif abs(line.top - edge[0][0].top) > _PLACE:
                    break  # What lies further in than a line of the text is text too.
        kept.append([line for line in lines if line not in dropped])
    # Pages that are alike all through have no heads.
    return (list(map(_without_line_numbers, kept)), heads) if any(kept) else (pages, set())


def _edges(lines: list[Line]) -> list[list[tuple[Line, tuple[str, int]]]]:
    level = [line for line in lines if line.is_level]
    top, bottom = nlargest(_EDGE_LINES, level, key=_top), nsmallest(_EDGE_LINES, level, key=_top)
    sideways = [(line, (letters(line.text), 0)) for line in lines if not line.is_level]
    return [
        *([(line, (letters(line.text), round(line.top / _PLACE))) for line in edge] for edge in (top, bottom)),
        sideways,
    ]


def _top(line: Line) -> float:
    return line.top


def _without_line_numbers(lines: list[Line]) -> list[Line]:
    if len(lines) < 10 or sum(line.text[0].isdigit() or line.text[-1].isdigit() for line in lines) < 0.8 * len(lines):
        return lines
    numbers = [int(found[1] or found[2]) for line in lines if (found := _LINE_NUMBER.search(line.text))]
    if len({number + 1 for number in numbers}.intersection(numbers)) < 0.7 * len(lines):
        return lines
    return [line._replace(text=text) for line in lines if (text := _LINE_NUMBER.sub("", line.text, count=1))]
