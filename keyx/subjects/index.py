"""Finds the labelled records most like a document, at a cost that does not grow with their number."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from keyx.arrays import Array, best_of_each, ranges, rows_in, run_starts
from keyx.documents import Document
from keyx.ensemble.evidence import Evidence
from keyx.text.candidates import table_hash
from keyx.text.words import Trait

MAX_POSTINGS = 200  # Records kept for a term: those in which it weighs most
MAX_LABEL_WORDS = 6
_TERMS = 40  # That stand for a document
_NEIGHBOURS = 30
_SAME_RECORD = 0.5  # Ids can repeat between collections, so an id names a record only if the texts are this alike.


@dataclass(frozen=True)
class Profiles:
    """Each document's weightiest stems and phrases, as a vector of unit length."""

    document: Array
    term: Array
    weight: Array


def profiles(evidence: Evidence) -> Profiles:
    tokens, candidates = evidence.tokens, evidence.candidates
    stems = tokens.stem_examples[~tokens.has(Trait.MARK, Trait.STOP_WORD, Trait.NUMBER)[tokens.stem_examples]]
    stem_weight = (1 + np.log(evidence.word_count)) * (1 + evidence.word_in_title / 2) * evidence.word_idf
    stem_weight *= 0.3 + evidence.word_key_rate  # Not that alone: a controlled vocabulary shares no word with the text.
    phrases = np.flatnonzero((candidates.n_words > 1) & (evidence.key_rate > 0.05))
    phrase_weight = (1 + np.log(candidates.count)) * evidence.idf * np.sqrt(evidence.key_rate)
    document = np.concatenate([tokens.document[stems], candidates.document[phrases]])
    term = np.concatenate(
        [tokens.words.stem[tokens.word[stems]].astype(np.uint32), table_hash(candidates.key[phrases])]
    )
    weight = np.concatenate([stem_weight[stems], phrase_weight[phrases]]) + 1e-3
    kept = best_of_each(document, weight, _TERMS)
    document, weight = document[kept], weight[kept]
    return Profiles(document, term[kept], weight / np.sqrt(np.bincount(document, weight**2))[document])


def fingerprints(documents: Sequence[Document]) -> Array:
    """(documents, 2): a hash of each one's id, and of its content."""
    pairs = [(crc32(d.id.encode()), crc32(f"{d.title}\n{d.text}".encode())) for d in documents]
    return np.array(pairs, dtype=np.uint32)


@dataclass(frozen=True)
class SubjectIndex:
    terms: Array  # Sorted
    term_bounds: Array  # Rows of the postings
    posting_records: Array
    posting_weights: Array
    record_fingerprints: Array
    record_bounds: Array  # Rows of `record_labels`
    record_labels: Array
    label_keys: Array
    label_words: Array  # (labels, MAX_LABEL_WORDS): the stems of its words but for stop words, then zeros
    label_uses: Array  # (labels, 2): the records that have it, and those of them whose text does not
    label_bounds: Array  # Bytes of `label_text`
    label_text: Array  # UTF-8, end to end

    def spelling(self, label: int) -> str:
        return bytes(self.label_text[self.label_bounds[label] : self.label_bounds[label + 1]]).decode()

    def neighbours(self, queries: Profiles, own: Array) -> tuple[Array, Array, Array]:
        """Rows of document, record and cosine similarity. `own` are the documents' fingerprints: none is its own."""
        rows = rows_in(self.terms, queries.term)
        known = np.flatnonzero(rows >= 0)
        starts = self.term_bounds[rows[known]]
        sizes = self.term_bounds[rows[known] + 1] - starts
        postings = ranges(starts, sizes)
        # One sort of pair and product together groups the pairs; whole numbers then sum alike in any batch.
        products = (queries.weight[known].repeat(sizes) * self.posting_weights[postings] * 65535).astype(np.int64)
        packed = np.sort(
            queries.document[known].repeat(sizes) << 46
            | self.posting_records[postings].astype(np.int64) << 16
            | products
        )
        firsts = np.flatnonzero(run_starts(packed >> 16))
        similarity = np.add.reduceat(packed & 65535, firsts) / 65535
        worthwhile = np.flatnonzero(similarity > 0.04)
        pairs, similarity = packed[firsts[worthwhile]] >> 16, similarity[worthwhile]
        document, record = pairs >> 30, pairs & (2**30 - 1)
        same_id, same_content = (self.record_fingerprints[record] == own[document]).T
        others = np.flatnonzero(~(same_content | (same_id & (similarity > _SAME_RECORD))))
        best = others[best_of_each(document[others], similarity[others], _NEIGHBOURS)]
        return document[best], record[best], similarity[best]
