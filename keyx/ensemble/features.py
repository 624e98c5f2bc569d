"""Each feature by name: a function from a batch's evidence to one column of values, or several."""

from collections.abc import Callable, Sequence

import numpy as np

from keyx.arrays import Array, greatest
from keyx.ensemble.abbreviations import partners
from keyx.ensemble.counts import Count, WordCount
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.paper import PAPER_FEATURES
from keyx.text.lexicon import Tag
from keyx.text.words import Trait

Feature = Callable[[Evidence], Array | list[Array]]


def _flattened(name: str, flatten: Callable[[Array], Array]) -> Feature:
    """A paper's feature that has a long tail, on a scale that a small network can use."""
    return lambda e: flatten(PAPER_FEATURES[name](e))


def _key_rate(e: Evidence) -> list[Array]:
    counts = e.corpus.phrases
    # A label that people give even where the text lacks it is the name of a subject.
    absent = np.maximum(counts[:, Count.LABELS] - counts[:, Count.CHOSEN], 0) / (counts[:, Count.DOCUMENTS] + 3)
    return [np.sqrt(e.key_rate), np.log(e.key_rate), np.log1p(absent), counts[:, Count.DOCUMENTS] > 0]


def _opening(e: Evidence) -> list[Array]:
    depth = e.tokens.depth[e.candidates.starts]
    counts = [np.log1p(e.total(depth < limit)) for limit in (50, 200, 1000)]
    return [np.log1p(e.least(depth.astype(np.float32))), *counts, np.log1p(e.total(e.places > 0.88))]


def _document(e: Evidence) -> list[Array]:
    """What a candidate competes with."""
    tokens, document = e.tokens, e.candidates.document
    title_length = np.bincount(tokens.document, tokens.is_word & tokens.in_title, tokens.n_documents)
    weight = e.key_rate * np.sqrt(e.candidates.count)
    tf_idf = e.candidates.count * (e.idf + 0.1)
    return [
        np.log(e.document_length),
        np.log1p(title_length)[document],
        np.log(np.bincount(document, weight)[document]) - np.log(e.document_length),
        weight / e.document_best(weight),
        tf_idf / e.document_best(tf_idf),
    ]


def _boundaries(e: Evidence) -> list[Array]:
    """How often the phrase is a whole noun phrase, and not a piece of one."""
    is_nominal = e.tag(Tag.NOUN, Tag.NAME, Tag.ADJECTIVE) * e.tokens.is_word
    goes_on = np.diff(e.tokens.sentence, prepend=0) == 0
    starts, after = e.candidates.starts, e.candidates.ends + 1
    left, right = 1 - is_nominal[starts - 1] * goes_on[starts], 1 - is_nominal[after] * goes_on[after]
    return [e.mean(left), e.mean(right), e.mean(left * right), np.log1p(e.total(left * right))]


def _edge_tags(e: Evidence) -> list[Array]:
    tags = [e.tag(tag) for tag in (Tag.NOUN, Tag.ADJECTIVE, Tag.PARTICIPLE, Tag.GERUND, Tag.VERB)]
    return [edge(tag) for edge in (e.at_start, e.at_end) for tag in tags]


def _inner_tags(e: Evidence) -> list[Array]:
    return [e.word_sum(e.tag(tag)) for tag in (Tag.PREPOSITION, Tag.DETERMINER, Tag.CONJUNCTION, Tag.ADJECTIVE)]


def _neighbours(e: Evidence) -> list[Array]:
    shared = [e.tag(Tag.PREPOSITION), e.tag(Tag.CONJUNCTION) + e.tokens.has(Trait.COMMA), e.word_key_rate]
    precedes, follows = (e.word_rate(cue, Count.DOCUMENTS, 0.05) for cue in (WordCount.PRECEDES, WordCount.FOLLOWS))
    before = [*shared, e.tag(Tag.DETERMINER), e.tag(Tag.ADJECTIVE), precedes]
    after = [*shared, e.tokens.has(Trait.FULL_STOP), e.tag(Tag.NOUN), follows]
    return [e.at_start(values, -1) for values in before] + [e.at_end(values, 1) for values in after]


def _set_apart(e: Evidence) -> list[Array]:
    """In quotes, in brackets, or followed by its abbreviation."""
    has, before, after = e.tokens.has, e.candidates.starts - 1, e.candidates.ends + 1
    return [
        e.total(has(Trait.QUOTE)[before] & has(Trait.QUOTE)[after]) > 0,
        e.total(has(Trait.OPENING)[before] & has(Trait.CLOSING)[after]) > 0,
        e.total(has(Trait.OPENING)[after] & has(Trait.INNER_CAPITAL)[after + 1]) > 0,
    ]


def _shape(e: Evidence) -> list[Array]:
    tokens, candidates = e.tokens, e.candidates
    is_free = (tokens.position_in_sentence > 0) & ~tokens.in_title  # Elsewhere a capital tells nothing.
    capital = tokens.has(Trait.CAPITAL) & is_free
    return [
        candidates.n_words == 1,
        candidates.n_words == 2,
        np.log(e.word_sum(tokens.words.length[tokens.word].astype(np.float32)) / candidates.n_words),
        e.at_start(capital),
        e.at_end(capital),
        e.at_end(tokens.has(Trait.FINAL_S)),
        e.at_end(tokens.has(Trait.INNER_CAPITAL)),
        *(e.any_word(trait) for trait in (Trait.DIGIT, Trait.NUMBER, Trait.HYPHEN, Trait.LETTER)),
    ]


def _cohesion(e: Evidence) -> list[Array]:
    """The share of its first and of its last word's occurrences that the phrase takes up."""
    candidates = e.candidates
    return [np.minimum(candidates.count / e.word_count[edge], 1) for edge in (candidates.first, candidates.last)]


def _nesting(e: Evidence) -> list[Array]:
    count, rate = e.candidates.count, np.sqrt(e.key_rate)
    return [
        np.minimum(e.best_whole(count) / count, 1),
        e.best_whole(rate),
        e.best_whole(rate * count) / count,
        e.best_part(rate),
        np.log1p(e.best_part(count * (e.candidates.n_words > 1)) / count),
    ]


def _word_roles(e: Evidence) -> list[Array]:
    """How readily labels start with the phrase's first word and end with its last, or go on to its neighbours."""
    candidates = e.candidates
    opens, closes = (e.word_rate(column, Count.CHOSEN, 0.5) for column in (WordCount.OPENS, WordCount.CLOSES))
    subject = np.log(e.word_rate(Count.LABELS, Count.DOCUMENTS, 0.2))
    edges = [values[edge] for values in (opens, closes, subject) for edge in (candidates.first, candidates.last)]
    return [*edges, e.at_start(opens * e.word_key_rate, -1), e.at_end(closes * e.word_key_rate, 1)]


def _word_salience(e: Evidence) -> list[Array]:
    tokens = e.tokens
    weight = np.sqrt(e.word_count) * e.word_key_rate * e.word_idf * tokens.is_word
    return e.over_words(weight / (greatest(tokens.document, weight, tokens.n_documents)[tokens.document] + 0.01))[2:]


def _abbreviation(e: Evidence) -> list[Array]:
    """An abbreviation and its long form each get the other's evidence."""
    partner, candidates = partners(e.candidates), e.candidates
    theirs = (np.log1p(candidates.count), np.sqrt(e.key_rate), e.tokens.in_title[candidates.first])
    return [(partner >= 0) * values[partner] for values in theirs]


_FLATTENINGS: dict[str, Callable[[Array], Array]] = {
    "term_frequency": np.sqrt,
    "tf_idf": np.sqrt,
    "position_in_sentence": np.log1p,
    "keyphraseness": np.log1p,
}
FEATURES: dict[str, Feature] = {
    **PAPER_FEATURES,
    **{f"flat_{name}": _flattened(name, flatten) for name, flatten in _FLATTENINGS.items()},
    "proper_name": lambda e: e.at_start(e.tag(Tag.NAME)) * e.at_end(e.tag(Tag.NAME)),
    "cited": lambda e: np.log1p(e.candidates.n_cited),
    "abbreviation": _abbreviation,
    "key_rate": _key_rate,
    "opening": _opening,
    "document": _document,
    "boundaries": _boundaries,
    "edge_tags": _edge_tags,
    "inner_tags": _inner_tags,
    "neighbours": _neighbours,
    "set_apart": _set_apart,
    "shape": _shape,
    "cohesion": _cohesion,
    "nesting": _nesting,
    "word_counts": lambda e: e.over_words(np.log(e.word_count))[:3],
    "word_idf": lambda e: e.over_words(e.word_idf),
    "word_key_rate": lambda e: e.over_words(e.word_key_rate),
    "word_roles": _word_roles,
    "word_salience": _word_salience,
}


def feature_matrix(evidence: Evidence, names: Sequence[str]) -> Array:
    """(candidates, columns) float32"""
    values = (FEATURES[name](evidence) for name in names)
    columns = [column for value in values for column in (value if isinstance(value, list) else [value])]
    return np.stack(columns, dtype=np.float32).T
