"""The title on a PDF's first page."""

from keyx.sources.garbling import without_garbling
from keyx.sources.layout import Block
from keyx.sources.titles import KIND_OF_ARTICLE, could_be_title, letters
from keyx.text.characters import spelling
from keyx.text.cleaning import clean
from keyx.text.hyphens import rejoin

_LARGER = 1.15
_TITLE_LINES = 8
_MASTHEAD_CHARS = 600


def take_title(pages: list[list[Block]], heads: set[str], stated: str) -> str:
    """Take the title off the first page that has text, and move the masthead above it to the end.

    `stated` is the title in the file's properties. It counts if the page prints it too, or prints no other.
    """
    page = next(filter(None, pages), [])
    usual = _usual_size([block for page in list(filter(None, pages))[:3] for block in page])
    texts = [_words(block) for block in page]
    weights = {
        index: _weight(block, text, heads, stated)
        for index, (block, text) in enumerate(zip(page, texts, strict=True))
        if could_be_title(" ".join(text.split())) and (block.size >= _LARGER * usual or _is_same(text, stated))
    }
    if not weights:
        return "" if letters(stated) in heads else stated
    # A translation follows its title, often in the same size.
    index = next(index for index, weight in weights.items() if weight >= 0.93 * max(weights.values()))
    title = page.pop(index)
    masthead = [block for block in page[:index] if block.bottom > title.top or block.right < title.left]
    if sum(len(text) for block in masthead for text in block.texts) < _MASTHEAD_CHARS:
        page[:] = [block for block in page if not any(block is other for other in masthead)]
        for block in masthead:
            block.texts = [text for text in block.texts if letters(text) not in heads]
        pages.append([block for block in masthead if block.texts])
    if _is_same(texts[index], stated) and (texts[index].isupper() or "-\n" in texts[index]):
        return stated
    return spelling(rejoin(clean(texts[index]))).rstrip("*†∗ ")


def _words(block: Block) -> str:
    lines = block.texts[1:] if KIND_OF_ARTICLE.fullmatch(block.texts[0]) else block.texts
    return without_garbling("\n".join(lines)) if len(lines) <= _TITLE_LINES else ""


def _weight(block: Block, text: str, heads: set[str], stated: str) -> float:
    """Large letters, and enough words: a journal's name is often larger, but short, and in the running head."""
    n_words = len(text.split())
    is_journal = n_words <= 5 and any(letters(text) in head for head in heads)
    return float(block.size * min(n_words, 6) ** 0.25 * (0.8 if is_journal else 2 if _is_same(text, stated) else 1))


def _is_same(text: str, stated: str) -> bool:
    return bool(stated) and letters(text) == letters(stated)


def _usual_size(blocks: list[Block]) -> float:
    """That of the middle character, if they were sorted by size."""
    sizes = sorted((block.size, sum(map(len, block.texts))) for block in blocks)
    left = sum(count for _, count in sizes) / 2
    for size, count in sizes:
        left -= count
        if left <= 0:
            return size
    return 0.0
