"""The twenty features of Aquino and Lanzarini, section 3.2, in its order. Places count words from 0."""

from collections.abc import Callable

import numpy as np

from keyx.arrays import Array
from keyx.ensemble.counts import Count, PhraseCount, frequency
from keyx.ensemble.evidence import Evidence


def _z_score(e: Evidence) -> Array:
    """The 0.1, in a thousand words, keeps it finite for a phrase that the corpus lacks."""
    sums = e.corpus.phrases[:, list(PhraseCount)] / max(e.n_corpus_documents, 1)
    deviation = np.sqrt(np.maximum(sums[:, 1] - sums[:, 0] ** 2, 0))
    return np.asarray((frequency(e.candidates) - sums[:, 0]) / (deviation + 0.1))


def _named_entity(e: Evidence) -> Array:
    """Whether at least half of its occurrences are a whole entity."""
    entities, starts, ends = e.candidates.entities, e.candidates.starts, e.candidates.ends
    if entities is None:
        raise ValueError("named entities need a live pipeline")
    first = entities[starts]
    is_whole = (first > 0) & (entities[ends] == first) & (entities[starts - 1] != first) & (entities[ends + 1] != first)
    return np.asarray(e.mean(is_whole) >= 0.5)


PAPER_FEATURES: dict[str, Callable[[Evidence], Array]] = {
    "term_length": lambda e: e.candidates.n_words,
    "term_frequency": lambda e: e.candidates.count / e.document_length,
    "idf": lambda e: e.idf,
    "tf_idf": lambda e: e.idf * e.candidates.count / e.document_length,
    "first_occurrence": lambda e: e.first_place,
    "position_in_sentence": lambda e: e.at_start(e.tokens.position_in_sentence),
    "in_title": lambda e: e.tokens.in_title[e.candidates.first],
    "members_in_title": lambda e: e.word_sum(e.word_in_title) / e.candidates.n_words,
    "sentence_length": lambda e: e.mean(e.sentence_length),
    "z_score": _z_score,
    "last_occurrence": lambda e: e.last_place,
    "spread": lambda e: e.last_place - e.first_place,
    "normalised_frequency": lambda e: e.candidates.count / e.document_best(e.candidates.count),
    "lowest_position_in_sentence": lambda e: e.least(e.place_in_sentence),
    "highest_position_in_sentence": lambda e: e.most(e.place_in_sentence),
    "shortest_sentence": lambda e: e.least(e.sentence_length),
    "longest_sentence": lambda e: e.most(e.sentence_length),
    "log_frequency": lambda e: np.log(e.candidates.count),
    "named_entity": _named_entity,
    "keyphraseness": lambda e: e.corpus.phrases[:, Count.LABELS],
}
