from itertools import count

import pytest

from keyx.batching import batches
from keyx.documents import Document


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([], []),
        ([1, 1, 1, 1], [[1, 1, 1], [1]]),
        ([4, 6, 1], [[4, 6], [1]]),
        ([0, 11, 0, 12], [[0], [11], [0], [12]]),
    ],
)
def test_batches_keep_order_and_both_limits(sizes, expected):
    documents = [Document(str(n), "t" * (size // 2), "x" * (size - size // 2)) for n, size in enumerate(sizes)]
    cut = list(batches(documents, max_documents=3, max_chars=10))
    assert [[len(document.title + document.text) for document in batch] for batch in cut] == expected
    assert [document for batch in cut for document in batch] == documents


def test_a_full_batch_does_not_wait_for_the_next_document():
    numbers = count()
    next(batches((Document(str(n)) for n in numbers), max_documents=2, max_chars=10))
    assert next(numbers) == 2
