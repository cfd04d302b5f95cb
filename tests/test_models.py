import pickle

import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from conftest import simulated_training
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from kickbook.compute.devices import missing_for_cuda
from kickbook.data.study import Payoffs
from kickbook.evaluate.decisions import Stakes
from kickbook.learn.calibration import Calibrator
from kickbook.learn.final import finish
from kickbook.learn.folds import Fold, preprocess
from kickbook.learn.models.stepwise import calibrated_log_loss
from kickbook.learn.tuning.trials import EarlyStopping

from cars.simulate import simulate_cars
from tuned.boosting import XGBoost
from tuned.linear import KernelSVM, Logistic
from tuned.networks import FocalModule, focal_loss, selu_layers
from tuned.neural_net import NeuralNet

MODELS = [
    Logistic(epochs=10),
    KernelSVM(epochs=10),
    XGBoost(max_depth=3, epochs=60),
    NeuralNet(focal_alpha=0.2, focal_gamma=2, epochs=12),
]


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: type(model).__name__)
def finished(request):
    return finish(request.param, simulated_training(25_000))[0]


@pytest.fixture(scope="module")
def fresh_cars():
    return simulate_cars(30_000, seed=99)


def test_the_final_model_is_calibrated_against_the_true_risk(finished, fresh_cars):
    cars, _, truth = fresh_cars
    risk = finished.predict_proba(cars)[:, 1]
    bins = pd.DataFrame({"risk": risk, "truth": truth}).groupby(pd.qcut(risk, 10)).mean()
    np.testing.assert_allclose(bins["risk"], bins["truth"], rtol=0.12, atol=0.012)


def test_profit_lies_between_no_model_and_the_true_risk(finished, fresh_cars):
    cars, _, truth = fresh_cars
    stakes = Stakes.of(Payoffs.resale(0.1, 0.2), cars.fillna({"VehBCost": 0}), "VehBCost")
    risk = finished.predict_proba(cars)[:, 1]
    earned = stakes.value(stakes.gain(risk) > 0, truth).sum()
    ceiling = stakes.value(truth < 1 / 9, truth).sum()
    assert max(stakes.value(True, truth).sum(), 0) < 0.5 * ceiling < earned < ceiling


def test_a_car_scores_the_same_alone_even_with_gaps_and_new_levels(finished, fresh_cars):
    cars = fresh_cars[0].head(8).copy()
    cars.loc[0, cars.select_dtypes("str").columns] = "NEVER SEEN"
    cars.loc[1, :] = np.nan
    cars.loc[2, ["VehBCost", "MMRAcquisitionAuctionAveragePrice", "VehYear"]] = [1, 0, 2030]
    together = finished.predict_proba(cars)[:, 1]
    restored = pickle.loads(pickle.dumps(finished))
    alone = [restored.predict_proba(cars.iloc[[row]])[0, 1] for row in range(len(cars))]
    assert ((together > 0) & (together < 1)).all()
    np.testing.assert_allclose(alone, together, rtol=1e-9)


@pytest.fixture(scope="module")
def few_causes():
    random = np.random.default_rng(0)
    X = random.random((1500, 20), dtype=np.float32)
    y = (random.random(1500) < expit(-3 + 3 * X[:, 0] - 2 * X[:, 1] + X[:, 2])).astype(int)
    return Fold(X[:1000], y[:1000], X[1000:], y[1000:])


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_logistic_as_a_search_stops_it_agrees_with_saga_zeros_included(few_causes, l1_ratio):
    X, y, ours = few_causes.X, few_causes.y, Logistic(0.01, l1_ratio, balanced=True)
    ours.train(few_causes, watch := EarlyStopping(ours))
    ours.set_params(epochs=watch.best_epoch).fit(X, y)
    saga = LogisticRegression(C=1 / (0.01 * len(y)), l1_ratio=l1_ratio, solver="saga", tol=1e-8)
    saga.set_params(max_iter=5000).fit(X.astype(float), y, compute_sample_weight("balanced", y))
    np.testing.assert_allclose(ours.coef_, saga.coef_[0], atol=2e-3)
    assert ((ours.coef_ == 0) == (saga.coef_[0] == 0)).all()
    assert (ours.coef_ == 0).any() == (l1_ratio > 0)


def test_the_svm_reaches_the_optimum_of_its_linear_program(few_causes):
    X, y = few_causes.X[:, :4], few_causes.y
    svm = KernelSVM(0.005, 1, epochs=100).fit(X, y)
    signed = (2 * y - 1)[:, None] * np.c_[svm.basis_.transform(X), np.ones(len(y))]
    penalty, weights = np.r_[np.full(100, 0.005), 0], compute_sample_weight("balanced", y) / len(y)
    margins = sparse.hstack([-signed, signed, -sparse.eye_array(len(y))])
    best = linprog(np.r_[penalty, penalty, weights], margins, -np.ones(len(y)))
    w = np.r_[svm.coef_, svm.intercept_]
    assert weights @ (1 - signed @ w).clip(0) + penalty @ abs(w) == pytest.approx(
        best.fun, abs=2e-3
    )
    assert (svm.coef_ == 0).sum() == pytest.approx((best.x[:100] == best.x[101:201]).sum(), abs=10)


def test_xgboost_round_by_round_equals_the_library_in_one_call():
    random = np.random.default_rng(0)
    X = random.random((500, 4), dtype=np.float32)
    X[:, 1] = X[:, 1] > 0.7
    y = (random.random(500) < X[:, 0] / 3 + X[:, 1] / 4).astype(int)
    theirs = xgboost.XGBClassifier(n_estimators=9, learning_rate=0.1, max_depth=5, max_bin=64)
    theirs.fit(X, y, sample_weight=compute_sample_weight("balanced", y))
    ours = XGBoost(epochs=9).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("gamma", [0, 0.14, 0.5, 1, 4])
def test_focal_loss_has_finite_gradients_at_extreme_logits(gamma):
    logits = torch.tensor([-100.0, 100, -100, 100], requires_grad=True)
    focal_loss(logits, torch.tensor([0.0, 0, 1, 1]), 0.25, gamma).backward()
    np.testing.assert_allclose(logits.grad, [0, 0.75 / 4, -0.25 / 4, 0], atol=1e-6)


def test_focal_loss_is_weighted_cross_entropy_at_gamma_zero():
    logits, y = torch.linspace(-8, 8, 20), (torch.arange(20) % 3 == 0).float()
    weights = torch.where(y == 1, 0.3, 0.7)
    expected = torch.nn.functional.binary_cross_entropy_with_logits(logits, y, weights)
    assert focal_loss(logits, y, 0.3, 0).item() == pytest.approx(expected.item())


def test_focal_loss_by_hand():
    loss = focal_loss(torch.tensor([0.8]).logit(), torch.ones(1), alpha=0.25, gamma=2)
    assert loss.item() == pytest.approx(-0.25 * 0.2**2 * np.log(0.8), rel=1e-5)


@pytest.mark.parametrize("slope", [0.5, 3, 12])
def test_calibrated_log_loss_is_that_of_a_logistic_regression_on_the_scores(slope):
    random = np.random.default_rng(0)
    scores = random.standard_t(3, size=3000)
    y = (random.random(3000) < expit(slope * (scores - 2) - 2)).astype(int)
    line = LogisticRegression(C=np.inf, tol=1e-9).fit(scores[:, None], y)
    expected = log_loss(y, line.predict_proba(scores[:, None]))
    assert calibrated_log_loss(5 + scores / 100, y) == pytest.approx(expected, abs=2e-5)
    for useless in (-scores, 0 * scores):
        assert calibrated_log_loss(useless, y) == pytest.approx(
            log_loss(y, [y.mean()] * 3000), 1e-3
        )


def test_the_network_scores_in_numpy_as_its_layers_do_in_torch():
    layers, X = selu_layers(5, 2, 16, 0.1).eval(), 3 * torch.randn(50, 5)
    net = NeuralNet(epochs=1).fit(X.numpy(), np.arange(50) % 2)
    with torch.no_grad():
        for layer, (weights, bias) in zip(layers[::3], net.weights_, strict=True):
            layer.weight[:], layer.bias[:] = torch.tensor(weights), torch.tensor(bias)
        np.testing.assert_allclose(net.decision_function(X.numpy()), layers(X), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_network_finds_a_plain_signal_in_a_few_hundred_rows(seed):
    random = np.random.default_rng(seed)
    X = (0.5 + random.normal(size=(480, 2)) / 6).astype(np.float32)
    y = (random.random(480) < expit(9 * (X[:, 0] - 0.5) - 2)).astype(int)
    net = NeuralNet(batch_size=0, standardise=True, seed=seed)
    net.train(Fold(X[:320], y[:320], X[320:], y[320:]), watch := EarlyStopping(net))
    net.set_params(epochs=watch.best_epoch).fit(X, y)
    assert np.corrcoef(net.decision_function(X), X[:, 0])[0, 1] > 0.85


def test_calibrator_recovers_a_bent_map():
    random = np.random.default_rng(0)
    scores = random.normal(size=100_000)
    truth = expit(-2.5 + 0.5 * scores + 1.5 * np.maximum(scores - 1, 0))
    calibrator = Calibrator().fit(scores, (random.random(len(scores)) < truth).astype(int))
    assert np.abs(calibrator.predict(scores) - truth).mean() < 0.004


@pytest.mark.parametrize("slope", [-2, 0, 1, 50])
def test_calibrator_is_strictly_increasing_even_on_useless_scores(slope):
    random = np.random.default_rng(1)
    scores = random.normal(size=5000)
    y = (random.random(5000) < expit(slope * scores - 1)).astype(int)
    assert (np.diff(Calibrator().fit(scores, y).predict(np.linspace(-0.5, 0.5, 200))) > 0).all()


@pytest.mark.parametrize("model", [XGBoost(epochs=30), NeuralNet(epochs=8)], ids=["xgboost", "net"])
def test_a_model_from_the_gpu_ranks_like_one_from_the_processor(model, small_training):
    if reason := missing_for_cuda():
        pytest.skip(reason)
    fold = preprocess(small_training, *small_training.splits()[0])
    fitted = [
        clone(model).set_params(device=d).train(fold, lambda _: False) for d in ("cpu", "cuda")
    ]
    scores = [pickle.loads(pickle.dumps(m)).decision_function(fold.X_valid) for m in fitted]
    assert np.corrcoef(scores)[0, 1] > 0.9


def test_the_networks_average_moves_one_part_in_its_memory_towards_the_weights():
    layers = selu_layers(3, 1, 4, 0.0)
    module = FocalModule(layers, NeuralNet(), memory=4)
    start = layers[0].weight.detach().clone()
    with torch.no_grad():
        layers[0].weight += 1
    module.after_step()
    np.testing.assert_allclose(module.averaged[0].weight, start + 0.25, atol=1e-6)


def test_a_network_that_is_wrecked_late_keeps_its_last_good_epoch(small_training, monkeypatch):
    fold, steps = preprocess(small_training, *small_training.splits()[0]), iter(range(1000))
    sound = NeuralNet(epochs=10, batch_size=200).fit(fold.X, fold.y)
    average = FocalModule.after_step

    def wrecked_after_ten_epochs(module):
        average(module)
        if next(steps) >= 100:
            module.averaged[0].weight.zero_()

    monkeypatch.setattr(FocalModule, "after_step", wrecked_after_ten_epochs)
    rescued = NeuralNet(epochs=15, batch_size=200).fit(fold.X, fold.y)
    np.testing.assert_array_equal(
        rescued.decision_function(fold.X), sound.decision_function(fold.X)
    )
