"""Running heads, feet, page numbers and the numbers of a manuscript's lines."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from keyx.sources.pdf_lines import Line
from keyx.sources.titles import letters

_EDGE_LINES = 5  # At the top, and again at the bottom
_PLACE = 6  # Points by which a head may shift from page to page
_PAGE_NUMBER = re.compile(r"(?:p|pag|page|pág|página|pagina)?(?:x{0,3}(?:ix|iv|v?i{0,3})|of|de)")
_LINE_NUMBER = re.compile(r"^(\d{1,4})(?: +|$)| +(\d{1,4})$")

Mark = tuple[str, int]  # A line's letters, and its height on the page
Edge = list[tuple[Line, Mark]]  # From the outside in


def without_running_heads(pages: list[list[Line]]) -> tuple[list[list[Line]], set[str]]:
    """The pages without what several of them repeat at one edge, and the `letters` of those lines."""
    edges = list(map(_edges, pages))
    counts = Counter(mark for page in edges for mark in {mark for edge in page for _, mark in edge})
    needed = 2 if len(pages) <= 6 else 3  # Odd and even pages have different heads.

    def is_head(mark: Mark) -> bool:
        words, place = mark
        repeats = counts[words, place - 1] + counts[words, place] + counts[words, place + 1]
        return repeats >= needed or bool(_PAGE_NUMBER.fullmatch(words))

    heads = [{line for edge in page for line in _peeled(edge, is_head)} for page in edges]
    kept = [[line for line in lines if line not in dropped] for lines, dropped in zip(pages, heads, strict=True)]
    return list(map(_without_line_numbers, kept)), {letters(line.text) for dropped in heads for line in dropped}


def _edges(lines: list[Line]) -> list[Edge]:
    level = sorted((line for line in lines if line.is_level), key=_top)
    ends = level[:_EDGE_LINES], level[: -_EDGE_LINES - 1 : -1]
    edges = [[(line, (letters(line.text), round(line.top / _PLACE))) for line in end] for end in ends]
    return edges + [[(line, (letters(line.text), 0))] for line in lines if not line.is_level]


def _peeled(edge: Edge, is_head: Callable[[Mark], bool]) -> list[Line]:
    peeled = []
    for line, mark in edge:
        if is_head(mark):
            peeled.append(line)
        elif abs(line.top - edge[0][0].top) > _PLACE:
            break  # What lies further in than a line of the text is text too.
    if len(peeled) < _EDGE_LINES:
        return peeled
    # The pages' text is alike too, as in a form. A head is what stands apart from it.
    steps = [abs(one.top - following.top) / max(one.top - one.bottom, 1) for one, following in pairwise(peeled)]
    return peeled[: max((index for index, step in enumerate(steps, 1) if step > 2), default=0)]


def _top(line: Line) -> float:
    return line.top


def _without_line_numbers(lines: list[Line]) -> list[Line]:
    if len(lines) < 10 or sum(line.text[0].isdigit() or line.text[-1].isdigit() for line in lines) < 0.8 * len(lines):
        return lines
    numbers = [int(found[1] or found[2]) for line in lines if (found := _LINE_NUMBER.search(line.text))]
    if len({number + 1 for number in numbers}.intersection(numbers)) < 0.7 * len(lines):
        return lines
    return [line._replace(text=text) for line in lines if (text := _LINE_NUMBER.sub("", line.text, count=1))]
