"""XGBoost's held-out log loss against seconds: untuned, under FLAML, and under the book's search.

Each has every core and the same features, and pays for its preprocessing and its final fit. None
is calibrated.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import joblib
import pandas as pd
import xgboost
from flaml import AutoML
from flaml.automl.model import XGBoostSklearnEstimator
from problems import Problem, final_of, search_of
from sklearn.metrics import log_loss

from kickbook import preprocess_all
from kickbook.compute import cache
from kickbook.show import plots

# The seconds spent, and the fitted model that they bought.
type Points = Iterator[tuple[float, object]]


def untuned(X, y, seed: int) -> Points:
    started = time.perf_counter()
    model = xgboost.XGBClassifier(random_state=seed).fit(X, y)
    yield time.perf_counter() - started, model


def flaml(X, y, seed: int, seconds: float) -> Points:
    """Its earlier points are its best settings at the time, refitted free of charge."""
    tuner, cores, started = AutoML(), joblib.cpu_count(), time.perf_counter()
    limits = {"estimator_list": ["xgboost"], "time_budget": seconds, "n_jobs": cores}
    tuner.fit(X, y, task="classification", metric="log_loss", seed=seed, verbose=0, **limits)
    spent = time.perf_counter() - started
    for moment in (seconds / 16, seconds / 8, seconds / 4, seconds / 2):
        if found := [config for _, config, at in tuner.config_history.values() if at <= moment]:
            settings = found[-1].get("ml", found[-1]).copy()
            settings.pop("FLAML_sample_size", None)
            model = XGBoostSklearnEstimator(task="binary", n_jobs=cores, **settings)
            model.fit(X, y)
            yield moment, model
    yield spent, tuner


def ours(X, y, problem: Problem, seed: int, seconds: float) -> Points:
    """The search grows by stages. Its first stage always counts, and no other that ends late."""
    n_trials, searching, best = 3, 0.0, None
    while True:
        started = time.perf_counter()
        search = search_of("xgboost", problem.training, n_trials, seed)
        searching += time.perf_counter() - started
        if search.best.number != best:
            best, started = search.best.number, time.perf_counter()
            model = final_of(search).fit(X, y)
            fitting = time.perf_counter() - started
        if searching + fitting > seconds and n_trials > 3:
            return
        yield searching + fitting, model
        affordable = (seconds - searching - fitting) / (searching / n_trials)
        if affordable < 4:
            return
        n_trials += int(min(n_trials, affordable / 2))


def race(problem: Problem, seed: int, seconds: float) -> pd.DataFrame:
    """FLAML has `seconds`, and our search half as many."""
    with tempfile.TemporaryDirectory() as folder:
        cache.keep_in(Path(folder))
        started = time.perf_counter()
        whole = preprocess_all(problem.training)
        preparing = time.perf_counter() - started
        new = whole.preprocessor.transform(problem.new).to_numpy(dtype="float32")
        entries = {
            "untuned": untuned(whole.X, whole.y, seed),
            "FLAML": flaml(whole.X, whole.y, seed, seconds),
            "ours": ours(whole.X, whole.y, problem, seed, seconds / 2 - preparing),
        }
        points = [
            (problem.name, who, preparing + spent, log_loss(problem.labels, fit.predict_proba(new)))
            for who, entry in entries.items()
            for spent, fit in entry
        ]
    cache.keep_in(None)
    return pd.DataFrame(points, columns=["table", "who", "seconds", "loss"])


def standings(points: pd.DataFrame) -> pd.DataFrame:
    last = points.groupby(["table", "who"], sort=False).last()
    table = last["loss"].unstack(sort=False)
    table["ours / FLAML"] = table["ours"] / table["FLAML"]
    table["ours / untuned"] = table["ours"] / table["untuned"]
    return table.join(last["seconds"].unstack(sort=False)[["FLAML", "ours"]], rsuffix=", s")


def plot(points: pd.DataFrame, path: Path) -> None:
    plots.use_theme()
    figure, axes = plots.panels(list(points["table"].unique()), height=1.9)
    for ax, (_, of_table) in zip(axes, points.groupby("table", sort=False), strict=True):
        for (who, line), marks in zip(
            of_table.groupby("who", sort=False), ["s", "--x", "-o"], strict=True
        ):
            ax.plot(line["seconds"], line["loss"], marks, label=who, markersize=4)
        ax.locator_params(nbins=4)
    figure.supxlabel("Seconds")
    figure.supylabel("Held-out log loss")
    plots.legend_above(figure, axes[0])
    figure.savefig(path)
