"""A batch of documents as one run of tokens, in sentences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keyx.arrays import Array, count_before, greatest, group_ids, run_starts, within
from keyx.text.words import Trait, Words


@dataclass(frozen=True)
class Tokens:
    """Columns with a row per token. Two full stops stand before and after each field."""

    text: str  # All the cleaned fields
    field_starts: Array  # Offsets into `text`: each document's title, then its text
    words: Words
    word: Array  # Rows of `words`
    start: Array
    end: Array
    field: Array  # Rows of `field_starts`
    sentence: Array
    in_references: Array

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
        return count_before(self.is_word, self.document)

    @cached_property
    def position_in_sentence(self) -> Array:
        return count_before(self.is_word, self.sentence)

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
