"""The tagger's and the scorer's view of each phrase, as features for the fusion."""

from dataclasses import dataclass

import numpy as np

from keyx.arrays import Array, greatest, rows_in, sigmoid
from keyx.ensemble.evidence import Evidence
from keyx.ranking import MAX_KEYPHRASES, Shortlist
from keyx.tagger.spans import Label, span_logits, tagged_logits
from keyx.text.candidates import Candidates

_HOPELESS = -5.5  # Log odds under which a phrase is not worth weighing
_FLOOR = -9
_ABSTRACT_WORDS = 300


@dataclass(frozen=True)
class Contenders:
    """The phrases that either model rates, with a row of features for each. The first is a guess at its log odds."""

    shortlist: Shortlist
    features: Array


def tagger_contenders(spans: Candidates, outputs: Array) -> Contenders:
    """For ranking by the tagger alone: a phrase is as good as its best occurrence."""
    best = greatest(spans.owner, span_logits(outputs, spans), len(spans), -np.inf)
    shortlist = Shortlist.of(spans, sigmoid(best), float(sigmoid(np.array(_HOPELESS))))
    return Contenders(shortlist, best[shortlist.rows, None])


def fused_contenders(spans: Candidates, outputs: Array, evidence: Evidence, scorer_logits: Array) -> Contenders:
    """`spans` holds the scorer's candidates, and others that only the tagger can put forward."""
    own = rows_in(evidence.candidates.address, spans.address)
    presentable = ~spans.is_fragment | np.append(evidence.is_presentable, False)[own]

    def summaries(by_occurrence: Array) -> list[Array]:
        values = np.maximum(by_occurrence, _FLOOR)
        best = greatest(spans.owner, values, len(spans), _FLOOR)
        return [best, np.bincount(spans.owner, values, len(spans)) / spans.count, values[spans.earliest]]

    tagger = summaries(span_logits(outputs, spans))
    # Where the scorer has no opinion, it is taken to be somewhat more doubtful than the tagger.
    scorer = np.where(own < 0, tagger[1] - 2, np.append(np.maximum(scorer_logits, _FLOOR), 0)[own])
    # The tagger sees a window at a time, so the longer the document, the less its word counts.
    length = spans.tokens.document_lengths[spans.document]
    blend = scorer + ((tagger[0] + tagger[1]) / 2 - scorer) * np.sqrt(np.minimum(_ABSTRACT_WORDS / length, 1)) / 2
    shortlist = Shortlist.of(spans, sigmoid(blend) * presentable, float(sigmoid(np.array(_HOPELESS))))
    is_key = 1 - np.exp(outputs[:, Label.OUTSIDE])
    columns = [
        blend,
        scorer,
        own < 0,
        *tagger,
        *summaries(tagged_logits(outputs, spans))[:2],
        np.sqrt(is_key[spans.members].min(axis=0).clip(0)),
        np.log(spans.count),
        np.minimum(spans.n_words, 4),
        np.log(length),
    ]
    features = [column[shortlist.rows] for column in columns] + _rivals(shortlist)
    return Contenders(shortlist, np.stack(features, axis=1, dtype=np.float32))


def _rivals(shortlist: Shortlist) -> list[Array]:
    """How a phrase stands among the others of its document. Labellers seldom choose two that overlap."""
    document, rank, n_documents = shortlist.document, shortlist.rank, shortlist.candidates.tokens.n_documents
    scores, lengths = np.zeros((2, n_documents, MAX_KEYPHRASES), dtype=np.float32)
    scores[document, rank] = np.sqrt(shortlist.scores)
    lengths[document, rank] = shortlist.candidates.n_words[shortlist.rows]
    touching, covering = (
        np.unpackbits(masks.astype("<u8").view(np.uint8), bitorder="little").reshape(-1, MAX_KEYPHRASES)
        * scores[document]
        for masks in shortlist.overlaps
    )
    excess = lengths[document] - lengths[document, rank, None]
    return [
        np.log1p(rank),
        scores[document, 0],
        np.log(np.square(scores).sum(axis=1)[document]),
        (touching * (excess > 0)).max(axis=1),
        (touching * (excess < 0)).max(axis=1),
        (covering * (excess > 0)).max(axis=1),
    ]
