"""What a column, a JSON key or a Dublin Core field holds, going by its name."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from keyx.documents import language_code
from keyx.sources.tables import fold

Role = Literal["id", "title", "alternative", "text", "abstract", "description", "keyphrases", "language", "modified"]

# The `--column` fields, and the roles that each one replaces.
FIELDS: dict[Role, tuple[Role, ...]] = {
    "id": ("id",),
    "title": ("title", "alternative"),
    "text": ("text", "abstract", "description"),
    "keyphrases": ("keyphrases",),
    "language": ("language",),
    "modified": ("modified",),
}

# Folded, the likeliest first.
ID_HEADINGS = (
    "id uuid documentid docid recordid itemid eprintid submissionid iddocumento iddeldocumento iddelenvio identifier "
    "identificador handle dcidentifieruri dcidentifier key eid pmid doi uri url codigo"
).split()
_BROAD_KEYWORDS = "subject subjects tags materia materias tema temas etiquetas".split()
_ENGLISH: dict[Role, str] = {
    "title": "title documenttitle articletitle",
    "text": "text fulltext body",
    "abstract": "abstract summary abstractnote",
    "description": "description content",
    "keyphrases": "keyphrases keyphrase keywords keyword authorkeywords subject subjects tags",
    "language": "language lang",
    "modified": "modified lastmodified lastmod datemodified datestamp",
}
_SPANISH: dict[Role, str] = {
    "title": "titulo",
    "text": "texto textocompleto",
    "abstract": "resumen",
    "description": "descripcion contenido",
    "keyphrases": "palabrasclave palabrasclaves palabraclave frasesclave descriptores materia materias tema temas "
    "etiquetas",
    "language": "idioma lengua lenguaje",
    "modified": "modificado fechademodificacion ultimamodificacion",
}
_HEADINGS = {
    heading: (role, language)
    for language, roles in (("en", _ENGLISH), ("es", _SPANISH))
    for role, headings in roles.items()
    for heading in headings.split()
}
_LANGUAGE_NAMES = {
    name: code
    for code, names in {
        "en": "english ingles ing",
        "es": "spanish español espanol castellano espanhol esp sp",
        "pt": "portuguese portugues",
        "fr": "french frances francais",
        "de": "german aleman deutsch",
        "it": "italian italiano",
        "ca": "catalan catala",
    }.items()
    for name in (code, *names.split())
}
_DUBLIN_CORE = re.compile(r"(?:dc|dcterms)[.:_]([a-z]+)(?:[._](\w+))?\s*(?:\[(.*)\])?")
_SUFFIXED = re.compile(r"(.+?)(?:[ _](?:en|in))?[ _.(\[-]+([^\W_]+)[)\]]?")  # "title_es", "Resumen (inglés)"
# Schemes of classes, and keyx's own output where somebody has filed it under dc.subject.
_NOT_KEYWORDS = re.compile(r"cla[s]+ifica|keyx|^(?:ddc|dewey|lcc|udc|cdu|jel|msc|pacs|ocde|oecd|ford|cnpq|ods|sdg)")


class Column(NamedTuple):
    place: int
    role: Role
    language: str | None
    is_dspace: bool  # Its cell may hold several values.


def dublin_core_role(element: str, qualifier: str | None) -> Role | None:
    match element, qualifier or None:
        case "title", None:
            return "title"
        case ("title", _) | ("alternative", None):
            return "alternative"
        case ("description", "abstract" | "resumen" | "summary") | ("abstract", None):
            return "abstract"
        case "description", None:
            return "description"
        case "subject", scheme if not _NOT_KEYWORDS.search((scheme or "").lower()):
            return "keyphrases"
        case "language", _:
            return "language"
    return None


@lru_cache(maxsize=256)
def language_named(name: str) -> str | None:
    """From a code or, as in a sheet that somebody typed, a name. Of several, the first."""
    first = re.split(r"[,;|/(]| y | and ", name[:100])[0].strip()
    return _LANGUAGE_NAMES.get(fold(first)) or language_code(first)


def find_columns(headings: Sequence[str], named: Mapping[str, str]) -> list[Column]:
    """The columns that keyx reads. `named` has the headings that the user gave, by field."""
    folded = [fold(heading) for heading in headings]
    columns = [column for place, heading in enumerate(headings) if (column := _dublin_core(place, heading))]
    columns += _plain(headings, folded)
    columns += [Column(folded.index(name), "id", None, False) for name in ID_HEADINGS if name in folded][:1]
    for field, roles in FIELDS.items():
        if field in named:
            wanted = fold(named[field])
            places = [place for place, name in enumerate(folded) if name and name == wanted]
            columns = [column for column in columns if column.role not in roles and column.place not in places]
            columns += [Column(place, field, None, "." in headings[place]) for place in places]
    return columns


def _dublin_core(place: int, heading: str) -> Column | None:
    name = _DUBLIN_CORE.fullmatch(heading.strip().lower())
    role = name and dublin_core_role(name[1], name[2])
    return Column(place, role, language_code(name[3] or ""), True) if name and role else None


def _plain(headings: Sequence[str], folded: list[str]) -> list[Column]:
    found = []  # Place, folded heading, and the language that its suffix names
    for place, heading in enumerate(headings):
        name, language = folded[place].rstrip("0123456789"), None  # "Keyword 1", "Keyword 2"
        if name and name not in _HEADINGS and (suffixed := _SUFFIXED.fullmatch(heading.strip())):
            language = _LANGUAGE_NAMES.get(fold(suffixed[2]))
            name = fold(suffixed[1]) if language else ""
        if name in _HEADINGS:
            found.append((place, name, language))
    if any(_HEADINGS[name][0] == "keyphrases" and name not in _BROAD_KEYWORDS for _, name, _ in found):
        found = [entry for entry in found if entry[1] not in _BROAD_KEYWORDS]  # Beside keywords, these are classes.
    # Only where "Resumen" stands beside "Abstract" does a heading's own language tell that of its cells.
    kinds = {_HEADINGS[name] for _, name, _ in found}
    columns = []
    for place, name, language in found:
        role, written_in = _HEADINGS[name]
        is_paired = {(role, "en"), (role, "es")} <= kinds
        columns.append(Column(place, role, language or (written_in if is_paired else None), False))
    return columns
