"""spaCy's tokenizer, with rules for terms, behind a bounded cache of whitespace-separated chunks."""

import re
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count, islice, pairwise
from threading import Lock

import numpy as np
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.util import get_lang_class
from spacy.vocab import Vocab

from keyx.arrays import Array, ranges
from keyx.text.characters import COMBINING, INVISIBLE, LOST, spelling
from keyx.text.words import ADDRESS, N_COLUMNS, WordDescriber, Words

MAX_CACHED_CHARS = 2_000_000

# spaCy's own rules cut "C#", "5G" and "cost-effective" apart, and leave "alimentaria»--dicen" whole.
_LETTER = rf"[\w{COMBINING}{LOST}{INVISIBLE}]"
_INSIDE_A_TERM = "|".join(
    [
        rf"(?<={_LETTER})[-‐‑'’&](?={_LETTER})",  # IL-6, O'Brien, R&D
        r"(?<=[^\W\d])–(?=[^\W\d])",  # Mann–Whitney
        r"(?<=[lL])·(?=[lL])",  # Catalan's intel·ligència
        r"(?<=\d)[.,](?=\d)",  # 802.11
        r"(?<=[A-Z])/(?=[A-Z])",  # TCP/IP
        r"(?<=\w)\+(?!\w)|(?<=\w\+)\+",  # CD4+, C++
        r"(?<=\b[A-Z])#",  # C#
        r"(?<=[^\W\d_])(?<![^.(]\w)\.(?!\w\w)",  # E. coli, U.S.
        r"\.(?=NET\b|js\b)",
        r"\\(?=[a-zA-Z])",  # A TeX command stays whole, and is then no word.
    ]
)
_MARK = re.compile(rf"(?:_|(?!{_LETTER}|{_INSIDE_A_TERM}).)")
_AROUND_MARKS = re.compile(rf"((?=[^\w ]){_MARK.pattern})")
# Most new chunks are a plain word with at most a mark after it, and spaCy need not be asked about those.
_PLAIN = re.compile(r"([^\W_]{2,}(?:-[^\W_]+)*)[.,;:)]?")
# Nor about one that can hold no abbreviation and no address: it would only cut that at each mark.
_UNDOTTED = re.compile(r"(?!.*://)[^._@]{1,100}(?:(?<=[)\]\"”])\.)?")
# spaCy takes time quadratic in a chunk's length, so a long one is fed to it in slices.
_SLICE = re.compile(r".{1,100}(?:$|(?<=[,;]))|.{1,100}")
_ELIDING = frozenset(["ca", "fr", "it"])  # An apostrophe parts two words: "l'eau".
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


@dataclass(frozen=True)
class Pieces:
    """A string's tokens, as columns."""

    words: Words
    word: Array  # Rows of `words`
    start: Array
    end: Array
    line_breaks: Array  # How many come before the token


@dataclass(frozen=True)
class Delimiters:
    """Where to cut, in place of keyx's own rules. Whitespace always cuts, and ". " is a dot with a space after it."""

    sentence: tuple[str, ...]
    word: tuple[str, ...]

    @property
    def pattern(self) -> re.Pattern[str]:
        marks = sorted(filter(str.strip, self.sentence + self.word), key=len, reverse=True)
        return re.compile("|".join(re.escape(mark.strip()) + "$" * mark[-1].isspace() for mark in marks) or "(?!)")


class Tokenizer:
    def __init__(self, language: str, delimiters: Delimiters | None = None) -> None:
        self.delimiters = delimiters
        self._elides = language in _ELIDING
        self._abbreviations = _abbreviations(language)
        self._describe = WordDescriber(language)
        self._lock = Lock()
        self._forget()

    def __call__(self, text: str) -> Pieces:
        """Tokenise a cleaned text that starts with whitespace."""
        if self._elides:
            text = text.replace("'", " ").replace("’", " ")
        codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        is_space = _IS_SPACE.take(codes, mode="clip")
        chunk_starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
        chunks = text.split()
        with self._lock:
            try:
                ids = np.fromiter(map(self._chunk_ids.__getitem__, chunks), dtype=np.int64, count=len(chunks))
                self._learn(_newest(self._chunk_ids, len(self._chunk_bounds) - 1))
                sizes, pieces, words, word = self._recall(ids)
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
        self._spacy = (
            _delimiting_tokenizer(self.delimiters) if self.delimiters else _spacy_tokenizer(self._abbreviations)
        )
        self._chunk_ids: dict[str, int] = defaultdict(count().__next__)
        self._chunk_bounds = array("q", [0])  # Rows of _pieces
        self._pieces = array("i")  # word, start, end
        self._word_ids: dict[str, int] = defaultdict(count().__next__)
        self._spellings: list[str] = []
        self._words = array("Q")  # The columns of Words
        self._n_chars = 0

    def _recall(self, ids: Array) -> tuple[Array, Array, Words, Array]:
        bounds = np.frombuffer(self._chunk_bounds, dtype=np.int64)
        sizes = bounds[ids + 1] - bounds[ids]
        pieces = np.frombuffer(self._pieces, dtype=np.int32).reshape(-1, 3).take(ranges(bounds[ids], sizes), axis=0)
        is_used = np.zeros(len(self._spellings), dtype=bool)
        is_used[pieces[:, 0]] = True
        used, rows = np.flatnonzero(is_used), np.empty(len(is_used), dtype=np.int64)
        rows[used] = np.arange(len(used))
        columns = np.frombuffer(self._words, dtype=np.uint64).reshape(-1, N_COLUMNS).take(used, axis=0).T.copy()
        return sizes, pieces, Words(list(map(self._spellings.__getitem__, used.tolist())), *columns), rows[pieces[:, 0]]

    def _learn(self, chunks: list[str]) -> None:
        if not chunks:
            return
        joined = "".join(chunks)
        chunk_starts = np.cumsum([0, *map(len, chunks)])
        cuts = self._cuts(chunks, chunk_starts)
        starts, ends = cuts[:-1].copy(), cuts[1:]
        words = [joined[start:end] for start, end in pairwise(cuts.tolist())]
        for number, word in enumerate(words):
            if not word.isascii():
                starts[number] += len(word) - len(word.lstrip(INVISIBLE))
                words[number] = spelling(word)
        is_seen = starts < ends
        starts, ends = starts[is_seen], ends[is_seen]
        word_ids = np.fromiter(map(self._word_ids.__getitem__, filter(None, words)), dtype=np.int64)
        origins = chunk_starts[np.searchsorted(chunk_starts, starts, side="right") - 1]
        self._chunk_bounds.frombytes((self._chunk_bounds[-1] + np.searchsorted(starts, chunk_starts[1:])).tobytes())
        self._pieces.frombytes(np.stack([word_ids, starts - origins, ends - origins], axis=1, dtype=np.int32).tobytes())
        spellings = _newest(self._word_ids, len(self._spellings))
        self._spellings += spellings
        self._words.frombytes(self._describe(spellings).tobytes())
        self._n_chars += len(joined)

    def _cuts(self, chunks: list[str], chunk_starts: Array) -> Array:
        """Where tokens start and end, in the chunks laid end to end."""
        plain = np.array([word.end(1) if word else 0 for word in map(_PLAIN.fullmatch, chunks)])
        plain[np.fromiter(map(self._abbreviations.__contains__, chunks), dtype=bool)] = 0
        plain *= not self.delimiters
        is_cut = np.zeros(chunk_starts[-1] + 1, dtype=bool)
        is_cut[chunk_starts] = is_cut[chunk_starts[:-1] + plain] = True
        rows = np.flatnonzero(plain == 0)
        is_undotted = np.array([not self.delimiters and bool(_UNDOTTED.fullmatch(chunks[row])) for row in rows], bool)
        for chosen, token_lengths in ((rows[is_undotted], _marked_lengths), (rows[~is_undotted], self._spacy_lengths)):
            lengths = token_lengths([chunks[row] for row in chosen.tolist()])
            characters = ranges(chunk_starts[chosen], np.diff(chunk_starts)[chosen])
            is_cut[characters[np.cumsum(lengths) - lengths]] = True
        return np.flatnonzero(is_cut)

    def _spacy_lengths(self, chunks: list[str]) -> Array:
        doc = self._spacy(
            " ".join([" ".join(_SLICE.findall(chunk)) if len(chunk) > 100 else chunk for chunk in chunks])
        )
        return np.asarray(doc.to_array("LENGTH"), dtype=np.int64)


def _marked_lengths(chunks: list[str]) -> Array:
    pieces = " ".join(_AROUND_MARKS.split(" ".join(chunks))).split()
    return np.fromiter(map(len, pieces), dtype=np.int64, count=len(pieces))


def _newest(ids: dict[str, int], n_known: int) -> list[str]:
    return list(islice(reversed(ids), len(ids) - n_known))[::-1]


def _spacy_tokenizer(abbreviations: set[str]) -> SpacyTokenizer:
    return SpacyTokenizer(
        Vocab(),
        rules={word: [{"ORTH": word}] for word in abbreviations},
        prefix_search=_MARK.match,
        suffix_search=lambda piece: _MARK.match(piece, len(piece) - 1),
        infix_finditer=_MARK.finditer,
        url_match=ADDRESS.search,
    )


def _delimiting_tokenizer(delimiters: Delimiters) -> SpacyTokenizer:
    return SpacyTokenizer(Vocab(), prefix_search=delimiters.pattern.match, infix_finditer=delimiters.pattern.finditer)


def _abbreviations(language: str) -> set[str]:
    exceptions = get_lang_class(language).Defaults.tokenizer_exceptions
    return {word for word in exceptions if word.endswith(".") and word.replace(".", "").isalpha()}
