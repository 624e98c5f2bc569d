"""spaCy's tokenizer, with rules for terms, behind a bounded cache of whitespace-separated chunks."""

import re
from array import array
from dataclasses import dataclass
from threading import Lock

import numpy as np
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.util import get_lang_class
from spacy.vocab import Vocab

from keyx.arrays import Array, ranges
from keyx.text.cleaning import INVISIBLE, LOST, spelling
from keyx.text.words import Word, WordDescriber, Words

MAX_CACHED_CHARS = 2_000_000

# spaCy's own rules cut "C#", "5G" and "cost-effective" apart, and leave "alimentaria»--dicen" whole.
_LETTER = rf"[\w\u0300-\u036f{LOST}{INVISIBLE}]"
_INSIDE_A_TERM = "|".join(
    [
        rf"(?<={_LETTER})[-‐‑'’&](?={_LETTER})",  # IL-6, O'Brien, R&D
        r"(?<=[^\W\d])–(?=[^\W\d])",  # Mann–Whitney
        r"(?<=\d)[.,](?=\d)",  # 802.11
        r"(?<=[A-Z])/(?=[A-Z])",  # TCP/IP
        r"(?<=\w)\+(?!\w)|(?<=\w\+)\+",  # CD4+, C++
        r"(?<=\b[A-Z])#",  # C#
        r"(?<=[^\W\d_])(?<![^.(]\w)\.(?!\w\w)",  # E. coli, U.S.
        r"\.(?=NET\b|js\b)",
        r"\\(?=[a-zA-Z])",  # A TeX command stays whole, and is then no word.
    ]
)
_MARK = rf"(?:_|(?!{_LETTER}|{_INSIDE_A_TERM}).)"
_ADDRESS = re.compile(r"(?:\w+://|www\.|[\w.+-]+@)\S+")
# spaCy takes time quadratic in a chunk's length, so a long one is fed to it in slices.
_SLICE = re.compile(r".{1,100}(?:$|(?<=[,;]))|.{1,100}")
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


@dataclass(frozen=True)
class Pieces:
    """A string's tokens, as columns."""

    words: Words
    word: Array  # Rows of `words`
    start: Array
    end: Array
    line_breaks: Array  # How many come before the token


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._language = language
        self._describe = WordDescriber(language)
        self._lock = Lock()
        self._forget()

    def __call__(self, text: str) -> Pieces:
        """Tokenise a cleaned text that starts with whitespace."""
        codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        is_space = _IS_SPACE.take(codes, mode="clip")
        chunk_starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
        chunks = text.split()
        with self._lock:
            try:
                self._learn(set(chunks).difference(self._chunks))
                sizes, pieces, words, word = self._recall(chunks)
            except BaseException:  # A time limit can strike anywhere, and a half-written cache would outlive it.
                self._forget()
                raise
            if self._n_chars > MAX_CACHED_CHARS:
                self._forget()
        offsets = np.repeat(chunk_starts, sizes)
        start = offsets + pieces[:, 1]
        line_breaks = np.bincount(np.searchsorted(start, np.flatnonzero(codes == 10)), minlength=len(start) + 1)
        return Pieces(words, word, start, offsets + pieces[:, 2], line_breaks[:-1])

    def _forget(self) -> None:
        """Start afresh. spaCy's vocabulary never shrinks, so it goes too."""
        self._spacy = _spacy_tokenizer(self._language)
        self._chunks: dict[str, int] = {}
        self._chunk_bounds = array("i", [0])  # Rows of _pieces
        self._pieces = array("i")  # word, start, end
        self._word_ids: dict[str, int] = {}
        self._spellings: list[str] = []
        self._words = array("Q")  # The fields of Word
        self._n_chars = 0

    def _recall(self, chunks: list[str]) -> tuple[Array, Array, Words, Array]:
        ids = np.fromiter(map(self._chunks.__getitem__, chunks), dtype=np.int64, count=len(chunks))
        bounds = np.frombuffer(self._chunk_bounds, dtype=np.int32)
        sizes = bounds[ids + 1] - bounds[ids]
        pieces = np.frombuffer(self._pieces, dtype=np.int32).reshape(-1, 3).take(ranges(bounds[ids], sizes), axis=0)
        used, word = np.unique(pieces[:, 0], return_inverse=True)
        columns = np.frombuffer(self._words, dtype=np.uint64).reshape(-1, len(Word._fields))[used].T.copy()
        return sizes, pieces, Words(list(map(self._spellings.__getitem__, used.tolist())), *columns), word

    def _learn(self, chunks: set[str]) -> None:
        mixed = []
        for chunk in chunks:
            if chunk.isalpha():  # No rule cuts a run of letters.
                self._remember(chunk, [(0, len(chunk))])
            else:
                mixed.append(chunk)
        doc = self._spacy(" ".join(" ".join(_SLICE.findall(chunk)) if len(chunk) > 100 else chunk for chunk in mixed))
        lengths = iter(doc.to_array("LENGTH").tolist())
        for chunk in mixed:
            spans, position = [], 0
            while position < len(chunk):
                spans.append((position, position := position + next(lengths)))
            self._remember(chunk, spans)

    def _remember(self, chunk: str, spans: list[tuple[int, int]]) -> None:
        for start, end in spans:
            word = chunk[start:end]
            if not word.isascii():
                start, word = end - len(word.lstrip(INVISIBLE)), spelling(word)
            if word:
                self._pieces.extend((self._word_id(word), start, end))
        self._chunks[chunk] = len(self._chunks)
        self._chunk_bounds.append(len(self._pieces) // 3)
        self._n_chars += len(chunk)

    def _word_id(self, word: str) -> int:
        if word not in self._word_ids:
            self._word_ids[word] = len(self._spellings)
            self._spellings.append(word)
            self._words.extend(self._describe(word))
        return self._word_ids[word]


def _spacy_tokenizer(language: str) -> SpacyTokenizer:
    exceptions = get_lang_class(language).Defaults.tokenizer_exceptions
    return SpacyTokenizer(
        Vocab(),
        rules={word: tokens for word, tokens in exceptions.items() if len(tokens) == 1 and _is_abbreviation(word)},
        prefix_search=re.compile(_MARK).match,
        suffix_search=re.compile(_MARK + "$").search,
        infix_finditer=re.compile(_MARK).finditer,
        url_match=_ADDRESS.match,
    )


def _is_abbreviation(word: str) -> bool:
    return word.endswith(".") and word.replace(".", "").isalpha()
