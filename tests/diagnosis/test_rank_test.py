import itertools
import math
import random

import pytest

from kubectl_probedoctor.diagnosis.skew.rank_test import Observation, compare_nodes


def stratum(**severities):
    return [Observation(node, severity) for node, values in severities.items() for severity in values]


def test_one_pod_with_every_restart_proves_nothing():
    results = compare_nodes([stratum(a=[500, 0], b=[0, 0], c=[0, 0])])

    assert not any(result.is_significant for result in results.values())


def test_strata_multiply():
    results = compare_nodes([stratum(a=[0, 0], b=[4, 4], c=[0, 0])] * 2)

    assert results["b"].p_value == pytest.approx(1 / math.comb(6, 2) ** 2)
    assert results["b"].is_significant


def test_nodes_too_small_to_reach_significance_do_not_dilute_it():
    crowded = stratum(a=[3] * 6, b=[0] * 3)
    single_pods = [stratum(**{f"x{number}": [1], f"y{number}": [0]}) for number in range(100)]

    assert compare_nodes([crowded, *single_pods])["a"].is_significant


@pytest.mark.parametrize("seed", range(20))
def test_the_p_value_is_that_of_trying_every_placement(seed):
    chance = random.Random(seed)
    severities = sorted(chance.choices(range(5), k=9), reverse=True)
    severities[-1], severities[:3] = -1, [each + 1 for each in severities[:3]]
    ranks = [sum(other < each for other in severities) + severities.count(each) / 2 for each in severities]
    as_bad = sum(sum(drawn) >= sum(ranks[:3]) for drawn in itertools.combinations(ranks, 3))

    result = compare_nodes([stratum(a=severities[:3], b=severities[3:])])["a"]

    assert result.p_value == pytest.approx(as_bad / math.comb(9, 3))
