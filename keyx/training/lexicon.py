"""Fills a lexicon from a spaCy pipeline's tags. Only the starter models need this; other models reuse theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from keyx.arrays import Array, Table
from keyx.networks import Bag
from keyx.text.cleaning import clean
from keyx.text.hyphens import rejoin
from keyx.text.lexicon import Lexicon, Tag, TagCounts, windows
from keyx.text.pipeline import Pipeline
from keyx.text.reading import tokenize
from keyx.text.tokenizer import Tokenizer
from keyx.text.tokens import Tokens
from keyx.training.networks import fit_networks, random_networks

_BUDGET_CHARS = 20_000_000
_CONTEXT = Bag(members=1, hidden=(40,), epochs=3, min_steps=500)


@dataclass(frozen=True)
class TaggedText:
    tokens: Tokens
    tags: Array  # Per token


def tag_texts(texts: Sequence[str], language: str, pipeline: str) -> TaggedText:
    """Run a pipeline, by name or folder, over an equal share of each text."""
    share, annotate = _BUDGET_CHARS // len(texts), Pipeline(pipeline, entities=False)
    tokens = tokenize([("", rejoin(clean(text[:share]))) for text in texts], Tokenizer(language))
    return TaggedText(tokens, annotate(tokens).tags)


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
