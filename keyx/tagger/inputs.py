"""What the tagger is told about each token besides its spelling.

It is told nothing that comes from labels. Given the scorer's scores or key rates it learns to copy them, and the
fusion then has no second opinion to weigh.
"""

import numpy as np

from keyx.arrays import Array, run_starts
from keyx.ensemble.evidence import Evidence
from keyx.text.words import Trait

_TRAITS = (Trait.CAPITAL, Trait.INNER_CAPITAL, Trait.DIGIT, Trait.HYPHEN, Trait.FINAL_S, Trait.MARK, Trait.STOP_WORD)


def token_features(evidence: Evidence) -> Array:
    """(tokens, features), each of about unit size."""
    tokens = evidence.tokens
    columns = [
        *evidence.candidates.tags,
        *(tokens.has(trait) for trait in _TRAITS),
        run_starts(tokens.sentence),
        tokens.in_title,
        np.log1p(tokens.depth) / 2 - 2,
        np.log1p(tokens.document_lengths)[tokens.document] / 2 - 3,
        tokens.is_word & evidence.word_in_title,
        tokens.is_word * np.log(evidence.word_count),
        tokens.is_word * evidence.word_idf / 4,
    ]
    return np.stack(columns, dtype=np.float32).T.copy()
