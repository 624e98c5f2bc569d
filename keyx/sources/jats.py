"""A journal article in JATS XML. Its translations, peer reviews, notes and references are left out."""

import re
from collections.abc import Iterator

from lxml import etree

from keyx.documents import Document
from keyx.errors import InvalidDocument
from keyx.sources import xml
from keyx.sources.articles import Article
from keyx.sources.paragraphs import blank, line, paragraphs
from keyx.sources.source import Source

_INLINE = (
    "abbrev bold ext-link italic monospace named-content overline roman sans-serif sc strike styled-content sub sup "
    "target underline uri xref b i em strong".split()
)
_NOT_TEXT = (
    "{*}math tex-math inline-formula disp-formula code label object-id alt-text permissions fn fn-group ref-list "
    "supplementary-material sec-meta".split()
)
# Groups of abbreviations, classification codes and the publisher's own headings are marked by their type or title.
_KEYWORDS = re.compile(r"author|key|kwd|pala[bv]ra|descri|index.terms|mots|decs|mesh|^$", re.IGNORECASE)
_NOT_KEYWORDS = re.compile(r"abbr|abrev|jel|msc|pacs|classif|clasif|highlight|code|código", re.IGNORECASE)


def read_jats(source: Source) -> Iterator[Document]:
    data = source.stream.read()
    yield _article(_root(xml.parse(data))).document(source.document_id(data))


def _root(root: xml.Element) -> xml.Element:
    if root.tag == "pmc-articleset":
        if len(articles := root.findall("{*}article")) != 1:
            raise InvalidDocument(f"the set holds {len(articles):,} articles; save each one as a file of its own")
        root = articles[0]
    if namespace := etree.QName(root).namespace:  # OJS and PubMed Central's OAI-PMH give one.
        for element in root.iter(f"{{{namespace}}}*"):
            element.tag = etree.QName(element).localname
    if root.tag != "article" or (root.find("front") is None and root.find("body") is None):
        raise InvalidDocument("the XML is neither a JATS article nor an OAI-PMH response")
    return root


def _article(root: xml.Element) -> Article:
    title = root.find("front/article-meta/title-group/article-title")
    language = _language(root) or (None if title is None else _language(title))
    groups = filter(_are_keywords, root.iterfind("front/article-meta/kwd-group"))
    keywords = [(_language(k) or _language(group), line(k)) for group in groups for k in group.iter("kwd")]
    # Not a translation, nor a teaser or a summary for lay readers, if there is a plain one.
    abstract = min(
        root.iterfind("front/article-meta/abstract"),
        key=lambda found: (_language(found) not in (language, None), "abstract-type" in found.attrib),
        default=None,
    )
    if title is not None:
        blank(title.iter("xref"))
    titles = [" ".join(_text(part)) for part in (title, root.find("front/article-meta/title-group/subtitle"))]
    parts = abstract, root.find("body"), root.find("floats-group")
    text = [paragraph for part in parts for paragraph in _text(part)]
    return Article(": ".join(filter(None, titles)), text, language=language, keywords=keywords)


def _language(element: xml.Element) -> str | None:
    return element.get(xml.LANGUAGE) or element.get("lng")  # SciELO's older files tag keywords so.


def _are_keywords(group: xml.Element) -> bool:
    kind, heading = group.get("kwd-group-type", ""), line(group.find("title"))
    return not _NOT_KEYWORDS.search(f"{kind} {heading}") and bool(
        _KEYWORDS.search(kind) or (heading and _KEYWORDS.search(heading))
    )


def _text(part: xml.Element | None) -> list[str]:
    if part is None:
        return []
    blank(part.iter(*_NOT_TEXT))
    for citation in part.iter("xref"):
        if (citation.text or "")[:1].isdigit() and citation.get("ref-type") in ("bibr", "fn"):
            citation.text = f" {citation.text}"  # Or it would become part of the word before it.
    return paragraphs(part, _INLINE)
