"""What the tagger is told about each token besides its spelling: the scorer's view of it."""

import numpy as np

from keyx.arrays import Array, greatest, ranges, run_starts
from keyx.ensemble.counts import Count, WordCount
from keyx.ensemble.evidence import Evidence
from keyx.text.words import Trait

_TRAITS = (Trait.CAPITAL, Trait.INNER_CAPITAL, Trait.DIGIT, Trait.HYPHEN, Trait.FINAL_S, Trait.MARK, Trait.STOP_WORD)
_LENGTHS = 5


def token_features(evidence: Evidence, logits: Array) -> Array:
    """(tokens, features), each of about unit size. `logits` are the scorer's, per candidate."""
    tokens, candidates = evidence.tokens, evidence.candidates
    starts, lengths = candidates.starts, candidates.ends - candidates.starts + 1
    strength = np.maximum(logits / 3 + 2, 0.1)[candidates.owner]  # 0 is left for "no candidate here".
    by_length = np.zeros((_LENGTHS + 1, len(tokens)), dtype=np.float32)
    by_length[np.minimum(lengths - 1, _LENGTHS), starts] = strength
    columns = [
        *by_length[:_LENGTHS],
        greatest(candidates.ends, strength, len(tokens)),
        greatest(ranges(starts, lengths), strength.repeat(lengths), len(tokens)),
        *candidates.tags,
        *(tokens.has(trait) for trait in _TRAITS),
        run_starts(tokens.sentence),
        tokens.in_title,
        np.log1p(tokens.depth) / 2 - 2,
        np.log1p(tokens.document_lengths)[tokens.document] / 2 - 3,
        evidence.word_in_title & tokens.is_word,
        *(
            values * tokens.is_word
            for values in (
                np.log(evidence.word_count) / 2,
                evidence.word_idf / 4,
                evidence.word_key_rate * 3,
                evidence.word_rate(WordCount.OPENS, Count.CHOSEN, 0.5),
                evidence.word_rate(WordCount.CLOSES, Count.CHOSEN, 0.5),
            )
        ),
    ]
    return np.stack(columns, dtype=np.float32).T.copy()
