"""One language's trained parts, and how they go into a bundle and come out of one."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from keyx.arrays import Array, sigmoid
from keyx.bundles import TAGGER, Bundle
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.features import feature_matrix
from keyx.ensemble.scorer import Scorer
from keyx.ranking import MAX_KEYPHRASES, Shortlist, keyphrases
from keyx.recipes import Recipe
from keyx.results import Device, Keyphrase, Mode, Top
from keyx.tagger.fusion import Fusion
from keyx.tagger.session import Session
from keyx.tagger.tagger import Tagger
from keyx.tagger.vocabulary import Vocabulary
from keyx.text.analyzer import Analyzer
from keyx.text.lexicon import Lexicon

LEXICON = "lexicon.npz"
COUNTS = "counts.npz"
SCORER = "scorer.npz"
VOCABULARY = "vocabulary.json"
FUSION = "fusion.npz"


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    analyzer: Analyzer
    counts: CorpusCounts
    scorer: Scorer
    tagging: tuple[Tagger, Fusion] | None = None  # None in fast mode
    cutoff: float = 0  # The lowest score that `top="auto"` returns

    def extract(self, fields: Sequence[tuple[str, str]], top: Top) -> list[list[Keyphrase]]:
        """The keyphrases of each cleaned title and text."""
        shortlist = self.shortlist(self.evidence(fields))
        return keyphrases(shortlist, MAX_KEYPHRASES, self.cutoff) if top == "auto" else keyphrases(shortlist, top)

    def evidence(self, fields: Sequence[tuple[str, str]]) -> Evidence:
        candidates = self.analyzer(fields)
        return Evidence(candidates, self.counts.find(candidates), self.counts.n_documents)

    def logits(self, evidence: Evidence) -> Array:
        """The scorer's log odds for each candidate."""
        return self.scorer.logits(feature_matrix(evidence, self.recipe.ensemble.features))

    def shortlist(self, evidence: Evidence) -> Shortlist:
        logits = self.logits(evidence)
        if self.tagging:
            tagger, fusion = self.tagging
            return fusion.rank(tagger.contenders(evidence, logits), self.recipe.min_score)
        return Shortlist.of(evidence.candidates, sigmoid(logits) * evidence.is_presentable, self.recipe.min_score)

    @classmethod
    def from_bundle(cls, bundle: Bundle, mode: Mode = "fast", device: Device = "auto") -> Self:
        """A bundle with no tagger serves in fast mode whatever is asked."""
        recipe, files, tagging = Recipe.from_json(bundle.settings["recipe"]), bundle.files, None
        if mode == "full" and TAGGER in files:
            session = Session(files[TAGGER], device, recipe.tagger)
            tagger = Tagger(bundle.language, recipe.tagger, Vocabulary.from_json(files[VOCABULARY]), session)
            tagging = tagger, Fusion.from_arrays(unpack(files[FUSION]))
        return cls(
            recipe,
            Analyzer(bundle.language, lexicon_of(bundle), recipe.candidates),
            CorpusCounts.from_arrays(unpack(files[COUNTS])),
            Scorer.from_arrays(unpack(files[SCORER]), recipe.ensemble),
            tagging,
            bundle.settings["cutoffs"]["full" if tagging else "fast"],
        )


def lexicon_of(bundle: Bundle) -> Lexicon:
    return Lexicon.from_arrays(unpack(bundle.files[LEXICON]))


def pack(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)
