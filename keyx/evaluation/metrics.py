"""F1 at fixed cut-offs and over everything returned."""

from collections.abc import Sequence
from typing import NamedTuple

from keyx.documents import Document
from keyx.evaluation.forms import metric_form

CUTOFFS = (5, 10, 15)


class Marked(NamedTuple):
    """One document's distinct predictions, best first, each marked right or wrong."""

    right: list[bool]
    n_labels: int

    def f1(self, k: int) -> float:
        return 2 * sum(self.right[:k]) / (k + self.n_labels)


def label_forms(document: Document) -> tuple[set[str], set[str]]:
    """The metric's forms of a document's labels: all of them, and those that occur in its title or text."""
    labels = _forms(document)
    body = f" {metric_form(f'{document.title} {document.text}', document.language)} "
    return labels, {label for label in labels if f" {label} " in body}


def mark(document: Document, phrases: Sequence[str]) -> Marked:
    """Ranked phrases against all of a document's labels."""
    labels, ranked = _forms(document), dict.fromkeys(metric_form(phrase, document.language) for phrase in phrases)
    return Marked([form in labels for form in ranked], len(labels))


def _forms(document: Document) -> set[str]:
    return {form for label in document.keyphrases or () if (form := metric_form(label, document.language))}


def evaluate(documents: Sequence[Document], predicted: Sequence[Sequence[str]]) -> dict[str, float]:
    """Percentages to one decimal, for each document's ranked phrases in `predicted`.

    F1@k is the mean over documents, and charges for k phrases even where fewer were returned. F1@M pools all that
    was returned. The "present" figures count only labels that occur in the title or text. A document with no label
    to count is left out, and a figure with no document is 0.
    """
    against_all, against_present = [], []
    for document, phrases in zip(documents, predicted, strict=True):
        language = document.language
        ranked = dict.fromkeys(metric_form(phrase, language) for phrase in phrases)
        labels, present = label_forms(document)
        if labels:
            against_all.append(Marked([form in labels for form in ranked], len(labels)))
        if present:
            against_present.append(Marked([form in present for form in ranked], len(present)))
    return _figures(against_all, "") | _figures(against_present, "present ")


def _figures(marked: list[Marked], prefix: str) -> dict[str, float]:
    figures = {}
    for k in CUTOFFS:
        each = [one.f1(k) for one in marked]
        figures[f"{prefix}F1@{k}"] = _percent(sum(each), len(each))
    n_right = sum(sum(right) for right, _ in marked)
    figures[f"{prefix}F1@M"] = _percent(2 * n_right, sum(len(right) + n_labels for right, n_labels in marked))
    return figures


def _percent(part: float, whole: int) -> float:
    return round(100 * (part / whole), 1) if whole else 0.0
