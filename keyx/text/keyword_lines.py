"""The authors' own list: "Keywords: ...", "Palabras clave: ...", "Index Terms—...".

It is handed back as `declared` and hidden from the models, which would otherwise learn to look for the answer.
"""

import re

from keyx.documents import MAX_LABEL_CHARS
from keyx.text.characters import FILLER, spelling
from keyx.text.hyphens import rejoin
from keyx.text.keys import without_accents
from keyx.text.words import HEADINGS

MAX_DECLARED = 100
_MAX_LINES = 12
_MAX_WORDS = 12  # In one phrase. More are prose.

_GAP = rf"[ \t\xa0*_{FILLER}]"  # Spaces, Markdown's emphasis, and what is left of tags
_HEADING = re.compile(
    r"[KkPpIDM](?<![^\W_].)(?i:(?<=k)ey[\s-]?(?:words|(?P<singular>word)|phrases)(?: and phrases)?"
    r"|(?<=i)ndex\s{1,3}terms"
    r"|(?<=p)ala[bv]ras[\s-]{1,4}c[lh]aves?|(?<=d)escriptores|(?<=m)ots[\s-]cl[eé]s)(?![^\W_])"
    rf"{_GAP}{{0,20}}(?P<mark>[:.—–-]{{0,3}})"
)
_OPENS_LINE = re.compile(rf"(?:\A|\n)(?:{_GAP}|[#•>\d.-])*\Z")
_OPENS_SENTENCE = re.compile(rf"[.:!?)]{_GAP}*\Z")
_BEFORE_LIST = re.compile(rf"(?:\s|{_GAP}){{0,80}}")
_BULLET = r"^\s*[-–*•·]\s+"
_SEPARATOR = r"[;·•|]|\s[-–—]+(?:\s|$)|[–—/]\s|\s/"
_FULL_STOP = re.compile(r"(?<![^\W\d_]\.[^\W\d_])(?<!\b[^\W\d_])\.(?=\s|$)")  # Not that of "E. coli" or "U.S."
_LIST_MARK = re.compile(rf",|{_SEPARATOR}")
_SECTION = re.compile(r"\s*(?:(?:\d{1,2}|[IVX]{1,4})[.)-]*\s+(?=[A-ZÁÉÍÓÚ])|\d[\d.\s]*$|[*†©]\S)")
_RUNS_ON = re.compile(r"(?:[,;·•|/–-]|\b(?:a|al|and|con|de|del|e|el|en|for|in|l[ao]s?|of|para|por|the|y))\s*$")


def take_keyword_lines(text: str) -> tuple[str, list[str]]:
    """A cleaned text with its lists blanked out, at the same length, and their phrases in order."""
    spans: list[tuple[int, int, int]] = []
    for heading in _HEADING.finditer(text):
        if not (spans and heading.start() < spans[-1][2]) and (bounds := _list_after(heading)):
            spans.append((heading.start(), *bounds))
    if not spans:
        return text, []
    # Only the text's own spelling is at hand to say whether a hyphen at a line's end stays.
    mended = rejoin(text)
    phrases: dict[str, str] = {}
    for _, start, end in spans:
        for phrase in _phrases(mended[start:end]):
            phrases.setdefault(phrase.casefold(), phrase)
    pieces, position = [], 0
    for start, _, end in spans:
        pieces += [text[position:start], "\n\n".ljust(end - start)]
        position = end
    return "".join([*pieces, text[position:]]), list(phrases.values())[:MAX_DECLARED]


def _list_after(heading: re.Match[str]) -> tuple[int, int] | None:
    text, mark = heading.string, heading["mark"]
    before = text[max(0, heading.start() - 40) : heading.start()]
    is_capital, is_announced = heading[0][0].isupper(), ":" in mark or "—" in mark
    if _OPENS_LINE.search(before if heading.start() <= 40 else f"x{before}"):
        is_heading = is_capital or (is_announced and before.rstrip().endswith("."))
    else:
        is_heading = is_capital and is_announced and bool(_OPENS_SENTENCE.search(before))
    gap = _BEFORE_LIST.match(text, heading.end())
    # "Keyword-based search" and "Keyword Spotting" are prose.
    if not is_heading or not gap or (heading["singular"] and not is_announced):
        return None
    start = gap.end()
    end = _list_end(text, start)
    # With no mark or line break after it, "Keywords" may be a sentence's subject.
    if (
        not mark
        and "\n" not in gap[0]
        and not (text[start : start + 1].isupper() and _LIST_MARK.search(text[start:end]))
    ):
        return None
    return (start, end) if end > start else (heading.end(), heading.end()) if is_announced else None


def _list_end(text: str, start: int) -> int:
    lines = text[start : start + MAX_LABEL_CHARS].split("\n")[: _MAX_LINES + 1]
    taken = ""
    for line, following in zip(lines[:_MAX_LINES], [*lines[1:], ""], strict=False):
        if _ends_list(line) or (taken and not _continues(taken, line, following)):
            break
        # In a list with commas a full stop ends it, though the text may go on in the same line.
        stops = [stop.end() for stop in _FULL_STOP.finditer(line)]
        more = f"{taken}\n" if taken else ""
        options = [more + line[:cut] for cut in (len(line), *reversed(stops))]
        whole = next((option for option in options if _is_list(option)), None)
        if whole is None:
            break
        taken = whole
        if whole != options[0]:
            break
    return start + len(taken)


def _ends_list(line: str) -> bool:
    words = without_accents(spelling(line)).lower().strip(" .:#*").split()
    is_title = bool(words) and words[0].strip(".:") in HEADINGS and (len(words) == 1 or words[0][-1] in ".:")
    return not words or is_title or bool(_SECTION.match(line) or _HEADING.match(line.lstrip()))


def _continues(taken: str, line: str, following: str) -> bool:
    last, line = taken.rstrip(), line.strip()
    if _RUNS_ON.search(last[-20:]) or re.match(_BULLET, line):
        return True
    if last.endswith("."):
        return not _LIST_MARK.search(last) and line.endswith(".") and len(line.split()) < _MAX_WORDS
    is_tail = len(line.split()) <= _MAX_WORDS // 3 and (line.endswith(".") or _ends_list(following))
    return line[0].islower() or bool(_LIST_MARK.search(line)) or is_tail


def _is_list(text: str) -> bool:
    """Whether every piece is short enough, and any after the first full stop of a list with commas is no sentence."""
    head, *rest = _FULL_STOP.split(text)
    most = _MAX_WORDS // 3 if _LIST_MARK.search(head) else _MAX_WORDS
    return all(len(p.split()) <= _MAX_WORDS for p in _phrases(head)) and all(
        len(phrase.split()) <= most for piece in rest for phrase in _phrases(piece)
    )


def _phrases(text: str) -> list[str]:
    # Where semicolons do the separating, a comma is part of a phrase: "Pregnancy, high-risk; Obesity".
    comma = "" if text.count(";") >= max(1, text.count(",")) else r"|,(?!\d)|(?<!\d),"
    pieces = re.split(rf"{_BULLET}|{_SEPARATOR}|{_FULL_STOP.pattern}{comma}", text, flags=re.MULTILINE)
    phrases = (spelling(piece).strip(' *_"“”:-') for piece in pieces)
    return [phrase for phrase in phrases if any(map(str.isalnum, phrase))]
