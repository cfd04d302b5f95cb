"""The shared notebooks on a study with a time column and no cars."""

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import copy_book, enter
from scipy.special import expit

from kickbook import runner
from kickbook.plan import Planner
from kickbook.settings import Settings

STUDY = {
    "version": 1,
    "data": "loans.csv",
    "target": "late",
    "positive": "yes",
    "time": "opened",
    "columns": {"opened": "date", "income": "number", "branch": "category"},
}


def loans():
    random = np.random.default_rng(0)
    income, branch = random.normal(size=2000), random.integers(20, size=2000)
    late = random.random(2000) < expit(-2 - 1.2 * income + (branch < 5))
    opened = pd.date_range("2015-01-01", periods=2000)[random.permutation(2000)]
    table = {"opened": opened, "income": income, "branch": [f"b{n}" for n in branch]}
    return pd.DataFrame({**table, "late": np.where(late, "yes", "no")})


def run_testing(book, table):
    table.to_csv(book / "loans.csv", index=False)
    plan = Planner(Settings.load({"n_trials": 3})).plan("testing")
    runner.ensure(plan)
    return plan


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The test run, and the same again with every test row's label flipped."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        book = enter(copy_book(tmp_path_factory.mktemp("loans")), monkeypatch)
        (book / "study.yml").write_text(yaml.safe_dump(STUDY))
        table = loans()
        first = run_testing(book, table).folder
        tested = pd.read_csv(first / "predictions.csv")["row"]
        table.loc[tested, "late"] = table.loc[tested, "late"].map({"yes": "no", "no": "yes"})
        # Fitted afresh, so that equal results are not just the cache's.
        (book / ".kickbook/fits").rename(book / "old_fits")
        (book / ".kickbook/studies").rename(book / "old_studies")
        return first, run_testing(book, table).folder


def test_the_latest_rows_are_tested_and_the_models_learn(runs):
    predictions, table = pd.read_csv(runs[0] / "predictions.csv"), loans()
    assert list(predictions)[:7] == [
        "row",
        "label",
        "dummy",
        "logistic",
        "svm",
        "xgboost",
        "neural_net",
    ]
    tested = table.index.isin(predictions["row"])
    assert table["opened"][tested].min() > table["opened"][~tested].max()
    assert tested.mean() == pytest.approx(0.2, abs=0.001)
    assert (predictions["label"] == (table["late"][tested] == "yes").to_numpy()).all()
    assert pd.read_csv(runs[0] / "metrics.csv", index_col="model").loc["logistic", "auc"] > 0.7


def test_test_labels_change_no_model_threshold_or_prediction(runs):
    first, flipped = (pd.read_csv(run / "predictions.csv") for run in runs)
    assert (first["label"] != flipped["label"]).all()
    pd.testing.assert_frame_equal(
        first.drop(columns="label"), flipped.drop(columns="label"), check_exact=True
    )
    assert (runs[0] / "choices.csv").read_text() == (runs[1] / "choices.csv").read_text()
