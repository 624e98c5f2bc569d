"""Ranks the neighbours' labels together with a document's own phrases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyx.arrays import Array, best_of_each, greatest, ranges, rows_in, within
from keyx.documents import Document
from keyx.ensemble.evidence import Evidence
from keyx.ranking import MAX_KEYPHRASES, Shortlist
from keyx.results import Keyphrase
from keyx.subjects.index import SubjectIndex, fingerprints, profiles
from keyx.text.places import placed

_UNRANKED = 0.005  # The score of a phrase that only the neighbours put forward


@dataclass(frozen=True)
class Suggestions:
    """Rows of features: first for phrases in the text, then for labels that are not."""

    phrases: Array  # Rows of the shortlist's candidates
    documents: Array  # Per label
    labels: Array  # Rows of the index
    features: Array


def suggest(
    index: SubjectIndex, shortlist: Shortlist, evidence: Evidence, documents: Sequence[Document]
) -> Suggestions:
    candidates, n_documents = shortlist.candidates, len(documents)
    document, record, similarity = index.neighbours(profiles(evidence), fingerprints(documents))
    nearest, mass = greatest(document, similarity, n_documents), np.bincount(document, similarity**2, n_documents)
    sizes = index.record_bounds[record + 1] - index.record_bounds[record]
    label = index.record_labels[ranges(index.record_bounds[record], sizes)]
    pairs, pair = np.unique(document.repeat(sizes) << 32 | label, return_inverse=True)
    document, label, similarity = pairs >> 32, pairs & (2**32 - 1), similarity.repeat(sizes)
    share = np.bincount(pair, similarity**2, len(pairs)) / (mass[document] + 0.05)
    uses, absences = index.label_uses[label].T
    by_label = np.column_stack(
        [
            np.sqrt(share),
            greatest(pair, similarity, len(pairs)),
            np.log1p(np.bincount(pair, minlength=len(pairs))),
            np.log1p(uses),
            (absences + 0.5) / (uses + 1),
            *_coverage(index.label_words[label], document, evidence),
        ]
    )

    row = rows_in(candidates.address, within(document, index.label_keys[label]))
    phrases, absent = np.union1d(shortlist.rows, row[row >= 0]), np.flatnonzero(row < 0)
    scores = np.full(len(candidates), _UNRANKED)
    scores[shortlist.rows] = shortlist.scores.clip(_UNRANKED, 0.999)
    by_phrase = np.zeros((len(phrases), by_label.shape[1]))
    by_phrase[np.searchsorted(phrases, row[row >= 0])] = by_label[row >= 0]
    guesses = np.concatenate([scores[phrases], share[absent].clip(1e-4, 0.99) / 3])
    owner = np.concatenate([candidates.document[phrases], document[absent]])
    features = [
        np.log(guesses / (1 - guesses)),
        np.arange(len(guesses)) >= len(phrases),
        np.concatenate([by_phrase, by_label[absent]]),
        nearest[owner],
        np.sqrt(mass[owner]),
        np.sqrt(np.bincount(shortlist.document, shortlist.scores, n_documents))[owner],
    ]
    return Suggestions(phrases, document[absent], label[absent], np.column_stack(features).astype(np.float32))


def _coverage(words: Array, document: Array, evidence: Evidence) -> list[Array]:
    """How much of each label the document has, word by word."""
    tokens, is_word = evidence.tokens, words > 0
    examples = tokens.stem_examples
    stems = within(tokens.document[examples], tokens.words.stem[tokens.word[examples]])
    rows = rows_in(stems, within(document[:, None], words))
    found, n_words = (rows >= 0) & is_word, np.maximum(is_word.sum(axis=1), 1)
    counts = np.log1p(evidence.word_count[examples][rows]) * found
    return [
        n_words,
        found.sum(axis=1) / n_words,
        (found & evidence.word_in_title[examples][rows]).sum(axis=1) / n_words,
        counts.max(axis=1),
        np.where(is_word, counts, 9).min(axis=1) * is_word[:, 0],
        (evidence.word_idf[examples][rows] * found).max(axis=1),
    ]


def label_keyphrases(
    index: SubjectIndex, suggestions: Suggestions, scores: Array, documents: Sequence[Document], min_score: float
) -> list[list[Keyphrase]]:
    """Each document's suggested labels, best first. `scores` are the labels'.

    A label can be in the text and yet no candidate: an adjective, say. Then it gets its place.
    """
    lists: list[list[Keyphrase]] = [[] for _ in documents]
    rows = np.flatnonzero(scores >= min_score)
    for row in rows[best_of_each(suggestions.documents[rows], scores[rows], MAX_KEYPHRASES)].tolist():
        number, label = suggestions.documents[row], index.spelling(suggestions.labels[row])
        lists[number].append(placed(label, round(float(scores[row]), 4), documents[number]))
    return lists
