"""From the network's output for each token to the odds of each span."""

from enum import IntEnum

import numpy as np

from keyx.arrays import Array
from keyx.text.candidates import Candidates

_SURE = 1e-6


class Label(IntEnum):
    """The first outputs: each tag's log probability. A span head's logits follow, one for each length."""

    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2


def tagged_logits(outputs: Array, spans: Candidates) -> Array:
    """Per occurrence: the log odds that its tags read BEGIN, then INSIDE to its end, and no further."""
    starts, ends = spans.starts, spans.ends
    inside = np.ascontiguousarray(outputs[:, Label.INSIDE])
    log_p = outputs[starts, Label.BEGIN] + np.log1p(-np.exp(inside[ends + 1]).clip(max=1 - _SURE))
    for reach in range(1, int((ends - starts).max(initial=0)) + 1):
        log_p += inside[np.minimum(starts + reach, ends)] * (starts + reach <= ends)
    return np.asarray(log_p - np.log1p(-np.exp(log_p).clip(max=1 - _SURE)))


def span_logits(outputs: Array, spans: Candidates) -> Array:
    """Per occurrence: the span head's log odds, or the tags' where there is no span head."""
    if outputs.shape[1] == len(Label):
        return tagged_logits(outputs, spans)
    return np.asarray(outputs[spans.starts, len(Label) + spans.ends - spans.starts])
