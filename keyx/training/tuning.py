"""Measures a model on held-out documents, and finds the cut-off that `--top auto` uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyx.documents import Document
from keyx.evaluation import evaluate, label_forms, metric_form
from keyx.model import Model
from keyx.ranking import MAX_KEYPHRASES
from keyx.results import Keyphrase
from keyx.training.examples import Corpus

_CUTOFFS = np.arange(0.02, 0.8, 0.01)


@dataclass(frozen=True)
class Tuning:
    auto: tuple[int, float]  # As `Model.auto`
    figures: dict[str, float]


def tune(model: Model, held_out: Corpus, mean_labels: float) -> Tuning:
    evidence = zip(held_out.evidence(model.counts), held_out.batches(), strict=True)
    lists = [found for (batch, _), documents in evidence for found in model.rank(batch, documents, MAX_KEYPHRASES)]
    scores = evaluate(held_out.documents, [[keyphrase.phrase for keyphrase in found] for found in lists])
    if model.recipe.lists_all:
        auto = max(1, round(mean_labels)), 0.0
    else:
        auto = MAX_KEYPHRASES, _best_cutoff(held_out.documents, lists)
    return Tuning(auto, {name: scores[name] for name in ("F1@5", "F1@10", "F1@15")})


def _best_cutoff(documents: Sequence[Document], lists: Sequence[Sequence[Keyphrase]]) -> float:
    """The score that gives the best F1, pooled over documents, against the labels that are in the text."""
    scores, right, n_present = [], [], 0
    for document, found in zip(documents, lists, strict=True):
        labels, present = label_forms(document)
        n_present += len(present)
        scores += [keyphrase.score for keyphrase in found if keyphrase.field]
        right += [metric_form(keyphrase.phrase, document.language) in labels for keyphrase in found if keyphrase.field]
    returned = np.array(scores)[:, None] >= _CUTOFFS
    f1 = returned[np.array(right, dtype=bool)].sum(axis=0) / np.maximum(returned.sum(axis=0) + n_present, 1)
    return round(float(_CUTOFFS[f1.argmax()]), 2)
