"""Weighs the tagger's and the scorer's view of each phrase into one probability."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from keyx.arrays import Array, greatest, section, sections, sigmoid, within
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.scorer import Scaler
from keyx.networks import Networks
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
    own = _rows_in(evidence.candidates, spans)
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


@dataclass(frozen=True)
class Fusion:
    """Learns a correction to the first guess, so that with little to learn from it stays near a plain average."""

    scaler: Scaler
    networks: Networks

    def rank(self, contenders: Contenders, min_score: float) -> Shortlist:
        logits = self.networks(self.scaler(contenders.features))[:, :, 0]
        spans = contenders.shortlist.candidates
        scores = np.zeros(len(spans), dtype=np.float32)
        scores[contenders.shortlist.rows] = sigmoid(contenders.features[:, 0] + sum(logits) / len(logits))
        return Shortlist.of(spans, scores, min_score)

    def arrays(self) -> dict[str, Array]:
        return sections(scaler=vars(self.scaler), networks=self.networks.arrays())

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(Scaler(**section(arrays, "scaler")), Networks.from_arrays(section(arrays, "networks")))


def _rows_in(candidates: Candidates, spans: Candidates) -> Array:
    """Each span's row among the candidates, or -1."""
    known = np.append(within(candidates.document, candidates.key), np.iinfo(np.uint64).max).astype(np.uint64)
    wanted = within(spans.document, spans.key)
    rows = np.searchsorted(known, wanted)
    return np.where(known[rows] == wanted, rows, -1)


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
