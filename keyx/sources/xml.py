"""The one place that parses XML. It opens nothing that a document names: no DTD, external entity or address.

libxml2 itself refuses entities that multiply, elements over 256 deep and a text of over 10 MB in one element.
"""

import io
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import Any, BinaryIO

from lxml import etree

from keyx.errors import InvalidDocument
from keyx.sources.decoding import declared_encoding, decode_stream

Element = etree._Element
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

_OPTIONS: dict[str, Any] = {
    "encoding": "utf-8",  # What the parser is fed, whatever the declaration says.
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "huge_tree": False,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,  # A repeated id is no reason to refuse a document.
}
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
# Names, control characters, and numbers about as high as the halves of UTF-16 pairs, which Java's writers set apart.
_REFERENCE = re.compile(
    r"&(?!(?:amp|lt|gt|quot|apos);)"
    r"(\w{2,32}|#0{0,9}(?:[12]?\d|3[01]|[56]\d{4})|#x0{0,9}(?:1?[\da-fA-F]|[dDfF][\da-fA-F]{3}));",
    re.ASCII,
)
_LONGEST_REFERENCE = 34
_FORBIDDEN = re.compile("[\ud800-\udfff\ufffe\uffff]")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_SPACE_FOR_CONTROL = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


def parse(data: bytes) -> Element:
    """The root of a whole document. Comments and processing instructions are left out."""
    parser = etree.XMLParser(**_OPTIONS)
    parser.resolvers.add(_NothingOutside())
    try:
        for piece in _mended(io.BytesIO(data), data):
            parser.feed(piece)
        root: Element = parser.close()
        return root
    except etree.XMLSyntaxError as error:
        raise _refusal(error) from None


def elements(stream: BinaryIO, tags: Iterable[str], head: bytes = b"") -> Iterator[Element]:
    """Each element with one of the tags (such as "{*}record"), as it ends. `head` is the stream's first bytes.

    An element is emptied when the next is asked for, and so is what stood before it in its parent.
    At a fault, the elements that ended before it come first, and then InvalidDocument is raised.
    """
    parser = etree.XMLPullParser(("end",), tag=list(tags), **_OPTIONS)
    parser.resolvers.add(_NothingOutside())
    try:
        for piece in _mended(stream, head):
            parser.feed(piece)
            yield from _ended(parser)
    except etree.XMLSyntaxError as error:
        yield from _ended(parser)
        raise _refusal(error) from None
    try:
        parser.close()
    except etree.XMLSyntaxError as error:  # What ends now was cut short.
        raise _refusal(error) from None
    yield from _ended(parser)


def _ended(parser: "etree.XMLPullParser[Any]") -> Iterator[Element]:
    for _, element in parser.read_events():
        yield element
        element.clear()
        while (parent := element.getparent()) is not None and element.getprevious() is not None:
            del parent[0]


class _NothingOutside(etree.Resolver):
    def resolve(self, system_url: str | None, public_id: str | None, context: object) -> Any:
        return self.resolve_string("", context)


def _mended(stream: BinaryIO, head: bytes) -> Iterator[bytes]:
    """UTF-8, with HTML's named characters written out and a space for each character that XML forbids."""
    rest, has_begun = "", False
    for piece in decode_stream(stream, declared_encoding(_DECLARATION.match(head))):
        text = rest + piece if has_begun else piece.lstrip()  # Nothing may stand before the declaration.
        has_begun = has_begun or bool(text)
        cut = text.rfind("&", -_LONGEST_REFERENCE)
        text, rest = (text[:cut], text[cut:]) if cut >= 0 else (text, "")
        yield _allowed(text)
    yield _allowed(rest)


def _allowed(text: str) -> bytes:
    text = _REFERENCE.sub(_character, text).replace("\ufffe", " ").replace("\uffff", " ")
    return text.encode(errors="replace").translate(_SPACE_FOR_CONTROL)


def _character(reference: re.Match[str]) -> str:
    name = reference[1]
    if name.startswith("#"):
        return _FORBIDDEN.sub(" ", chr(int(name[2:], 16) if name[1] == "x" else int(name[1:])))
    if f"{name};" not in html5:
        return reference[0]
    return "".join(f"&#{ord(sign)};" if sign in "<>&\"'" else sign for sign in html5[f"{name};"])


def _refusal(error: etree.XMLSyntaxError) -> InvalidDocument:
    # libxml2 advises options that are not the user's to set.
    cause = re.sub(r",? (?:use|try|see) (?:XML_PARSE_HUGE(?: option)?|xmlCtxt\w+\.?)\s*", "", error.msg or "")
    return InvalidDocument(f"the XML is damaged or past a limit ({' '.join(cause.split())})")
