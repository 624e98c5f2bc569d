"""A page's lines as paragraphs, in the order in which a person reads them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from keyx.sources.garbling import without_garbling
from keyx.sources.pdf_lines import Line

_OPEN_BLOCKS = 6  # As many as a page has columns, and some to spare.
_MAX_BLOCKS = 400  # A page with more is a map or a table, and has no order to find.
_MAX_DEPTH = 20
_FULL_LINE_CHARS = 25


@dataclass(slots=True)
class Block:
    left: float
    bottom: float
    right: float
    top: float
    size: float  # The height of its letters
    texts: list[str]
    last: Line
    leading: float = 0.0  # From one line to the next


def blocks_in_order(lines: list[Line]) -> list[Block]:
    blocks: list[Block] = []
    sideways = []
    for line in lines:
        if line.is_level:
            for block in blocks[: -_OPEN_BLOCKS - 1 : -1]:
                if _takes(block, line):
                    break
            else:
                blocks.append(Block(*line[:4], line.top - line.bottom, [line.text], line))
        else:
            sideways.append(line)
    blocks = [block for block in blocks if len(block.texts[0]) > 12 or _has_words(block)]  # Not a table's figures
    ordered = _ordered(blocks, _MAX_DEPTH) if len(blocks) <= _MAX_BLOCKS else blocks
    return [*ordered, Block(0, 0, 0, 0, 0, [line.text for line in sideways], sideways[0])] if sideways else ordered


def whole_paragraphs(blocks: Iterable[Block]) -> list[str]:
    """A sentence that a column or a page cuts off goes on in the next, past notes and captions in another size."""
    paragraphs: list[list[str]] = []
    cut_off: list[tuple[float, list[str]]] = []  # For each size, the paragraph that awaits its end
    for block in blocks:
        text, last = without_garbling("\n".join(block.texts)), block.texts[-1]
        waiting = next((entry for entry in cut_off if abs(entry[0] - block.size) < 0.07 * block.size), None)
        if waiting and text[0].islower():
            paragraph = waiting[1]
            paragraph.append(text)
        else:
            paragraphs.append(paragraph := [text])
        cut_off = [entry for entry in cut_off[-3:] if entry is not waiting]
        if last.endswith("-") or (len(last) > _FULL_LINE_CHARS and last[-1] not in ".!?:"):
            cut_off.append((block.size, paragraph))
    return list(map("\n".join, paragraphs))


def _has_words(block: Block) -> bool:
    return bool("".join(block.texts).strip("0123456789.,%+-–−±() "))


def _takes(block: Block, line: Line) -> bool:
    """Add the line to the block if it is the next one there."""
    left, bottom, right, top, text, _ = line
    last, size = block.last, block.size
    step = last.bottom - bottom
    if -0.6 * size < step < 0.6 * size:  # PDFium also ends a line at a subscript.
        if not -size < left - last.right < 0.7 * size:
            return False
        block.texts[-1] += text if left - last.right < 0.1 * size else f" {text}"
        block.last = last._replace(right=right)
    else:
        if not (0 < step < (1.4 * block.leading or 2.6 * size) and 0.87 * size <= top - bottom <= 1.15 * size):
            return False
        if left >= last.right + 3 * size or right <= block.left or left >= block.right:
            return False
        if len(block.texts) > 2 and right - left > 1.5 * (block.right - block.left):
            return False  # It runs under the next column too.
        block.texts.append(text)
        block.last, block.bottom, block.leading = line, bottom, step
    if left < block.left:
        block.left = left
    if right > block.right:
        block.right = right
    return True


def _ordered(blocks: list[Block], depth: int) -> list[Block]:
    """Cut at gutters where there are any, and else across the page, but not across columns that go on below."""
    if len(blocks) < 2:
        return blocks
    parts = _columns(blocks)
    if len(parts) == 1:
        parts = []
        for band in _apart(blocks, lambda block: (-block.top + block.size / 4, -block.bottom)):
            if parts and len(_columns(parts[-1] + band)) > 1 and len(_columns(parts[-1])) > 1:
                parts[-1] += band
            else:
                parts.append(band)
    if len(parts) == 1 or not depth:
        return sorted(blocks, key=lambda block: (-round(block.top / 6), block.left))
    return [block for part in parts for block in _ordered(part, depth - 1)]


def _columns(blocks: list[Block]) -> list[list[Block]]:
    return _apart(blocks, lambda block: (block.left, block.right))


def _apart(blocks: list[Block], extent: Callable[[Block], tuple[float, float]]) -> list[list[Block]]:
    """The groups between which there is clear space."""
    groups: list[list[Block]] = []
    reached = 0.0
    for block in sorted(blocks, key=extent):
        start, end = extent(block)
        if not groups or start > reached:
            groups.append([])
            reached = end
        groups[-1].append(block)
        reached = max(reached, end)
    return groups
