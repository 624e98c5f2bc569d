"""Markdown, with YAML front matter or without. Code and the addresses of links are left out."""

import re
from collections.abc import Iterator
from functools import cache

import yaml
from markdown_it import MarkdownIt

from keyx.documents import Document
from keyx.errors import InvalidDocument
from keyx.sources.articles import Article
from keyx.sources.pages import parse_html
from keyx.sources.paragraphs import HTML_INLINE, blank, line, paragraphs
from keyx.sources.plain import whole_text
from keyx.sources.source import Source

MAX_FRONT_MATTER_CHARS = 100_000
MAX_NESTING = 30  # A list takes two levels.
_FRONT_MATTER = re.compile(
    r"\s*+---[ \t]*+\n(?=\s*+(?:#.*+\s*+)*+[\w\"' -]++:)((?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_KEYS = {
    "title": ("title", "titulo", "título"),
    "abstract": ("abstract", "resumen", "summary", "description"),
    "language": ("lang", "language", "idioma"),
    "keywords": ("keywords", "palabras clave", "palabras-clave", "palabras_clave", "tags"),
}


def read_markdown(source: Source) -> Iterator[Document]:
    text = whole_text(source).replace("\xa0", " ")  # Option-space after a "#" is an easy slip on a Mac.
    front = _FRONT_MATTER.match(text)
    fields = _fields(front[1] if front else "")
    root = parse_html(_rendered(text[front.end() :] if front else text))
    blank(root.iter("pre", "script", "style", "s"))
    first = root.find("body/*")
    heading = first if first is not None and first.tag == "h1" else None
    if heading is None and len(headings := root.findall("body/h1")) == 1:
        heading = headings[0]
    title = " ".join(" ".join(fields["title"]).split()) or line(heading)
    abstract, language = "\n\n".join(fields["abstract"]).strip(), next(iter(fields["language"]), None)
    keywords = [(None, keyword) for keyword in fields["keywords"]]
    article = Article(title, paragraphs(root, HTML_INLINE), abstract, language, keywords)
    yield article.document(source.document_id(text))


def _fields(front_matter: str) -> dict[str, list[str]]:
    if len(front_matter) > MAX_FRONT_MATTER_CHARS:
        raise InvalidDocument(f"the front matter is longer than the limit of {MAX_FRONT_MATTER_CHARS:,} characters")
    try:
        # This loader builds strings, lists and mappings alone, so `lang: no` stays Norwegian and no tag runs code.
        given = yaml.load(front_matter, yaml.BaseLoader)
    except yaml.YAMLError:
        # People type `title: Water: a survey`.
        given = dict(re.findall(r"^(\w[\w -]*):[ \t]*(.*(?:\n[ \t-].*)*)", front_matter, re.MULTILINE))
        given = {key: re.split(r"\n\s*- ", value.strip("\"'[]>| ")) for key, value in given.items()}
    by_key = {str(key).lower(): value for key, value in given.items()} if isinstance(given, dict) else {}
    return {field: _strings(next(filter(None, map(by_key.get, keys)), [])) for field, keys in _KEYS.items()}


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(item for item in items if isinstance(item, str)))  # An alias could repeat a long one.


def _rendered(text: str) -> str:
    parser, references = _parser(), dict[str, object]()
    tokens = parser.parse(text, references)
    if any(token.level > MAX_NESTING for token in tokens):  # The parser would drop what lies deeper.
        raise InvalidDocument(f"the Markdown is nested deeper than the limit of {MAX_NESTING} levels")
    return str(parser.renderer.render(tokens, parser.options, references))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable(["table", "strikethrough"])
