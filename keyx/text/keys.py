"""One phrase, one key: spellings merge across case, accents, hyphens and number, and nothing else.

A key is for matching only. It need not be a word: "cause" and "causes" meet at "cau". The store
indexes keys, so a change to these rules needs a migration that makes them again.
"""

import re
import unicodedata
from collections.abc import Callable

from keyx.text.characters import COMBINING, spelling

_PART = re.compile(rf"\.(?i:net)\b|[^\W_]+(?:[{COMBINING}]+[^\W_]*|[.&/][^\W_]+)*[+#]*")
_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"['’][sS]\b")
_ACCENT = re.compile("[\u0300-\u036f](?<![nN]\u0303)")  # Ñ is a letter: "año" is not "ano".

# Words whose final s is no plural ending, and that would otherwise meet another word.
_ENGLISH_WHOLE = frozenset(
    "aids arms athletics economics electronics ethics genetics goods https linguistics logistics means mechanics "
    "mems news physics politics robotics sars semantics species".split()
)
_ENGLISH_PLURALS = dict(
    pair.split(":")
    for pair in "aliases:alias alumni:alumnus appendices:appendix atlases:atlas automata:automaton bacteria:bacterium "
    "biases:bias buses:bus calves:calf canvases:canvas children:child consortia:consortium corpora:corpus "
    "crises:crisis criteria:criterion curricula:curriculum diagnoses:diagnosis equilibria:equilibrium "
    "feet:foot foci:focus formulae:formula fungi:fungus gases:gas genera:genus halves:half indices:index "
    "knives:knife larvae:larva leaves:leaf lenses:lens lives:life loci:locus matrices:matrix maxima:maximum "
    "media:medium men:man metastases:metastasis mice:mouse midwives:midwife minima:minimum "
    "mitochondria:mitochondrion neuroses:neurosis nuclei:nucleus optima:optimum phenomena:phenomenon "
    "polyhedra:polyhedron prognoses:prognosis psychoses:psychosis quizzes:quiz radii:radius schemata:schema "
    "selves:self shelves:shelf simplices:simplex spectra:spectrum stimuli:stimulus strata:stratum "
    "taxa:taxon teeth:tooth thesauri:thesaurus vertices:vertex wives:wife wolves:wolf women:woman".split()
)
# Applied after the final s has gone, to singulars and plurals alike.
_ENGLISH_ENDINGS = (
    ("yse", "ysi"),  # analyses
    ("these", "thesi"),
    ("ie", "y"),  # studies, movies
    ("sse", "ss"),
    ("xe", "x"),
    ("she", "sh"),
    ("che", "ch"),  # approaches, caches
    ("use", "u"),  # viruses, causes
    ("oe", "o"),  # heroes
)


def phrase_key(phrase: str, language: str) -> str:
    """Spaces go as hyphens do, so that "waste water", "waste-water" and "wastewater" meet.

    A phrase's key is its words' keys end to end.
    """
    singular = _SINGULARS.get(language, str)
    if phrase.isascii() and phrase.isalpha():
        return singular(_folded(phrase))
    parts = _PART.findall(_POSSESSIVE.sub("", without_accents(spelling(phrase))))
    return "".join(map(singular, map(_folded, parts)))


def plain_words(text: str) -> list[str]:
    """Without case, accents or marks: for searching titles and knowing headings, where number is kept."""
    return _WORD.findall(without_accents(text).casefold())


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _folded(word: str) -> str:
    # Only its capitals tell "PCs" from "GPS".
    return (word[:-1] if len(word) == 3 and word[-1] == "s" and word[:-1].isupper() else word).casefold()


def _english_singular(word: str) -> str:
    word = _ENGLISH_PLURALS.get(word, word)
    if len(word) > 3 and word[-1] == "s" and word[-2] != "s" and word not in _ENGLISH_WHOLE:
        word = word[:-1]
    if len(word) > 3 and word[-1] == "e":
        for ending, shared in _ENGLISH_ENDINGS:
            if word.endswith(ending):
                return word.removesuffix(ending) + shared
    return word


def _spanish_singular(word: str) -> str:
    # Spelling cannot tell "red-es" from "sede-s", so a final e goes from the singular too, and then the s of "país".
    for ending in "sese":
        if len(word) > 3 and word[-1] == ending and (ending == "s" or word[-2] in "cdijlnrsuxyz"):
            word = word[:-1]
    return word[:-1] + "c" if word[-1:] == "z" else word  # luz, luces


_SINGULARS: dict[str, Callable[[str], str]] = {"en": _english_singular, "es": _spanish_singular}
KEYED_LANGUAGES = tuple(_SINGULARS)  # Those with rules for number
