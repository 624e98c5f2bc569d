"""A web page: the article, not the menus."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from keyx.documents import Document
from keyx.errors import InvalidDocument
from keyx.sources.articles import ABSTRACT_HEADING, Article
from keyx.sources.decoding import declared_encoding, decode
from keyx.sources.furniture import article_in
from keyx.sources.meta_tags import MetaTags
from keyx.sources.paragraphs import HTML_INLINE, line, paragraphs
from keyx.sources.plain import is_binary
from keyx.sources.source import Source
from keyx.sources.titles import could_be_title, is_placeholder
from keyx.sources.xml import Element

_CHARSET = re.compile(rb"""<meta[^<>]{0,200}charset\s*=\s*["']?([\w.-]+)""", re.IGNORECASE)
_SENTENCE_CHARS = 100
_NOTICE_CHARS = 250
_BESIDE_AN_ABSTRACT_CHARS = 3_000  # A record's page has its translations, a citation and a licence.
_KEYWORDS = re.compile(r"(?:key ?words|palabras.claves?) ?:?", re.IGNORECASE)
_NOTICE = re.compile(
    r"use (?:this|este) identifi|prote\w+ (?:by|por) copyright|rights reserved|derechos reservados|creative commons"
    r"|item.s licen[cs]e|licencia del [ií]tem|download data is not|datos de descargas? todav",
    re.IGNORECASE,
)
_SITE_NAME = re.compile(r"\s+(?:\||::|»|•|·|[–—-])\s+")


def read_html(source: Source) -> Iterator[Document]:
    data = source.stream.read()
    markup = decode(data, declared_encoding(_CHARSET.search(source.head)))
    if is_binary(markup):
        raise InvalidDocument("binary data, not a web page")
    yield _article(parse_html(markup)).document(source.document_id(data))


def parse_html(markup: str) -> Element:
    """An HTML parser has no DTDs or entities to fetch. `huge_tree` admits the pictures that saved pages embed."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    root = etree.fromstring(markup.encode(errors="replace") + b"<p>", parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):  # It has stopped, and would not say so.
        raise InvalidDocument("the HTML is nested deeper than the limit of 2,048 elements")
    return etree.Element("html") if root is None else root


def _article(root: Element) -> Article:
    tags = MetaTags.of(root)
    title, abstract = tags.title() or _title(root, tags), tags.abstract()
    text = paragraphs(article_in(root), HTML_INLINE)
    long = [index for index, paragraph in enumerate(text) if len(paragraph) >= _SENTENCE_CHARS]
    n_chars = sum(len(text[index]) for index in long)
    if abstract and n_chars < len(abstract) + _BESIDE_AN_ABSTRACT_CHARS:
        # A repository's page about an item. Its labels are the catalogue's, and the tags say which abstract is its own.
        abstracts = [found.replace(" ", "") for _, found in tags.abstracts()]
        text = [paragraph for paragraph in _sentences(text) if not _repeats(paragraph.replace(" ", ""), abstracts)]
    elif 3 * n_chars > sum(map(len, text)):
        start = next((index for index in range(long[0]) if ABSTRACT_HEADING.match(text[index])), long[0])
        text = [*_sentences(text[:start]), *text[start : long[-1] + 1], *_sentences(text[long[-1] + 1 :])]
    return Article(title, text, abstract, tags.language(), tags.keywords())


def _title(root: Element, tags: MetaTags) -> str:
    """The window's title often has the site's name in it too, and the first heading may be that name alone."""
    window = tags.first("og:title") or line(root.find("head/title"))
    parts = _SITE_NAME.split(window)
    longest = max(parts, key=len)
    headings = [heading for heading in map(line, islice(root.iter("h1"), 3)) if heading]
    shown = [heading for heading in headings if heading in window and len(heading) >= len(longest)]
    others = [heading for heading in headings if heading not in parts]
    return max(shown, key=len, default="") or next(
        filter(could_be_title, others), "" if is_placeholder(longest) else longest
    )


def _repeats(paragraph: str, abstracts: list[str]) -> bool:
    """Whether it is part of one, or all of one with a label."""
    return any(paragraph in found or (found in paragraph and len(paragraph) < len(found) + 40) for found in abstracts)


def _sentences(text: list[str]) -> list[str]:
    """Without the labels, names, notices and buttons that stand around an article. A "Keywords:" line stays."""
    kept = []
    for before, paragraph in zip(["", *text], text, strict=False):
        words = paragraph.split()
        if len(paragraph) < _NOTICE_CHARS and _NOTICE.search(paragraph):
            continue
        if _KEYWORDS.fullmatch(before):
            kept.append(f"{before}\n{paragraph}")
        elif (len(words) >= 5 and 2 * sum(word[0].islower() for word in words) > len(words)) or (
            _KEYWORDS.match(paragraph) and not _KEYWORDS.fullmatch(paragraph)
        ):
            kept.append(paragraph)
    return kept
