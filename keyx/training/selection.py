"""Sorts a repository's labelled documents into those to learn from, to calibrate on and to test with."""

import math
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import accumulate

from keyx.documents import Document, Example
from keyx.errors import TrainingError
from keyx.evaluation.shares import HELD_OUT_SHARE, is_held_out, lot
from keyx.preparation import prepare
from keyx.training.examples import Corpus
from keyx.training.language import MAX_HELD_OUT
from keyx.training.parts import Report

MIN_TRAINING = 25
MIN_TESTS = 5  # With fewer, the paired test could never pass.
_ENOUGH_TESTS = 30  # With fewer of the kind that is preferred, a real gain would often be missed.
_MIN_CALIBRATION = 5
_CALIBRATION_CHARS = 20_000_000
_OWN_TEXT_CHARS = 200  # A shorter text, such as "No abstract.", can be that of many documents.


def divide(language: str, examples: Sequence[Example], report: Report) -> tuple[list[Example], list[Example]]:
    """The prepared examples that may be learnt from, and those that are held out, each in order of their lots.

    A text counts once, and is held out if any of its copies is.
    """
    distinct: dict[bytes, Example] = {}
    left_out: Counter[str] = Counter()
    for example in sorted(examples, key=_precedence):
        item = prepare(replace(example.document, language=language), [language])
        if item.obstacle or item.document.language != language:
            left_out[item.obstacle or "in another language"] += 1
        elif (text := _text_hash(item.document)) in distinct:
            left_out["the same text as another"] += 1
        else:
            distinct[text] = replace(example, document=item.document)
    for reason, count in left_out.items():
        report(f"left out {count:,} of {len(examples):,} documents: {reason}")
    usable = sorted(distinct.values(), key=lambda example: lot(example.document.id))
    training = [e for e in usable if not is_held_out(e.document.id) and (e.document.keyphrases or e.rejected)]
    return training, [example for example in usable if is_held_out(example.document.id)]


def _precedence(example: Example) -> tuple[bool, bool, float]:
    return not is_held_out(example.document.id), not example.is_complete, lot(example.document.id)


def _text_hash(document: Document) -> bytes:
    text = document.text if len(document.text) >= _OWN_TEXT_CHARS else f"{document.title} {document.text}"
    return blake2b("".join(text.casefold().split()).encode(), digest_size=16).digest()


def calibration_share(documents: list[Document]) -> list[Document]:
    """The first of documents in order of their lots: a fifth of a few, and a tenth of many.

    As a repository grows, documents only ever leave this share, so no earlier refit has learnt from one.
    """
    n = len(documents)
    size = min(max(n / 10, min(n / 5, 100)), MAX_HELD_OUT)
    share = [d for d in documents if (lot(d.id) - HELD_OUT_SHARE) * n < (1 - HELD_OUT_SHARE) * size]
    n_affordable = sum(chars <= _CALIBRATION_CHARS for chars in accumulate(len(d.text) for d in share))
    return documents[: max(n_affordable, 1)]


def least_biased(share: Corpus) -> Corpus:
    """What to calibrate on. In a partial review people judge what they please, and some only ever accept."""
    complete = share.complete()
    if len(complete.documents) >= _MIN_CALIBRATION:
        return complete
    two_sided = share.where(lambda document: share.partial.get(document.id) != ())
    return two_sided if two_sided.documents else share


def testable(held_out: Sequence[Example]) -> list[Example]:
    return [e for e in held_out if e.is_complete and (e.listed or e.document.keyphrases)]


def choose_tests(held_out: Sequence[Example], learnt: Container[str]) -> tuple[list[Document], bool]:
    """The documents to compare two models on, with the phrases that count as right, and whether all lists are blind.

    Accepted suggestions favour the model that made them, and so do the documents that it has `learnt`.
    """
    chosen: list[Example] = []
    for kind in [(False, True), (False, False), (True, True), (True, False)]:
        if len(chosen) < _ENOUGH_TESTS:
            chosen += [e for e in testable(held_out) if (e.document.id in learnt, bool(e.listed)) == kind]
    chosen = chosen[:MAX_HELD_OUT]
    documents = [replace(e.document, keyphrases=e.listed or e.document.keyphrases) for e in chosen]
    return documents, all(example.listed for example in chosen)


def check_enough(n_training: int, n_tests: int) -> None:
    to_train, to_test = MIN_TRAINING - n_training, MIN_TESTS - n_tests
    needs = [f"{to_train} more to train on"] * (to_train > 0)
    needs += [f"{to_test} more, completely labelled, to test with"] * (to_test > 0)
    if needs:
        about = math.ceil(max(to_train / (1 - HELD_OUT_SHARE), to_test / HELD_OUT_SHARE))
        raise TrainingError(
            f"too few labelled documents: it needs {' and '.join(needs)}; "
            f"one in five is kept for testing, so label about {about} more"
        )
