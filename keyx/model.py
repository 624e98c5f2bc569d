"""One language's trained parts, and how they go into a bundle and come out of one."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from keyx.arrays import Array, sigmoid
from keyx.bundles import Bundle
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.features import feature_matrix
from keyx.ensemble.scorer import Scorer
from keyx.ranking import MAX_KEYPHRASES, Shortlist, keyphrases
from keyx.recipes import Recipe
from keyx.results import Keyphrase, Top
from keyx.text.analyzer import Analyzer
from keyx.text.lexicon import Lexicon

LEXICON = "lexicon.npz"


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    analyzer: Analyzer
    counts: CorpusCounts
    scorer: Scorer
    cutoff: float  # The lowest score that `top="auto"` returns

    def extract(self, fields: Sequence[tuple[str, str]], top: Top) -> list[list[Keyphrase]]:
        """The keyphrases of each cleaned title and text."""
        candidates = self.analyzer(fields)
        shortlist = self.shortlist(Evidence(candidates, self.counts.find(candidates), self.counts.n_documents))
        return keyphrases(shortlist, MAX_KEYPHRASES, self.cutoff) if top == "auto" else keyphrases(shortlist, top)

    def shortlist(self, evidence: Evidence) -> Shortlist:
        scores = sigmoid(self.scorer.logits(feature_matrix(evidence, self.recipe.ensemble.features)))
        return Shortlist.of(evidence.candidates, scores * evidence.is_presentable, self.recipe.min_score)

    def bundle(self, label: str) -> Bundle:
        files = {
            LEXICON: pack(self.analyzer.lexicon.arrays()),
            "counts.npz": pack(self.counts.arrays()),
            "scorer.npz": pack(self.scorer.arrays()),
        }
        return Bundle(self.analyzer.language, label, {"recipe": asdict(self.recipe), "cutoff": self.cutoff}, files)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        recipe = Recipe.from_json(bundle.settings["recipe"])
        return cls(
            recipe,
            Analyzer(bundle.language, Lexicon.from_arrays(unpack(bundle.files[LEXICON])), recipe.candidates),
            CorpusCounts.from_arrays(unpack(bundle.files["counts.npz"])),
            Scorer.from_arrays(unpack(bundle.files["scorer.npz"]), recipe.ensemble),
            bundle.settings["cutoff"],
        )


def pack(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)
