"""Where in a phrase each token may stand."""

from dataclasses import dataclass, replace

import numpy as np

from keyx.arrays import Array, run_starts
from keyx.text.lexicon import Tag
from keyx.text.tokens import Tokens
from keyx.text.words import Trait

_ADJECTIVES_FOLLOW_NOUNS = frozenset(["es"])


@dataclass(frozen=True)
class Grammar:
    """A truth value per token."""

    opens: Array
    continues: Array
    closes: Array
    stands_alone: Array
    needs_plural: Array  # It closes only a phrase that holds a plural for it to agree with.
    describes_next: Array  # As "cone-beam" does in "cone-beam scanner"
    edges: Array | None = None  # At least half of a phrase's occurrences must start and end with one of these.


def any_grammar(tokens: Tokens, tags: Array, language: str) -> Grammar:
    """Any run of words, as a tagger that stands alone may mark."""
    words, never = tokens.is_word, np.zeros(len(tokens), dtype=bool)
    return Grammar(words, words, words, words, needs_plural=never, describes_next=never)


def edge_grammar(tokens: Tokens, tags: Array, language: str) -> Grammar:
    """Any words that start and end with a noun or an adjective, as in Aquino and Lanzarini."""
    is_edge = tokens.is_word & (tags.argmax(axis=0) <= Tag.ADJECTIVE)
    return replace(any_grammar(tokens, tags, language), edges=is_edge)


def phrase_grammar(tokens: Tokens, tags: Array, language: str) -> Grammar:
    """Noun phrases. The thresholds lean towards keeping a doubtful word: the scorer sees the same probabilities."""
    noun, adjective = tags[Tag.NOUN] + tags[Tag.NAME], tags[Tag.ADJECTIVE]
    link = tags[Tag.PREPOSITION] + tags[Tag.DETERMINER] + tags[Tag.CONJUNCTION]
    is_number = tokens.has(Trait.NUMBER)
    is_term = tokens.has(Trait.INNER_CAPITAL, Trait.DIGIT) & ~is_number & ~_is_shouted(tokens)  # IL-6, WHO, mRNA
    # spaCy's stop lists hold real nouns and adjectives too: "poder judicial", "adulto mayor", "side effects".
    is_stop = tokens.has(Trait.STOP_WORD, Trait.OTHER_LANGUAGE) & (tags[Tag.NOUN] + adjective < 0.7)
    is_verb = tags[Tag.VERB] > 0.5
    is_content = tokens.is_word & ~is_number & (is_term | ~(is_stop | is_verb))
    is_noun = is_content & (is_term | ((noun > 0.25) & (noun > adjective / 2)))
    is_modifier = is_content & (noun + adjective + tags[Tag.PARTICIPLE] > 0.25)
    is_inner = is_modifier | (link > 0.5)
    needs_plural = describes_next = np.zeros_like(is_noun)
    if language in _ADJECTIVES_FOLLOW_NOUNS:
        # After a noun, an adjective belongs to that noun: "análisis crítico del modelo".
        opens = is_noun | (is_content & (adjective > 0.25) & (np.roll(noun + adjective, 1) < 0.5))
        closes = is_noun | is_modifier
        needs_plural = tokens.has(Trait.FINAL_S) & (noun < 0.2) & ~is_term
        is_inner |= tokens.has(Trait.NEGATION) & (np.roll(adjective, -1) > 0.5)  # "sistemas no lineales"
    else:
        gerund = is_content & (tags[Tag.GERUND] > 0.25)
        is_noun |= gerund & (noun > 0.05)  # "clustering"
        qualifies = gerund & (np.roll(tags[Tag.DETERMINER] + adjective, 1) > 0.5)  # "the receding horizon"
        opens, closes = is_noun | is_modifier | qualifies, is_noun
        noun_follows = np.roll((noun > 0.9) & ~run_starts(tokens.sentence), -1)
        describes_next = noun_follows & ~is_term & (tags[Tag.NAME] < 0.5)
    is_label = tokens.has(Trait.LETTER) & tokens.has(Trait.CAPITAL) & (link < 0.5)  # "vitamin A", "C language"
    is_version = is_number & (tokens.words.length[tokens.word] <= 6)  # "Web 2.0", "type 2 diabetes"
    is_stray = tokens.has(Trait.LETTER) & ~is_label & ~is_number
    closes = (closes | is_label | is_version) & ~is_stray
    leads = _leads_a_name(tokens, tags) | (tokens.is_word & np.roll(tokens.has(Trait.LATIN), -1))
    is_led = np.roll(leads, 1)
    return Grammar(
        opens=leads | (opens & ~is_stray & ~is_led),
        continues=tokens.is_word & (opens | closes | is_inner | leads | is_led),
        closes=closes,
        stands_alone=is_noun & ~is_led & ~tokens.has(Trait.LETTER, Trait.HEADING),
        needs_plural=needs_plural,
        describes_next=describes_next,
    )


def loose_grammar(tokens: Tokens, tags: Array, language: str) -> Grammar:
    """Noun phrases, and what a tagger may add to their front: "nearly saturated media", "developing countries"."""
    strict = phrase_grammar(tokens, tags, language)
    is_content = tokens.is_word & ~tokens.has(
        Trait.STOP_WORD, Trait.OTHER_LANGUAGE, Trait.NUMBER, Trait.LETTER, Trait.LATIN
    )
    qualifies = is_content & (tags[Tag.ADVERB] + tags[Tag.GERUND] + tags[Tag.PARTICIPLE] + tags[Tag.ADJECTIVE] > 0.25)
    opens = strict.opens if language in _ADJECTIVES_FOLLOW_NOUNS else strict.opens | qualifies
    return replace(strict, opens=opens, continues=strict.continues | qualifies)


def _leads_a_name(tokens: Tokens, tags: Array) -> Array:
    """A stop word whose capital neither a sentence's start nor a heading explains: "Los Angeles", "en El Salvador"."""
    capital = tokens.has(Trait.CAPITAL)
    is_plain = capital & ~tokens.has(Trait.ALL_CAPITALS, Trait.LETTER)
    in_running_text = ~run_starts(tokens.sentence) & np.roll(tokens.is_word & ~capital, 1) & ~tokens.in_title
    is_foreign = tokens.has(Trait.OTHER_LANGUAGE) & (tags[Tag.NAME] > tags[Tag.ADJECTIVE]) & ~np.roll(capital, 1)
    starts = is_plain & (is_foreign | (tokens.has(Trait.STOP_WORD) & in_running_text))
    return np.asarray(starts & np.roll(is_plain & ~run_starts(tokens.sentence) & ~tokens.has(Trait.STOP_WORD), -1))


def _is_shouted(tokens: Tokens) -> Array:
    """Capitals among capitals are a heading's, and mark no acronym."""
    upper = tokens.has(Trait.ALL_CAPITALS) & ~tokens.has(Trait.DIGIT)
    return np.asarray(upper & (np.roll(upper, 1) | np.roll(upper, -1)))


GRAMMARS = {"phrase": phrase_grammar, "loose": loose_grammar, "edges": edge_grammar, "any": any_grammar}
