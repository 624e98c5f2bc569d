"""One language's trained parts, and how they go into a bundle and come out of one."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from keyx.arrays import Array, section, sigmoid
from keyx.bundles import TAGGER, Bundle
from keyx.documents import Document
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.features import feature_matrix
from keyx.ensemble.scorer import Scorer
from keyx.fusion import Fusion
from keyx.ranking import MAX_KEYPHRASES, Shortlist, keyphrases
from keyx.recipes import Recipe
from keyx.results import Device, Keyphrase, Mode, Top
from keyx.subjects.index import SubjectIndex
from keyx.subjects.suggestions import label_keyphrases, suggest
from keyx.tagger.session import Session
from keyx.tagger.tagger import Tagger
from keyx.tagger.vocabulary import Vocabulary
from keyx.text.analyzer import Analyzer
from keyx.text.labels import Labels
from keyx.text.lexicon import Lexicon

LEXICON = "lexicon.npz"
COUNTS = "counts.npz"
SCORER = "scorer.npz"
VOCABULARY = "vocabulary.json"
FUSION = "fusion.npz"
SUBJECTS = "subjects.npz"


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    analyzer: Analyzer
    counts: CorpusCounts
    scorer: Scorer
    tagging: tuple[Tagger, Fusion] | None = None  # None in fast mode
    subjects: tuple[SubjectIndex, Fusion] | None = None
    auto: tuple[int, float] = (MAX_KEYPHRASES, 0)  # What `top="auto"` returns: the most phrases, and the lowest score

    def extract(self, documents: Sequence[Document], top: Top) -> list[list[Keyphrase]]:
        """The keyphrases of each prepared document."""
        fields = [(document.title, document.text) for document in documents]
        return self.rank(self.evidence(fields, self.counts.records.labels(documents, self.analyzer)), documents, top)

    def evidence(self, fields: Sequence[tuple[str, str]], own: Labels | None = None) -> Evidence:
        return Evidence.of(self.analyzer(fields), self.counts, own)

    def logits(self, evidence: Evidence) -> Array:
        """The scorer's log odds for each candidate."""
        return self.scorer.logits(feature_matrix(evidence, self.recipe.ensemble.features))

    def shortlist(self, evidence: Evidence) -> Shortlist:
        logits = self.logits(evidence)
        if not self.tagging:
            return Shortlist.of(evidence.candidates, sigmoid(logits) * evidence.is_presentable, self.recipe.min_score)
        tagger, fusion = self.tagging
        found = tagger.contenders(evidence, logits)
        return found.shortlist.rescored(found.shortlist.rows, fusion.scores(found.features), self.recipe.min_score)

    def rank(self, evidence: Evidence, documents: Sequence[Document], top: Top) -> list[list[Keyphrase]]:
        count, cutoff = self.auto if top == "auto" else (min(top, MAX_KEYPHRASES), 0)
        shortlist, floor = self.shortlist(evidence), self.recipe.min_score
        if not self.subjects:
            return keyphrases(shortlist, count, cutoff, overlaps=self.recipe.lists_all)
        index, fusion = self.subjects
        found = suggest(index, shortlist, evidence, documents)
        own_scores, label_scores = np.split(fusion.scores(found.features), [len(found.phrases)])
        own = keyphrases(shortlist.rescored(found.phrases, own_scores, floor), count)
        suggested = label_keyphrases(index, found, label_scores, documents, floor)
        ranked = (sorted(a + b, key=lambda keyphrase: -keyphrase.score) for a, b in zip(own, suggested, strict=True))
        return [[k for n, k in enumerate(both[:count]) if n == 0 or k.score >= cutoff] for both in ranked]

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, mode: Mode = "fast", device: Device = "auto", *, subjects: bool = True, language: str = ""
    ) -> Self:
        """A bundle with no tagger serves in fast mode whatever is asked. `language` is for the neutral bundle."""
        recipe, files, tagging, suggesting = Recipe.from_json(bundle.settings["recipe"]), bundle.files, None, None
        if mode == "full" and recipe.tagger and TAGGER in files:
            session = Session(files[TAGGER], device, recipe.tagger)
            tagger = Tagger(bundle.language, recipe.tagger, Vocabulary.from_json(files[VOCABULARY]), session)
            tagging = tagger, Fusion.from_arrays(unpack(files[FUSION]))
        mode = "full" if tagging else "fast"
        if subjects and SUBJECTS in files:
            arrays = unpack(files[SUBJECTS])
            suggesting = SubjectIndex(**section(arrays, "index")), Fusion.from_arrays(section(arrays, mode))
        return cls(
            recipe,
            Analyzer(language or bundle.language, lexicon_of(bundle), recipe.candidates),
            CorpusCounts.from_arrays(unpack(files[COUNTS])),
            Scorer.from_arrays(unpack(files[SCORER]), recipe.ensemble),
            tagging,
            suggesting,
            tuple(bundle.settings["auto"][variant(mode, subjects=bool(suggesting))]),
        )


def variant(mode: Mode, *, subjects: bool) -> str:
    """The name of one way to run a model."""
    return f"{mode}, with similar records' labels" if subjects else mode


def lexicon_of(bundle: Bundle) -> Lexicon | None:
    return Lexicon.from_arrays(unpack(bundle.files[LEXICON])) if LEXICON in bundle.files else None


def pack(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)
