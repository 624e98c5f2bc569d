"""One language's way from cleaned text to candidates."""

from collections.abc import Sequence

from keyx.text.candidates import CandidateRules, Candidates, find_candidates
from keyx.text.hyphens import rejoin
from keyx.text.lexicon import Lexicon
from keyx.text.tokenizer import Tokenizer
from keyx.text.tokens import tokenize


class Analyzer:
    def __init__(self, language: str, lexicon: Lexicon, rules: CandidateRules) -> None:
        self.language = language
        self.lexicon = lexicon
        self.rules = rules
        self.tokenizer = Tokenizer(language)

    def __call__(self, fields: Sequence[tuple[str, str]]) -> Candidates:
        """The candidates of each document's cleaned title and text."""
        are_words = self.lexicon.counts.are_words
        mended = [(rejoin(title, are_words), rejoin(text, are_words)) for title, text in fields]
        tokens = tokenize(mended, self.tokenizer)
        return find_candidates(tokens, self.lexicon.tags(tokens), self.rules, self.language)
