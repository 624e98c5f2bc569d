"""Trains one language's scorer: corpus counts, the ensembles, and their calibration."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from keyx.arrays import Array
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.features import feature_matrix
from keyx.ensemble.records import UNJUDGED, Records
from keyx.ensemble.scorer import EnsembleRecipe, Scorer
from keyx.errors import TrainingError
from keyx.text.labels import Labels
from keyx.training.ensemble import fit_calibration, fit_ensembles, resumed_ensembles, untrained_ensembles
from keyx.training.examples import Corpus

_MAX_NEGATIVES = 1_500_000  # Rows of features in memory, at 250 bytes each
_MAX_ABSENT_SHOWN = 5


@dataclass(frozen=True)
class Census:
    counts: CorpusCounts
    n_documents: int
    n_candidates: int  # That are known to be right or wrong
    n_labels: int
    n_found: int
    absent: list[str]  # The first few labels that match no candidate

    def tell(self, report: Callable[[str], None]) -> None:
        report(f"{self.n_documents:,} documents; {self.n_found:,} of {self.n_labels:,} labels found")
        if self.absent:
            report(f"absent from the text, or no noun phrase there: {', '.join(self.absent)}")


def take_census(corpus: Corpus, background: CorpusCounts | None = None) -> Census:
    """The counts of the corpus, added to `background` if there is one. What that names is not counted again."""
    parts, n_candidates, n_labels, n_found = [background] if background else [], 0, 0, 0
    absent: list[str] = []
    for batch, (candidates, labels) in zip(corpus.batches(), corpus, strict=True):
        is_known = (background.records if background else Records.none()).hold(batch)
        new = [UNJUDGED if known else e for e, known in zip(corpus.examples(batch), is_known, strict=True)]
        counts = CorpusCounts.of_batch(
            candidates, Labels.of_examples(new, corpus.analyzer) if is_known.any() else labels
        )
        records = Records.of([example for example, known in zip(new, is_known, strict=True) if not known])
        parts.append(replace(counts, n_documents=len(records), records=records))
        n_candidates += int(labels.judged(candidates).sum())
        found = labels.found(candidates)
        n_labels += len(found)
        n_found += int(found.sum())
        absent = [*absent, *(labels.phrases[row] for row in np.flatnonzero(~found))][:_MAX_ABSENT_SHOWN]
    return Census(CorpusCounts.merging(parts), len(corpus.documents), n_candidates, n_labels, n_found, absent)


def fit_scorer(
    corpus: Corpus,
    held_out: Corpus,
    census: Census,
    recipe: EnsembleRecipe,
    rng: np.random.Generator,
    earlier: Scorer | None,
) -> Scorer:
    features, chosen = _rows(corpus, census.counts, recipe, _MAX_NEGATIVES / census.n_candidates, rng)
    if chosen.all() or not chosen.any():
        raise TrainingError("the documents to train on need both right and wrong phrases; label more of them")
    if earlier:
        start = resumed_ensembles(earlier.ensembles, features, recipe)
    else:
        start = untrained_ensembles(features, recipe, rng)
    ensembles = fit_ensembles(start, features, chosen, rng)
    opinions, answers = [], []
    for evidence, labels in held_out.evidence(census.counts):
        judged = labels.judged(evidence.candidates)
        opinions.append(ensembles.opinions(feature_matrix(evidence, recipe.features)[judged]))
        answers.append(labels.matching(evidence.candidates)[judged])
    prior = earlier.calibration if earlier else None
    return Scorer(ensembles, fit_calibration(np.concatenate(opinions, axis=1), np.concatenate(answers), prior))


def _rows(
    corpus: Corpus, counts: CorpusCounts, recipe: EnsembleRecipe, negative_share: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The features of every positive and of a random share of the negatives, and which is which."""
    features, chosen = [], []
    for evidence, labels in corpus.evidence(counts):
        is_label = labels.matching(evidence.candidates)
        rows = is_label | (labels.judged(evidence.candidates) & (rng.random(len(is_label)) < negative_share))
        features.append(feature_matrix(evidence, recipe.features)[rows].astype(np.float16))
        chosen.append(is_label[rows])
    return np.concatenate(features), np.concatenate(chosen)
