import numpy as np
import pytest

from keyx.documents import Document
from keyx.evaluation import compare, is_held_out, paired_p


def test_a_fifth_of_any_run_of_ids_is_held_out_and_always_the_same_ones():
    for pattern in ("{}", "oai:repository:123456789/{}"):
        assert np.mean([is_held_out(pattern.format(n)) for n in range(10_000)]) == pytest.approx(0.2, abs=0.012)
    assert [n for n in range(20) if is_held_out(str(n))] == [2, 12, 13, 16, 17, 19]


@pytest.mark.parametrize(
    ("differences", "p"),
    [([1] * 5, 1 / 32), ([1] * 4 + [0] * 50, 1 / 16), ([3, 2, -1], 2 / 8), ([-1] * 5, 1), ([0, 0], 1)],
)
def test_a_few_pairs_get_the_exact_one_sided_p(differences, p):
    assert paired_p(np.array(differences) + 0.5, np.full(len(differences), 0.5)) == p


def test_many_pairs_get_a_seeded_estimate():
    wins = np.repeat([1, 0], [20, 10])
    assert paired_p(wins, 1 - wins) == pytest.approx(0.0494, abs=0.007)  # The binomial tail
    assert paired_p(wins, 1 - wins, seed=1) == paired_p(wins, 1 - wins, seed=1)


def test_lists_that_win_only_by_naming_common_labels_are_not_better():
    documents = [Document(str(n), keyphrases=("soil", f"plot {n}") if n % 2 else (f"plot {n}",)) for n in range(40)]
    poor = [["rain"]] * 40
    common = compare(documents, [["soil"]] * 40, poor)
    assert common.p < 0.001
    assert not common.is_better
    apt = compare(documents, [[f"plot {n}"] for n in range(40)], poor)
    assert (apt.candidate, apt.active, apt.is_better) == (17.4, 0, True)
