"""One language's way from cleaned text to candidates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from keyx.errors import InvalidModel
from keyx.text.candidates import CandidateRules, Candidates, find_candidates
from keyx.text.hyphens import rejoin
from keyx.text.lexicon import Lexicon, Tag, neutral_tags
from keyx.text.pipeline import PIPELINES, Pipeline
from keyx.text.reading import tokenize
from keyx.text.tokenizer import Tokenizer


class Analyzer:
    """Parts of speech come from a live pipeline where the rules ask, else the lexicon, else the stop list alone."""

    def __init__(self, language: str, lexicon: Lexicon | None, rules: CandidateRules) -> None:
        self.language = language
        self.lexicon = lexicon
        self.rules = rules
        self.tokenizer = Tokenizer(language, rules.delimiters)
        if rules.is_live and language not in PIPELINES:
            raise InvalidModel(f"this recipe needs a spaCy pipeline, and keyx knows one for: {', '.join(PIPELINES)}")
        self._pipeline = Pipeline(PIPELINES[language], entities=True) if rules.is_live else None

    def __call__(self, fields: Sequence[tuple[str, str]]) -> Candidates:
        """The candidates of each document's cleaned title and text."""
        are_words = self.lexicon.counts.are_words if self.lexicon else None
        mended = [(rejoin(title, are_words), rejoin(text, are_words)) for title, text in fields]
        tokens = tokenize(mended, self.tokenizer)
        if self._pipeline:
            annotation = self._pipeline(tokens)
            tags = (np.arange(len(Tag))[:, None] == annotation.tags).astype(np.float32)
            return replace(find_candidates(tokens, tags, self.rules, self.language), entities=annotation.entities)
        tags = self.lexicon.tags(tokens) if self.lexicon else neutral_tags(tokens)
        return find_candidates(tokens, tags, self.rules, self.language)
