"""The text of an HTML or JATS tree, a paragraph at a time. These functions use up the tree."""

import re
from collections.abc import Collection, Iterable
from html import unescape

from lxml import etree

from keyx.sources.xml import Element
from keyx.text.markup import is_footnote_mark

HTML_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data dfn em font i img ins kbd mark nobr q s samp small span strike strong "
    "sub sup time tt u var wbr".split()
)
_TAGS = re.compile(r"<[^>]*+>(?:\s*+<[^>]*+>)*+")


def paragraphs(root: Element, inline: Collection[str]) -> list[str]:
    """Any tag that is not inline ends a paragraph."""
    for superscript in root.iter("sup"):
        before = superscript.getprevious()
        parent = superscript.getparent()
        text = before.tail or before.text if before is not None else parent.text if parent is not None else None
        if text and is_footnote_mark(text, "".join(superscript.itertext())):
            superscript.clear(keep_tail=True)
    etree.strip_tags(root, *inline)
    # Not `itertext`, whose time grows with the square of the number of tags that were stripped from one paragraph.
    texts = _TAGS.split(etree.tostring(root, encoding=str, with_tail=False))
    return [paragraph for text in texts if (paragraph := _spaced(unescape(text)))]


def blank(elements: Iterable[Element]) -> None:
    """Take away their text. The words on either side of a block stay apart."""
    for element in list(elements):
        element.clear(keep_tail=True)


def line(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _spaced(text: str) -> str:
    text = text.strip()
    is_uneven = "\n" in text or "  " in text or "\t" in text or "\r" in text or "\xa0" in text
    return " ".join(text.split()) if is_uneven else text
