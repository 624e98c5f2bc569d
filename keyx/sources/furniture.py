"""What on a web page is not its article: menus, side bars, pop-ups, buttons and lists of links."""

import re
from functools import lru_cache

from lxml import etree

from keyx.sources.paragraphs import HTML_INLINE, blank
from keyx.sources.xml import Element

_NEVER_TEXT = "script style noscript template svg iframe object select textarea button del rt title".split()
_TAGS = ("nav", "aside", "footer", "dialog", "menu")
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
# What some screens hide, and the post's own subjects, which WordPress lists among its classes.
_NOT_A_NAME = re.compile(
    r"\bhidden-(?:xs|sm|print|phone|mobile)\b|\bhide-(?:for|on)-\S+|\boverflow\S*-hidden\b|(?<!\S)(?:category|tag)-\S+"
)
# These often have more prose than the article.
_APPENDAGES = frozenset("comments comments-area comment-list commentlist references ref-list bibliography".split())
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LABEL_CHARS = 60
_NOTICE_CLAUSES = 25  # A notice about cookies has fewer, though it may be most of a short page.
_holds_abstract = etree.XPath("descendant::*[contains(@class, 'abstract') or contains(@id, 'abstract')][1]")
_length = etree.XPath("string-length(normalize-space())")


def article_in(root: Element) -> Element:
    """The part of the page that holds the article, cleared of the rest."""
    etree.strip_elements(root, *_NEVER_TEXT, with_tail=False)
    blank(root.iter("math"))
    blank(filter(_is_appendage, root.iter("div", "section", "ol", "ul")))
    most = _clauses(root) / 2
    scope = next((scope for tag in ("article", "main") for scope in root.iter(tag) if _clauses(scope) > most), root)
    _drop_furniture(scope, most)
    _drop_lists_of_links(scope)
    return scope


def _is_appendage(element: Element) -> bool:
    is_named = element.get("id") == "comments" or not _APPENDAGES.isdisjoint(element.get("class", "").split())
    return is_named and next(element.iter("h1", "main"), None) is None


def _drop_furniture(root: Element, most: float) -> None:
    waiting = list(root)
    while waiting:
        element = waiting.pop()
        if _is_furniture(element) and not _wraps_article(element, most):
            element.clear(keep_tail=True)
        else:
            waiting += element


def _is_furniture(element: Element) -> bool:
    tag = element.tag
    if tag == "header":  # Pandoc and many publishers put the abstract there.
        return next(element.iterancestors("section"), None) is None and not _holds_abstract(element)
    if tag in _TAGS:
        return True
    for name, value in element.items():
        if (
            (name == "class" and _names_furniture(value))
            # A section's id is often its heading: "related-work", "social-capital".
            or (name == "id" and _names_furniture(value) and not _is_section(element))
            or (name == "role" and value in _ROLES)
            or (name == "style" and _UNSEEN.search(value))
            or name == "hidden"
        ):
            return True
    return False


def _is_section(element: Element) -> bool:
    return element.tag in ("section", *_HEADINGS) or "section" in element.get("class", "")


@lru_cache(maxsize=4096)
def _names_furniture(names: str) -> bool:
    words = _WORD.findall(_NOT_A_NAME.sub("", names))
    return not _NAMES.isdisjoint(map(str.lower, words)) or bool(_NAMED_TOGETHER.search(names))


def _wraps_article(element: Element, most: float) -> bool:
    """Layouts name the wrapper of the whole page after its parts: "with-sidebar"."""
    if element.tag == "body":
        return True
    clauses = _clauses(element)
    if clauses <= most / 2:
        return False
    return clauses > max(most, _NOTICE_CLAUSES) or next(element.iter("h1", "main"), None) is not None


def _clauses(element: Element) -> int:
    """A measure of prose. Menus have words too, but no full stops or commas."""
    text = etree.tostring(element, method="text", encoding="utf-8", with_tail=False)
    return text.count(b".") + text.count(b",")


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
            if own < _LABEL_CHARS and own < sum(map(_length, links)) and not is_own_heading:
                blank([block] if len(links) == len(block) and block is not scope else links)
