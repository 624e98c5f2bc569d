"""A batch of documents as one run of tokens, in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keyx.arrays import Array, greatest, group_ids, run_starts, scramble, within
from keyx.text.tokenizer import Pieces, Tokenizer
from keyx.text.words import Trait, Words

# Two full stops stand between fields, so that a token's neighbours never belong to another document.
_SEPARATOR = "\n\n. .\n\n"
_MIN_REPEATED_WORDS = 3


@dataclass(frozen=True)
class Tokens:
    """Columns with a row per token. Repeated sentences and those in another language have been left out."""

    text: str  # All the cleaned fields
    field_starts: Array  # Offsets into `text`: each document's title, then its text
    words: Words
    word: Array  # Rows of `words`
    start: Array
    end: Array
    field: Array  # Rows of `field_starts`
    sentence: Array

    def __len__(self) -> int:
        return len(self.word)

    def has(self, *traits: Trait) -> Array:
        found: Array = self.words.has(*traits)[self.word]
        return found

    @property
    def n_documents(self) -> int:
        return len(self.field_starts) // 2

    @cached_property
    def document(self) -> Array:
        return self.field >> 1

    @cached_property
    def document_spans(self) -> tuple[Array, Array]:
        """Each document's first token and the one after its last, without the full stops between documents."""
        bounds = np.searchsorted(self.document, np.arange(self.n_documents + 1))
        return np.maximum(bounds[:-1], 2), bounds[1:] - 2

    @cached_property
    def in_title(self) -> Array:
        return np.asarray(self.field & 1 == 0)

    @cached_property
    def is_word(self) -> Array:
        return ~self.has(Trait.MARK)

    @cached_property
    def position(self) -> Array:
        """How many of its document's words come before the token."""
        return _count_before(self.is_word, self.document)

    @cached_property
    def position_in_sentence(self) -> Array:
        return _count_before(self.is_word, self.sentence)

    @cached_property
    def document_lengths(self) -> Array:
        return np.bincount(self.document[self.is_word], minlength=self.n_documents)

    @cached_property
    def stem_group(self) -> Array:
        """A number that a document's tokens share when they have the same stem."""
        return group_ids(within(self.document, self.words.stem[self.word]))

    @cached_property
    def stem_examples(self) -> Array:
        """One token of each `stem_group`."""
        examples = np.empty(self.stem_group.max() + 1, dtype=np.int64)
        examples[self.stem_group] = np.arange(len(self))
        return examples

    @cached_property
    def depth(self) -> Array:
        """`position`, counted afresh from an "Abstract" heading: a cover page does not push the abstract down."""
        headings = np.flatnonzero(self.has(Trait.ABSTRACT_HEADING) & ~self.in_title)
        # A heading is alone in its sentence, or opens it before a mark or a capital.
        stands_out = self.words.has(Trait.MARK, Trait.CAPITAL)[self.word[headings + 1]]
        headings = headings[stands_out & (self.position_in_sentence[headings] == 0)]
        headings = headings[run_starts(self.document[headings])]
        title_lengths = np.bincount(self.document[self.is_word & self.in_title], minlength=self.n_documents)
        heading = greatest(self.document[headings], self.position[headings], self.n_documents)
        front_matter = np.maximum(heading - title_lengths, 0)
        return np.asarray(self.position - (self.position >= heading[self.document]) * front_matter[self.document])


def tokenize(fields: Sequence[tuple[str, str]], tokenizer: Tokenizer) -> Tokens:
    """Tokenise each document's cleaned title and text."""
    flat = [field for pair in fields for field in pair]
    text = _SEPARATOR.join(["", *flat, ""])
    lengths = np.array([len(field) for field in flat])
    field_starts = np.cumsum(lengths + len(_SEPARATOR)) - lengths
    pieces = tokenizer(text)
    field = np.maximum(np.searchsorted(field_starts, pieces.start, side="right") - 1, 0)
    sentence = np.cumsum(_sentence_starts(pieces)) - 1
    whole = Tokens(text, field_starts, pieces.words, pieces.word, pieces.start, pieces.end, field, sentence)
    keep = ~(_repeated_sentences(whole) | _foreign_sentences(whole))[sentence]
    columns = (column[keep] for column in (pieces.word, pieces.start, pieces.end, field, sentence))
    return Tokens(text, field_starts, pieces.words, *columns)


def _sentence_starts(pieces: Pieces) -> Array:
    words, before, word = pieces.words, pieces.word[:-1], pieces.word[1:]
    line_breaks = pieces.line_breaks[1:]
    # A capital on a new line may follow a heading, unless the line before stopped at a word like "of".
    may_end = words.has(Trait.DOTTED)[before] | ((line_breaks == 1) & ~words.has(Trait.STOP_WORD, Trait.COMMA)[before])
    starts = words.has(Trait.FULL_STOP)[before] | (line_breaks > 1) | (may_end & words.has(Trait.CAPITAL)[word])
    return np.concatenate([[True], starts])


def _repeated_sentences(tokens: Tokens) -> Array:
    """A sentence that comes again, page numbers aside, is a running head or boilerplate. It counts once."""
    starts = np.flatnonzero(run_starts(tokens.sentence))
    is_prose = ~tokens.has(Trait.MARK, Trait.NUMBER)
    places = _count_before(is_prose, tokens.sentence).astype(np.uint64)
    hashes = np.add.reduceat(scramble(tokens.words.key[tokens.word] + (places << np.uint64(40))) * is_prose, starts)
    groups = group_ids(within(tokens.document[starts], hashes))
    rank = np.arange(len(starts), 0, -1)
    is_repeat = greatest(groups, rank, len(starts))[groups] != rank
    return np.asarray(is_repeat & (np.bincount(tokens.sentence, is_prose) >= _MIN_REPEATED_WORDS))


def _foreign_sentences(tokens: Tokens) -> Array:
    own = np.bincount(tokens.sentence, tokens.has(Trait.OWN_LANGUAGE))
    other = np.bincount(tokens.sentence, tokens.has(Trait.OTHER_LANGUAGE))
    return np.asarray((other >= 2) & (other > 3 * own))


def _count_before(counted: Array, groups: Array) -> Array:
    """For each item, how many counted ones precede it in its run of equal `groups`."""
    before = np.cumsum(counted) - counted
    return np.asarray(before - np.maximum.accumulate(before * run_starts(groups)))
