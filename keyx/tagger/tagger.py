"""A trained tagger, from the scorer's evidence to the phrases that go to the fusion."""

from dataclasses import dataclass

import numpy as np

from keyx.arrays import Array
from keyx.ensemble.evidence import Evidence
from keyx.tagger.contenders import Contenders, fused_contenders, tagger_contenders
from keyx.tagger.inputs import token_features
from keyx.tagger.recipe import TaggerRecipe
from keyx.tagger.session import Session
from keyx.tagger.vocabulary import Vocabulary
from keyx.tagger.windows import Windows
from keyx.text.candidates import find_candidates


@dataclass(frozen=True)
class Tagger:
    language: str
    recipe: TaggerRecipe
    vocabulary: Vocabulary
    session: Session

    def contenders(self, evidence: Evidence, scorer_logits: Array) -> Contenders:
        outputs = self.session.read(windows_of(evidence, self.vocabulary, self.recipe))
        spans = find_candidates(evidence.tokens, evidence.candidates.tags, self.recipe.spans, self.language)
        if self.recipe.uses_scorer:
            return fused_contenders(spans, outputs, evidence, scorer_logits)
        return tagger_contenders(spans, outputs)


def windows_of(evidence: Evidence, vocabulary: Vocabulary, recipe: TaggerRecipe) -> Windows:
    tokens = evidence.tokens
    features = token_features(evidence) if recipe.uses_scorer else np.empty((len(tokens), 0))
    return Windows.of(tokens, features, vocabulary, recipe.window)
