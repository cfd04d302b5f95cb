"""The pieces behind the chapters on ensembles, prices, imbalance and robustness."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_pinball_loss
from sklearn.utils.class_weight import compute_sample_weight

from kickbook.learn.features.binning import Bins, stability_index

from cars.prices import OverpayingLoss, pinball, price_inputs
from treatments import Treated
from worked_tree import grow, prune


@pytest.mark.parametrize(
    ("predicted", "quantile", "loss"),
    [(15, 0.1, 4.5), (15, 0.9, 0.5), (5, 0.1, 0.5), (5, 0.9, 4.5)],
)
def test_pinball(predicted, quantile, loss):
    assert pinball(10, predicted, quantile) == pytest.approx(loss)
    assert mean_pinball_loss([10], [predicted], alpha=quantile) == pytest.approx(loss)


def test_overpaying_loss_by_hand():
    gradient, curvature = OverpayingLoss(4)(np.array([10.0, 10]), np.array([12.0, 7]))
    assert (gradient.tolist(), curvature.tolist()) == ([8, -3], [4, 1])


def test_price_inputs_do_not_read_a_new_cars_cost(small_training):
    known, new = small_training.rows[:2000].dropna(subset="VehBCost"), small_training.rows[2000:]
    inputs = [
        price_inputs(known, c, small_training.splitter)[1] for c in (new, new.assign(VehBCost=9.0))
    ]
    np.testing.assert_array_equal(*inputs)


def test_worked_tree_by_hand():
    y = np.array([0, 0, 0, 0, 1, 1, 1, 0])
    root = grow(np.arange(1.0, 9), 0.5 - y, np.full(8, 0.25), reg_lambda=1, depth=2)
    assert (root.cut, root.gain) == pytest.approx((4.5, 4 / 2 + 1 / 2 - 1 / 3))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("reg_lambda", "gamma"), [(0.1, 0), (1, 0), (1, 1.5), (10, 0.5)])
def test_worked_tree_has_xgboosts_gains(seed, reg_lambda, gamma):
    random = np.random.default_rng(seed)
    x, y, p = np.arange(30.0), random.integers(2, size=30), random.uniform(0.2, 0.8, 30)
    settings = {
        "objective": "binary:logistic",
        "tree_method": "exact",
        "max_depth": 3,
        "nthread": 1,
    }
    settings |= {"min_child_weight": 0, "reg_lambda": reg_lambda, "gamma": gamma}
    rows = xgboost.DMatrix(x[:, None], y, base_margin=logit(p))
    theirs = xgboost.train(settings, rows, 1).trees_to_dataframe().query("Feature != 'Leaf'")

    def gains(node):
        return [node.gain, *(g for c in node.children for g in gains(c))] if node.children else []

    ours = gains(prune(grow(x, p - y, p * (1 - p), reg_lambda, 3), gamma))
    assert sorted(ours) == pytest.approx(sorted(theirs["Gain"]), abs=1e-4)


@pytest.fixture(scope="module")
def rare():
    random = np.random.default_rng(0)
    X = random.random((3000, 3), dtype=np.float32)
    return X, (random.random(3000) < expit(3 * X[:, 0] - 4)).astype(int)


@pytest.mark.parametrize(("treatment", "weights"), [("none", None), ("class_weights", "balanced")])
def test_treated_logistic_equals_scikit_learn(rare, treatment, weights):
    expected = (
        LogisticRegression(class_weight=weights, tol=1e-8).fit(*rare).decision_function(rare[0])
    )
    found = Treated("logistic", treatment, 0).fit(*rare).decision_function(rare[0])
    np.testing.assert_allclose(found, expected, atol=0.02)


@pytest.mark.parametrize("treatment", ["none", "class_weights", "focal_loss"])
def test_treated_xgboost_equals_its_own_log_loss(rare, treatment, monkeypatch):
    # With hardly any focus, the derivatives must be log loss's.
    monkeypatch.setattr("treatments.FOCAL_GAMMA", 1e-9)
    # Fewer values than bins, so that the weights can't move the bins' edges.
    X, y = rare[0].round(1), rare[1]
    weights = compute_sample_weight("balanced" if treatment == "class_weights" else None, y)
    settings = {"learning_rate": 0.08, "max_depth": 4, "colsample_bytree": 0.5, "max_bin": 64}
    own = xgboost.XGBClassifier(n_estimators=150, base_score=0.5, random_state=0, **settings)
    own.fit(X, y, sample_weight=weights)
    found = expit(Treated("xgboost", treatment, 0).fit(X, y).decision_function(X))
    assert np.abs(found - own.predict_proba(X)[:, 1]).mean() < 0.003


@pytest.mark.parametrize("treatment", ["undersampling", "smote"])
def test_resampling_moves_the_log_odds_by_the_prior(rare, treatment):
    plain, resampled = (Treated("logistic", t, 0).fit(*rare) for t in ("none", treatment))
    shift = resampled.decision_function(rare[0]) - plain.decision_function(rare[0])
    assert shift.mean() == pytest.approx(-logit(rare[1].mean()), abs=0.2)


def test_bins_keep_gaps_and_new_levels_apart():
    for known, new, expected in [
        (list("aab"), ["a", "z", None], ["a", "(other)", "(missing)"]),
        ([1.0, 2, 3, 4], [0, 2, 2.5, None], ["up to 2", "up to 2", "over 2", "(missing)"]),
    ]:
        bins = Bins.of(pd.Series(known), 2)
        assert [bins.name(position) for position in bins.positions(pd.Series(new))] == expected


def test_stability_index_by_hand():
    index = stability_index(np.array([0.5, 0.5]), np.array([0.25, 0.75]))
    assert index == pytest.approx(0.25 * np.log(3))
