"""Parts of speech and named entities from a trained spaCy pipeline, run live."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock

import numpy as np
import spacy
from spacy.tokens import Token

from keyx.arrays import Array
from keyx.errors import InvalidModel
from keyx.text.characters import FILLER
from keyx.text.lexicon import Tag
from keyx.text.tokens import Tokens
from keyx.text.words import Trait

PIPELINES = {"en": "en_core_web_sm", "es": "es_core_news_md"}

# A pipeline's memory grows with its input, so it gets a long text in parts.
_PART = re.compile(r"(?s).{1,20000}(?:\Z|\n|\. )|.{1,20000}")
_WORD = re.compile(r"\S{1,100}")
_TAGS = {
    "NOUN": Tag.NOUN,
    "PROPN": Tag.NAME,
    "X": Tag.NAME,
    "ADJ": Tag.ADJECTIVE,
    "VERB": Tag.VERB,
    "AUX": Tag.AUXILIARY,
    "ADV": Tag.ADVERB,
    "INTJ": Tag.ADVERB,
    "ADP": Tag.PREPOSITION,
    "DET": Tag.DETERMINER,
    "CCONJ": Tag.CONJUNCTION,
    "SCONJ": Tag.SUBORDINATOR,
    "PRON": Tag.PRONOUN,
    "PART": Tag.PARTICLE,
    "NUM": Tag.NUMBER,
}


@dataclass(frozen=True)
class Annotation:
    tags: Array  # Per token: its `Tag`
    entities: Array  # Per token: a number that the tokens of one entity share, or 0


class Pipeline:
    def __init__(self, name: str, *, entities: bool) -> None:
        """`name` is an installed pipeline's, or a folder."""
        self._lock = Lock()
        try:
            self._nlp = spacy.load(name, exclude=["parser", "lemmatizer", "senter", *([] if entities else ["ner"])])
        except OSError:
            raise InvalidModel(f"spaCy has no pipeline {name}; run: python -m spacy download {name}") from None

    def __call__(self, tokens: Tokens) -> Annotation:
        tags = np.full(len(tokens.text), Tag.MARK, dtype=np.int8)
        entities = np.zeros(len(tokens.text), dtype=np.int32)
        with self._lock, self._nlp.memory_zone():  # Or its vocabulary would grow without bound.
            for text, places in _readable_parts(tokens):
                doc = self._nlp(text)  # One at a time, so that no tag depends on its batch.
                for token in doc:
                    tags[places[token.idx : token.idx + len(token)]] = _tag(token)
                for entity in doc.ents:
                    entities[places[entity.start_char : entity.end_char]] = places[entity.start_char]
        # Where the pipeline cuts a word up, its last part leads: "agent-based". A possessive goes by its noun.
        leading = np.where(tokens.has(Trait.POSSESSIVE, Trait.DOTTED), tokens.start, tokens.end - 1)
        is_seen = np.frombuffer(tokens.text.encode("utf-32-le"), dtype=np.uint32) != ord(FILLER)
        leading = np.flatnonzero(is_seen)[np.cumsum(is_seen)[leading] - 1]
        return Annotation(np.where(tokens.is_word, tags[leading], Tag.MARK), entities[leading])


def _readable_parts(tokens: Tokens) -> Iterator[tuple[str, Array]]:
    """Each field as running text, with the place in `tokens.text` of each of its characters."""
    for start, stop in zip(tokens.field_starts, [*tokens.field_starts[1:], len(tokens.text)], strict=True):
        for part in _PART.finditer(tokens.text, start, stop):
            words = [word.span() for word in _WORD.finditer(tokens.text, *part.span())]
            places = [n for first, end in words for n in range(first, end + 1) if n == end or tokens.text[n] != FILLER]
            text = "".join(f"{tokens.text[first:end]} " for first, end in words).replace(FILLER, "")
            yield text, np.array(places, dtype=np.int64)


def _tag(token: Token) -> Tag:
    tag = _TAGS.get(token.pos_, Tag.MARK)
    if tag != Tag.VERB:
        return tag
    form = token.morph.get("VerbForm", [])
    if token.tag_ == "VBG" or "Ger" in form:
        return Tag.GERUND
    return Tag.PARTICIPLE if "Part" in form else tag
