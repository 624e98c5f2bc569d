"""What a page says of its article for search engines: Highwire's `citation_*` tags, Dublin Core and EPrints."""

from dataclasses import dataclass
from html import unescape

from keyx.documents import language_code
from keyx.sources.keywords import catalogued_keywords
from keyx.sources.xml import Element

_TITLES = ("citation_title", "eprints.title", "dc.title", "dcterms.title")
_ABSTRACTS = ("citation_abstract", "eprints.abstract", "dcterms.abstract", "dc.description.abstract", "dc.description")
_LANGUAGES = ("citation_language", "dc.language", "dcterms.language", "dc.language.iso")
# Not `keywords`, which is the site's, nor `dc.subject`, which is often a classification.
_KEYWORDS = ("eprints.keywords", "citation_keywords", "citation_keyword")
_KINDS = ("dc.type", "dcterms.type")
_MAX_ABSTRACTS = 20
_ABSTRACT_CHARS = 200  # A shorter description is a note, such as "Peer reviewed".


@dataclass(frozen=True, slots=True)
class MetaTags:
    values: dict[str, list[tuple[str | None, str]]]  # By name: each value's language, and the value

    @classmethod
    def of(cls, root: Element) -> "MetaTags":
        values: dict[str, list[tuple[str | None, str]]] = {}
        for meta in root.iter("meta"):
            name = (meta.get("name") or meta.get("property") or "").lower().removeprefix("bepress_")
            if not name.startswith(("citation_ref", "citation_author")) and (
                content := meta.get("content", "").strip()
            ):
                tag = meta.get("xml:lang") or meta.get("lang")
                values.setdefault(name, []).append((tag and language_code(tag[:100]), content))
        return cls(values)

    def title(self) -> str:
        return self.first(*_TITLES)

    def language(self) -> str | None:
        """Not `<html lang>`: that is the language of the site's menus."""
        return language_code(self.first(*_LANGUAGES)[:100])

    def abstract(self) -> str:
        language = self.language()
        return next((text for tag, text in self.abstracts() if tag in (language, None) or language is None), "")

    def abstracts(self) -> list[tuple[str | None, str]]:
        # On an article's page, the description is its abstract or the start of that.
        names = (*_ABSTRACTS, "description") if "citation_title" in self.values else _ABSTRACTS
        return [
            (tag, " ".join(value.split()))
            for name in names
            for tag, value in self.values.get(name, [])[:_MAX_ABSTRACTS]
            if name.endswith("abstract") or (len(value) >= _ABSTRACT_CHARS and not value.endswith(("...", "…")))
        ]

    def keywords(self) -> list[tuple[str | None, str]]:
        listed = next((self.values[name] for name in _KEYWORDS if name in self.values), [])
        if "eprints.eprintid" in self.values and "eprints.keywords" not in self.values:
            return []
        # DSpace adds the item's type, such as "Thesis".
        kinds = {value.lower() for name in _KINDS for _, value in self.values.get(name, [])}
        return [
            (tag, keyword)
            for tag in dict.fromkeys(tag for tag, _ in listed)
            for keyword in catalogued_keywords(value for own_tag, value in listed if own_tag == tag)
            if keyword.lower() not in kinds
        ]

    def first(self, *names: str) -> str:
        value = next((self.values[name][0][1] for name in names if name in self.values), "")
        return " ".join(unescape(value).split())  # Sites often escape twice.
