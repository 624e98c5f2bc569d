"""What on a web page is not its article: menus, side bars, pop-ups, buttons and lists of links."""

import re
from functools import lru_cache

from lxml import etree

from keyx.sources.paragraphs import HTML_INLINE, blank
from keyx.sources.xml import Element

_NEVER_TEXT = "script style noscript template svg math iframe object select textarea button del rt title".split()
_TAGS = ("nav", "aside", "footer", "header", "dialog", "menu")
_ROLES = frozenset("navigation banner contentinfo complementary dialog alertdialog search menu tooltip".split())
_NAMES = frozenset(
    "ad ads advert advertisement affiliation affiliations alert authors banner bio bios biography breadcrumb "
    "breadcrumbs citation closed comment comments consent cookie cookies copyright dropdown footer hidden hide licence "
    "license login masthead menu metrics modal nav navbar navigation newsletter pagination popover popup promo "
    "recommendations recommended related share sharing sidebar skip social subscribe toolbar tooltip".split()
)
_NAMED_TOGETHER = re.compile(r"\b(?:sr.only|d.none|screen.reader|how.to.cite|side.bar)\b", re.IGNORECASE)
_UNSEEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_SCREEN_SIZE = re.compile(r"\bhidden-(?:xs|sm|print|phone)\b|\bhide-for-\S+|\boverflow\S*-hidden\b")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_length = etree.XPath("string-length(normalize-space())")


def article_in(body: Element) -> Element:
    """The part of the page that holds the article, cleared of the rest."""
    blank(body.iter(*_NEVER_TEXT))
    # Layouts name the wrapper of the whole page after its parts: "with-sidebar".
    most = _paragraph_chars(body) / 2
    suspects = [element for element in body.iterdescendants() if _is_furniture(element)]
    blank(element for element in suspects if not _holds_article(element, most))
    most = _paragraph_chars(body) / 2
    scopes = (scope for tag in ("article", "main") for scope in body.iter(tag) if _paragraph_chars(scope) > most)
    scope = next(scopes, body)
    _drop_lists_of_links(scope)
    return scope


def _is_furniture(element: Element) -> bool:
    if element.tag in _TAGS:
        return True
    for name, value in element.items():
        if (
            (name in ("class", "id") and _names_furniture(value))
            or (name == "role" and value in _ROLES)
            or (name == "style" and _UNSEEN.search(value))
            or name == "hidden"
        ):
            # A section's id is often its heading: "related-work", "social-capital".
            return name != "id" or element.tag not in ("section", *_HEADINGS)
    return False


@lru_cache(maxsize=4096)
def _names_furniture(names: str) -> bool:
    words = _WORD.findall(_SCREEN_SIZE.sub("", names))
    return not _NAMES.isdisjoint(map(str.lower, words)) or bool(_NAMED_TOGETHER.search(names))


def _holds_article(element: Element, most: float) -> bool:
    return len(element) > 0 and (element.find(".//main") is not None or _paragraph_chars(element) > most > 0)


def _paragraph_chars(element: Element) -> float:
    return sum(_length(paragraph) for paragraph in element.iter("p"))


def _drop_lists_of_links(scope: Element) -> None:
    etree.strip_tags(scope, *(HTML_INLINE - {"a", "sup"}))
    blocks: dict[Element | None, list[Element]] = {}
    for link in scope.iter("a"):
        if link.get("href") is not None:
            blocks.setdefault(link.getparent(), []).append(link)
    for block, links in blocks.items():
        if block is not None and block.tag != "sup":
            own = len((block.text or "").strip()) + sum(len((child.tail or "").strip()) for child in block)
            is_own_heading = block.tag in _HEADINGS and links[0].get("href", "").startswith("#")
            if own < 80 and 2 * own < sum(map(_length, links)) and not is_own_heading:
                blank(links)
