"""Fills a lexicon from a spaCy pipeline's tags. Only the starter models need this; other models reuse theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import spacy
import torch
from spacy.tokens import Token
from torch.nn.functional import cross_entropy

from keyx.arrays import Array, Table
from keyx.errors import TrainingError
from keyx.networks import Bag
from keyx.text.cleaning import clean, spelling
from keyx.text.hyphens import rejoin
from keyx.text.lexicon import Lexicon, Tag, TagCounts, windows
from keyx.text.tokenizer import Tokenizer
from keyx.text.tokens import Tokens, tokenize
from keyx.text.words import Trait
from keyx.training.networks import fit_networks, random_networks

_BUDGET_CHARS = 20_000_000
_CONTEXT = Bag(members=1, hidden=(40,), epochs=3, min_steps=500)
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
class TaggedText:
    tokens: Tokens
    tags: Array  # Per token


def tag_texts(texts: Sequence[str], language: str, pipeline: str) -> TaggedText:
    """Run a pipeline, by name or folder, over an equal share of each text."""
    try:
        nlp = spacy.load(pipeline, exclude=["parser", "ner", "lemmatizer", "senter"])
    except OSError:
        raise TrainingError(f"spaCy has no pipeline {pipeline}; run: python -m spacy download {pipeline}") from None
    share = _BUDGET_CHARS // len(texts)
    texts = [spelling(rejoin(clean(text[:share]), lambda words: [False] * len(words))) for text in texts]
    tokens = tokenize([("", text) for text in texts], Tokenizer(language))
    by_character = np.full(len(tokens.text), Tag.MARK, dtype=np.int8)
    for offset, doc in zip(tokens.field_starts[1::2], nlp.pipe(texts, batch_size=16), strict=True):
        for token in doc:
            by_character[offset + token.idx : offset + token.idx + len(token)] = _tag(token)
    # Where the pipeline cuts a word up, its last part leads: "agent-based". A possessive goes by its noun.
    tags = by_character[np.where(tokens.has(Trait.POSSESSIVE, Trait.DOTTED), tokens.start, tokens.end - 1)]
    return TaggedText(tokens, np.where(tokens.is_word, tags, Tag.MARK))


def fit_lexicon(tagged: TaggedText, rng: np.random.Generator) -> Lexicon:
    words, word = tagged.tokens.words, tagged.tokens.word
    by_word = np.zeros((len(words.key), len(Tag)))
    np.add.at(by_word, (word, tagged.tags), 1)
    is_rare = by_word.sum(axis=1) <= 10  # Unseen words behave as rare ones do.
    counts = TagCounts(
        forms=Table.summing(words.form, by_word),
        long_endings=_frequent(Table.summing(words.long_ending[is_rare], by_word[is_rare])),
        short_endings=_frequent(Table.summing(words.short_ending[is_rare], by_word[is_rare])),
    )
    inputs = windows(counts.describe(words, word, without=np.eye(len(Tag), dtype=np.float32)[tagged.tags]))
    targets = torch.from_numpy(tagged.tags.astype(np.int64))
    rows = np.flatnonzero(tagged.tokens.is_word | (rng.random(len(word)) < 0.1))
    context = fit_networks(
        random_networks(inputs.shape[1], len(Tag), _CONTEXT, rng),
        inputs,
        lambda _: rows,
        lambda logits, _, batch: cross_entropy(logits[0], targets[batch[0]]),
        _CONTEXT,
        rng,
    )
    return Lexicon(counts, context)


def _frequent(table: Table) -> Table:
    return table.where(table.counts.sum(axis=1) >= 15)


def _tag(token: Token) -> Tag:
    tag = _TAGS.get(token.pos_, Tag.MARK)
    if tag != Tag.VERB:
        return tag
    form = token.morph.get("VerbForm", [])
    if token.tag_ == "VBG" or "Ger" in form:
        return Tag.GERUND
    return Tag.PARTICIPLE if "Part" in form else tag
