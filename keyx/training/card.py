"""The model card: a bundle's README."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from keyx.bundles import Bundle
from keyx.ensemble.counts import CorpusCounts
from keyx.model import COUNTS, SUBJECTS, unpack


@dataclass(frozen=True)
class Provenance:
    corpora: Sequence[str]
    n_documents: int
    n_held_out: int
    n_labels: int
    n_found: int
    seed: int
    figures: Mapping[str, Mapping[str, float]]  # By mode
    notes: str = ""


def model_card(bundle: Bundle, provenance: Provenance) -> str:
    rows = {
        "Language": bundle.language,
        "Recipe": f"`{bundle.settings['recipe']['name']}`; its parameters are in `manifest.json`",
        "Trained on": ", ".join(provenance.corpora) or "documents passed in by a program",
        "Documents": f"{provenance.n_documents:,}",
        "Labels": f"{provenance.n_labels:,}, of which {provenance.n_found:,} match a candidate phrase",
        "Held out for calibration": f"{provenance.n_held_out:,} documents",
        "Seed": str(provenance.seed),
    }
    for mode, figures in provenance.figures.items():
        rows[f"On those documents, {mode}"] = ", ".join(f"{name} {value}" for name, value in figures.items())
    labels = "It suggests only phrases that are in the text."
    if SUBJECTS in bundle.files:
        labels = "It suggests the labels of similar training documents."
    if SUBJECTS in bundle.files or CorpusCounts.from_arrays(unpack(bundle.files[COUNTS])).records:
        labels += " It holds the labels as they were spelt, and any phrases that a partial review rejected."
    table = "\n".join(f"| {name} | {value} |" for name, value in rows.items())
    return f"""# {bundle.manifest["name"]}

A keyx model. It ranks the phrases of a title and text by how likely its training data's labellers would be to
choose them, and does best on texts like those it learnt from.

| | |
|---|---|
{table}

The bundle holds network weights, the tagger's word pieces, and counts filed under hashes of words and phrases. It
holds no sentence of the training texts, though someone who guesses a phrase can test whether it was counted.
{labels}
{provenance.notes}"""


def refit_notes(earlier: str, figures: Mapping[str, Any], mode: str) -> str:
    lists = "lists made without seeing suggestions" if figures["blind"] else "lists and finished reviews"
    return f"""
It is a refit of `{earlier}`, and {figures["partial"]:,} of its documents were only partly reviewed.
Against the {lists} of {figures["held_out"]:,} other documents, its {figures["metric"]} in `{mode}` mode is
{figures["candidate"]} and that model's is {figures["active"]} (p = {figures["p"]}, by a paired test).
"""
