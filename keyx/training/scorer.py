"""Trains one language's scorer: corpus counts, the ensembles, and their calibration."""

from dataclasses import dataclass

import numpy as np

from keyx.arrays import Array
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.features import feature_matrix
from keyx.ensemble.scorer import EnsembleRecipe, Scorer
from keyx.training.ensemble import fit_calibration, fit_ensembles, untrained_ensembles
from keyx.training.examples import Corpus

_MAX_NEGATIVES = 1_500_000  # Rows of features in memory, at 250 bytes each
_MAX_ABSENT_SHOWN = 5


@dataclass(frozen=True)
class Census:
    counts: CorpusCounts
    n_candidates: int
    n_labels: int
    n_found: int
    absent: list[str]  # The first few labels that match no candidate


def take_census(corpus: Corpus) -> Census:
    parts, n_candidates, n_labels, n_found = [], 0, 0, 0
    absent: list[str] = []
    for candidates, labels in corpus:
        parts.append(CorpusCounts.of_batch(candidates, labels))
        n_candidates += len(candidates)
        found = labels.found(candidates)
        n_labels += len(found)
        n_found += int(found.sum())
        absent = [*absent, *(labels.phrases[row] for row in np.flatnonzero(~found))][:_MAX_ABSENT_SHOWN]
    return Census(CorpusCounts.merging(parts), n_candidates, n_labels, n_found, absent)


def fit_scorer(
    corpus: Corpus, held_out: Corpus, census: Census, recipe: EnsembleRecipe, rng: np.random.Generator
) -> Scorer:
    features, chosen = _rows(corpus, census.counts, recipe, _MAX_NEGATIVES / census.n_candidates, rng)
    ensembles = fit_ensembles(untrained_ensembles(features, recipe, rng), features, chosen, rng)
    opinions, answers = [], []
    for evidence, labels in held_out.evidence(census.counts):
        opinions.append(ensembles.opinions(feature_matrix(evidence, recipe.features)))
        answers.append(labels.matching(evidence.candidates))
    return Scorer(ensembles, fit_calibration(np.concatenate(opinions, axis=1), np.concatenate(answers)))


def _rows(
    corpus: Corpus, counts: CorpusCounts, recipe: EnsembleRecipe, negative_share: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The features of every positive and of a random share of the negatives, and which is which."""
    features, chosen = [], []
    for evidence, labels in corpus.evidence(counts):
        is_label = labels.matching(evidence.candidates)
        rows = is_label | (rng.random(len(is_label)) < negative_share)
        features.append(feature_matrix(evidence, recipe.features)[rows].astype(np.float16))
        chosen.append(is_label[rows])
    return np.concatenate(features), np.concatenate(chosen)
