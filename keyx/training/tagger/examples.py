"""Windows of labelled text, with what the network should say about each token."""

from dataclasses import dataclass, replace

import numpy as np

from keyx.arrays import Array, ranges
from keyx.ensemble.counts import CorpusCounts
from keyx.tagger.recipe import TaggerRecipe
from keyx.tagger.spans import Label
from keyx.tagger.tagger import windows_of
from keyx.tagger.vocabulary import Vocabulary
from keyx.tagger.windows import MAX_SPAN, Windows
from keyx.text.candidates import Candidates, find_candidates
from keyx.text.labels import Labels
from keyx.training.examples import Corpus

NO_SPAN = -1  # Also for what nobody judged
_OPENING_WINDOWS = 2  # A long document gives its first windows and as many again from further on.


@dataclass(frozen=True)
class Examples:
    windows: Windows
    targets: Array  # (tokens, 1 + MAX_SPAN): its `Label`, then 1 or 0 for each span that starts there; or NO_SPAN


def tagger_examples(
    corpus: Corpus, counts: CorpusCounts, vocabulary: Vocabulary, recipe: TaggerRecipe, rng: np.random.Generator
) -> Examples:
    parts, targets, n_tokens = [], [], 0
    for evidence, labels in corpus.evidence(counts):
        tokens = evidence.tokens
        windows = windows_of(evidence, vocabulary, recipe)
        spans = find_candidates(tokens, evidence.candidates.tags, recipe.spans, corpus.analyzer.language)
        document = tokens.document[windows.start]
        place = np.arange(len(document)) - np.searchsorted(document, document)
        rows = (place < _OPENING_WINDOWS) | (
            rng.random(len(place)) < _OPENING_WINDOWS / np.bincount(document)[document]
        )
        kept = ranges(windows.start[rows], windows.lengths[rows])
        parts.append(_only(windows, rows, kept))
        targets.append(_targets(spans, labels)[kept])
        n_tokens += len(kept)
        if recipe.token_budget and n_tokens >= recipe.token_budget:
            break
    return Examples(Windows.joining(parts), np.concatenate(targets))


def _targets(spans: Candidates, labels: Labels) -> Array:
    targets = np.full((len(spans.tokens), 1 + MAX_SPAN), NO_SPAN, dtype=np.int8)
    is_label, lengths = labels.matching(spans)[spans.owner], spans.ends - spans.starts + 1
    targets[spans.starts, lengths] = np.where(labels.judged(spans)[spans.owner], is_label, NO_SPAN)
    # Tags cannot nest, so where labels overlap the outer one wins.
    starts = spans.starts[is_label]
    targets[labels.is_complete(spans.tokens.document), 0] = Label.OUTSIDE
    targets[starts, 0] = Label.BEGIN
    targets[ranges(starts + 1, lengths[is_label] - 1), 0] = Label.INSIDE
    return targets


def _only(windows: Windows, rows: Array, tokens: Array) -> Windows:
    """A compact copy of some windows, whose `tokens` are given end to end."""
    stop = np.cumsum(windows.lengths[rows])
    shift = stop - windows.stop[rows]
    n_pieces = windows.n_pieces[tokens]
    return replace(
        windows,
        pieces=windows.pieces[ranges(np.cumsum(windows.n_pieces)[tokens] - n_pieces, n_pieces)].astype(np.int32),
        n_pieces=n_pieces.astype(np.int8),
        features=windows.features[tokens].astype(np.float16),
        **{name: getattr(windows, name)[rows] + shift for name in ("start", "stop", "core_start", "core_stop")},
    )
