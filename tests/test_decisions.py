from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from kickbook.data.study import Payoffs
from kickbook.evaluate.decisions import Ranking, Stakes, plainest

import purchases


def auction(seed, n_cars=60):
    random = np.random.default_rng(seed)
    cost, risk = random.integers(1000, 9000, n_cars), random.random(n_cars).round(1) / 2
    stakes = Stakes.of(Payoffs.resale(0.1, 0.2), pd.DataFrame({"cost": cost}), "cost")
    return stakes, cost, risk, (random.random(n_cars) < risk).astype(int)


def plain_profit(cost, risk, kick, threshold, cap):
    profit = bought = 0
    for car in np.flatnonzero(risk < threshold):
        places = np.clip(cap - sum(risk < risk[car]), 0, None)
        chance = min(places / sum(risk == risk[car]), 1)
        bought += chance
        profit += chance * (0.2 * cost[car] - cost[car] if kick[car] else 0.1 * cost[car])
    return bought, profit


@pytest.mark.parametrize("seed", range(5))
def test_grid_equals_a_plain_loop(seed):
    stakes, cost, risk, kick = auction(seed)
    grid = Ranking(stakes, risk, kick).grid(np.arange(21) / 20, np.arange(0, 80, 7))
    assert len(grid) == 21 * 12
    for cell in grid.itertuples():
        expected = plain_profit(cost, risk, kick, cell.threshold, cell.cap)
        assert (cell.accepted, cell.profit) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_exact_optimum_equals_brute_force(seed):
    stakes, cost, risk, kick = auction(seed)
    best = max(plain_profit(cost, risk, kick, t, 60)[1] for t in np.linspace(0, 1, 333))
    found = Ranking(stakes, risk, kick).best_threshold()
    assert plain_profit(cost, risk, kick, found, 60)[1] == pytest.approx(best)


def test_a_threshold_cannot_split_a_tie():
    stakes = Stakes.of(Payoffs.resale(0.1, 0.2), pd.DataFrame({"cost": [100] * 3}), "cost")
    assert Ranking(stakes, [0.1, 0.3, 0.3], [0, 0, 1]).best_threshold() == 0.3


def test_a_cap_among_ties_earns_the_mean_over_every_order():
    stakes, cost, _, _ = auction(0, n_cars=5)
    risk, kick = np.array([0.01, 0.1, 0.1, 0.1, 0.3]), np.array([0, 1, 0, 0, 1])
    gains, ranking = stakes.gain(kick), Ranking(stakes, risk, kick)
    mean = np.mean([gains[[0, *order[:2]]].sum() for order in permutations([1, 2, 3])])
    assert ranking.grid([1], [3])["profit"].item() == pytest.approx(mean)
    assert stakes.value(ranking.first(3), kick).sum() == pytest.approx(mean)
    panel = purchases.panel_totals(*(np.tile(part, 10) for part in (risk, kick, cost)), 1, [], [30])
    *_, good, bad = next(stop for stop in panel["caps"] if stop[0] == 30)
    assert 0.1 * good - 0.8 * bad == pytest.approx(10 * mean, abs=0.01)


def test_a_weight_counts_as_that_many_copies():
    stakes, _, risk, kick = auction(1)
    copies = np.repeat(np.arange(60), 1 + 3 * (1 - kick))
    copied = Stakes(stakes.accepted[copies], stakes.refused[copies])
    rankings = (
        Ranking(stakes, risk, kick, 4 - 3 * kick),
        Ranking(copied, risk[copies], kick[copies]),
    )
    pd.testing.assert_frame_equal(*(r.grid([0.1, 0.3, 1], [0, 50, 500]) for r in rankings))


@pytest.mark.parametrize(
    ("threshold", "risk", "expected"),
    [(0.3172, [0.25, 0.3172], 0.3), (0.3172, [0.31, 0.4], 0.317), (1 / 9, [0.11105], 0.1111)],
)
def test_a_threshold_has_the_fewest_digits_that_decide_alike(threshold, risk, expected):
    assert plainest(threshold, risk) == expected


def test_break_even_for_the_cars_is_one_ninth():
    stakes, *_ = auction(0, n_cars=2)
    assert stakes.break_even() == pytest.approx(1 / 9)
    assert (stakes.gain([1 / 9 - 1e-6, 1 / 9 + 1e-6]) > 0).tolist() == [True, False]


def test_flat_and_share_payoffs_by_hand():
    payoffs = Payoffs(
        low_risk={"name": "wait", "positive": {"share": -1}},
        high_risk={
            "name": "offer",
            "negative": {"flat": -10},
            "positive": {"flat": -10, "share": -0.5},
        },
    )
    stakes = Stakes.of(payoffs, pd.DataFrame({"worth": [100, 20]}), "worth")
    assert stakes.value([False, True], [0.4, 0.4]).tolist() == pytest.approx([-30, -8])
    assert stakes.gain([0.4, 0.4]).tolist() == pytest.approx([-10, 6])
    assert stakes.thresholds().tolist() == [0.2, 1] and stakes.break_even() is None
