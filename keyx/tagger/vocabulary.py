"""From words to the pieces that a tagger has vectors for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from keyx.arrays import Array, ranges, run_starts

MAX_PIECES = 6  # Of one word


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    unknown: int
    opening: int  # The pieces around a window, which an encoder expects
    closing: int

    def pieces(self, spellings: Sequence[str], word: Array) -> tuple[Array, Array]:
        """The pieces of `spellings[word]` end to end, and how many each has: from 1 to MAX_PIECES."""
        encoding = self.tokenizer.encode(list(spellings), is_pretokenized=True, add_special_tokens=False)
        ids, owner = np.array([*encoding.ids, self.unknown]), np.array(encoding.word_ids, dtype=np.int64)
        first = np.full(len(spellings), len(ids) - 1)
        first[owner[run_starts(owner)]] = np.flatnonzero(run_starts(owner))
        counts = np.clip(np.bincount(owner, minlength=len(spellings)), 1, MAX_PIECES)[word]
        return ids[ranges(first[word], counts)], counts

    def to_json(self) -> bytes:
        return json.dumps(vars(self) | {"tokenizer": json.loads(self.tokenizer.to_str())}).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        fields = json.loads(content)
        return cls(Tokenizer.from_str(json.dumps(fields.pop("tokenizer"))), **fields)
