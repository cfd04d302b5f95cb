import numpy as np
import pandas as pd
import pytest

from kickbook.decisions import Ranking, Stakes
from kickbook.study import Payoffs


def auction(seed, n_cars=60):
    random = np.random.default_rng(seed)
    cost, risk = random.integers(1000, 9000, n_cars), random.random(n_cars).round(1) / 2
    stakes = Stakes.of(Payoffs.resale(0.1, 0.2), pd.DataFrame({"cost": cost}), "cost")
    return stakes, cost, risk, (random.random(n_cars) < risk).astype(int)


def plain_profit(cost, risk, kick, threshold, cap):
    profit = bought = 0
    for car in sorted(range(len(cost)), key=lambda car: risk[car])[:cap]:
        if risk[car] < threshold:
            bought += 1
            profit += 0.2 * cost[car] - cost[car] if kick[car] else 0.1 * cost[car]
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
