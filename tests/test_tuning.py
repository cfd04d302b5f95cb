import numpy as np
import pandas as pd
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from kickbook.compute import cache
from kickbook.learn.folds import preprocess_folds
from kickbook.learn.tuning.search import known_to, tune
from kickbook.learn.tuning.trials import EarlyStopping, outline, run_trial, within

from tuned.boosting import XGBoost
from tuned.linear import Logistic
from tuned.neural_net import NeuralNet
from tuned.report import space_table, trial_table

SPACE = {"alpha": FloatDistribution(5e-5, 0.5, log=True)}
SEARCHES = [
    (Logistic(epochs=20), SPACE),
    (XGBoost(subsample=0.7, epochs=30), {"max_depth": IntDistribution(1, 6)}),
    (NeuralNet(epochs=7), {"learning_rate": FloatDistribution(1e-4, 5e-2, log=True)}),
]


@pytest.fixture(scope="module")
def folds(small_training):
    return preprocess_folds(small_training)


@pytest.mark.parametrize(("model", "space"), SEARCHES, ids=["logistic", "xgboost", "net"])
def test_an_extended_study_equals_an_uninterrupted_one(model, space, folds, tmp_path):
    uninterrupted = tune(model, space, folds, n_trials=24, seed=3).trials()
    cache.keep_in(tmp_path)
    tune(model, space, folds, n_trials=15, seed=3)
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.pkl")}
    pd.testing.assert_frame_equal(tune(model, space, folds, 24, seed=3).trials(), uninterrupted)
    pd.testing.assert_frame_equal(tune(model, space, folds, 5, 3).trials(), uninterrupted.head(5))
    assert len(stored) == 15 and len(list(tmp_path.rglob("*.pkl"))) == 24
    assert all(path.stat().st_mtime_ns == written for path, written in stored.items())


def test_overlapping_trials_equal_a_plain_loop(folds):
    model, trials = Logistic(epochs=20, seed=3), []
    for number in range(20):
        known = [outline(trials[earlier]) for earlier in known_to(number)]
        trials.append(run_trial(model, SPACE, folds, known, number, None if number else {}))
    found = tune(model, SPACE, folds, n_trials=20, seed=3).trials()
    assert found["alpha"].tolist() == [trial.params["alpha"] for trial in trials]
    assert set(found["state"]) == {"complete", "pruned"}


def test_seed_and_data_each_get_their_own_study(folds, tmp_path):
    cache.keep_in(tmp_path)
    values = [
        tune(Logistic(epochs=3), SPACE, some, n_trials=1, seed=seed).best.value
        for some, seed in [(folds, 1), (folds, 2), (folds[:2], 1)]
    ]
    assert len(set(values)) == 3


def test_value_is_the_mean_best_score_and_epochs_the_median(folds):
    search = tune(SEARCHES[1][0], SEARCHES[1][1], folds, n_trials=3, seed=0)
    curves = search.best.user_attrs["curves"]
    assert search.best.value == pytest.approx(np.mean([curve.min() for curve in curves]))
    assert search.best_model().epochs == np.median([curve.argmin() + 1 for curve in curves])


def test_early_stopping_ignores_gains_under_the_tolerance():
    watch = EarlyStopping(NeuralNet())
    stops = [watch(score) for score in [0.7, 0.6, *[0.59995] * 12]]
    assert (stops.index(True), watch.best_epoch, watch.best) == (6, 2, 0.6)


def test_a_linear_model_counts_where_it_settles_and_not_where_it_was_best():
    watch = EarlyStopping(Logistic())
    stops = [watch(score) for score in [0.7, 0.5, *[0.6] * 5]]
    assert (stops.index(True), watch.best_epoch, watch.best) == (5, 3, 0.6)


def test_a_best_value_on_the_edge_is_named(folds):
    search = tune(XGBoost(epochs=1), {"max_depth": IntDistribution(1, 2)}, folds, 8, seed=0)
    assert space_table(search).loc[0, ["best", "on_edge"]].tolist() == [2, "upper"]


def test_a_trial_runs_every_fold_only_if_it_is_among_the_best_on_the_first(folds):
    # One round leaves Hyperband nothing to judge.
    space = {"learning_rate": FloatDistribution(0.01, 1)}
    trials = tune(XGBoost(epochs=1), space, folds, n_trials=20, seed=0).study.trials
    assert 100 <= folds[0].y_valid.sum() < 140
    one_in = folds[0].y_valid.sum() // 20
    first = [trial.user_attrs["curves"][0][0] for trial in trials]
    for number, trial in enumerate(trials):
        ahead = sum(first[earlier] <= first[number] for earlier in known_to(number))
        places = 2 + len(known_to(number)) // one_in
        expected = ("COMPLETE", 3) if ahead < places else ("PRUNED", 1)
        assert (trial.state.name, len(trial.user_attrs["curves"])) == expected


def test_a_search_begins_with_its_starts_and_hyperband_spares_them(folds):
    # The later ones are poor, and the last lies outside the space.
    starts = [{"alpha": alpha, "l1_ratio": 1} for alpha in [1e-3, 0.05, 0.1, 0.2, 0.3, 9]]
    space = SPACE | {"l1_ratio": FloatDistribution(0, 1)}
    trials = trial_table(tune(Logistic(), space, folds, 8, seed=0, starts=starts)).head(6)
    assert trials["alpha"].tolist() == [1e-3, 0.05, 0.1, 0.2, 0.3, 0.5]
    assert set(trials["ended_after"]) == {"all folds", "first fold"}
    assert (trials["mean_of_folds"].isna() == (trials["state"] == "pruned")).all()


def test_a_start_is_moved_into_the_space_or_left_to_the_sampler():
    space = {name: IntDistribution(2, 10, step=4) for name in ("low", "between", "word", "absent")}
    space |= {name: CategoricalDistribution(["a", None]) for name in ("listed", "unlisted")}
    start = {"low": 0, "between": 7, "word": "sqrt", "listed": None, "unlisted": "b", "other": 1}
    assert within(space, start) == {"low": 2, "between": 6, "listed": None}


@pytest.mark.parametrize(("rate", "rounds"), [(0.2, [8, 23]), (0.025, [60, 180])])
def test_checkpoints_come_after_equal_distances_at_any_rate(rate, rounds):
    met = []
    watch = EarlyStopping(XGBoost(rate), lambda *_: bool(met.append(len(watch.scores))))
    assert not any(watch(1 / epoch) for epoch in range(1, 2 * rounds[1]))
    assert met == rounds


def test_two_trials_can_always_overlap_and_more_in_a_long_search():
    assert [len(known_to(number)) for number in (0, 1, 2, 10, 500)] == [0, 0, 1, 7, 399]
