"""A reader's own study, with a time column and no cars: from `kickbook new` to `kickbook score`."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import REPOSITORY, enter, execute_here, text_of
from scipy.special import expit

from kickbook.book import export, runner
from kickbook.book.plan import Planner
from kickbook.book.settings import Settings
from kickbook.commands import cli

BRANCHES = ["<script>", "{{< env HOME >}}", "$x_$", "@name", "=1+1", "NA", "007"]
BRANCH = "@branch [$é_$, <b>] {{< env HOME >}}"


def loans():
    random = np.random.default_rng(0)
    income, branch = random.normal(size=1500), random.integers(len(BRANCHES), size=1500)
    late = random.random(1500) < expit(-2.5 - income + 2.5 * (branch < 2))
    return pd.DataFrame(
        {
            "loan": [f"=LOAN{n}" for n in range(1500)],
            "opened": pd.date_range("2015-01-01", periods=1500)[random.permutation(1500)],
            "income": np.select([income > 2.5, income < -2.5], [np.inf, np.nan], income),
            BRANCH: np.array(BRANCHES)[branch],
            "notes": None,
            "late": np.where(late, "yes", "no"),
        }
    )


NEW = ["new", ".", "--data", "loans.csv", "--target", "late", "--time", "opened"]


def run_testing(book, table):
    table.to_csv(book / "loans.csv", index=False)
    plan = Planner(Settings.load()).plan("testing")
    runner.ensure(plan)
    return plan


@pytest.fixture(scope="module")
def own_book(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        book = enter(tmp_path_factory.mktemp("loans"), monkeypatch)
        monkeypatch.setattr(runner, "_execute", execute_here)
        loans().to_csv("loans.csv", index=False)
        cli.main(NEW)
        lasting = "{n_trials: 2, blend_candidates: 3, max_rows: 5000, n_bootstrap: 200}"
        (book / "params.yml").write_text(lasting)
        yield book


@pytest.fixture(scope="module")
def runs(own_book):
    """The test run, and the same again with every test row's label flipped."""
    table = loans()
    first = run_testing(own_book, table)
    tested = pd.read_csv(first.folder / "predictions.csv")["row"]
    table.loc[tested, "late"] = table.loc[tested, "late"].map({"yes": "no", "no": "yes"})
    # Fits are keyed by their inputs, so anything that read a test label would be fitted anew.
    return first, run_testing(own_book, table)


def put_in_place(plan, profile=None, one_off=None, stand_in=False):
    described = json.loads((plan.folder / "facts.json").read_text())["export"]
    export.export(plan, described, Settings.load(one_off, profile), stand_in)


@pytest.fixture
def exported(own_book, runs):
    shutil.rmtree(own_book / "model", ignore_errors=True)
    loans().to_csv("loans.csv", index=False)
    put_in_place(runs[0])
    return runs[0]


def score(table, **saving):
    table.to_csv("new.csv", index=False, **saving)
    cli.main(["score", "new.csv", "--out", "scores.csv"])
    return pd.read_csv("scores.csv")


def test_the_latest_rows_are_tested_and_the_models_learn(runs):
    predictions, table = pd.read_csv(runs[0].folder / "predictions.csv"), loans()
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
    assert (
        pd.read_csv(runs[0].folder / "metrics.csv", index_col="model").loc["logistic", "auc"] > 0.7
    )


def test_test_labels_change_no_model_threshold_or_prediction(runs):
    first, flipped = (pd.read_csv(run.folder / "predictions.csv") for run in runs)
    assert (first["label"] != flipped["label"]).all()
    pd.testing.assert_frame_equal(
        first.drop(columns="label"), flipped.drop(columns="label"), check_exact=True
    )
    assert (runs[0].folder / "choices.csv").read_text() == (
        runs[1].folder / "choices.csv"
    ).read_text()


def test_scoring_a_file_gives_the_probabilities_of_the_refitted_favourite(exported, runs, capsys):
    scores, tested = score(loans()), pd.read_csv(exported.folder / "predictions.csv")
    manifest, rows = export.read_manifest(), exported.upstream["prepare"].load("test").rows
    own, flipped = (run.load("scorer").model.predict_proba(rows)[:, 1] for run in runs)
    np.testing.assert_allclose(scores["probability"][rows.index], own, 1e-9)
    # It has learnt from the test rows' labels too.
    assert (
        np.corrcoef(own, tested[manifest.model])[0, 1] > 0.9 and flipped.mean() > own.mean() + 0.05
    )
    assert list(scores)[:5] == ["row", "loan", "probability", "decision", "expected_value"]
    assert scores["loan"][1] == "'=LOAN1" and scores["expected_value"].isna().all()
    flagged = scores["probability"] >= manifest.f1_threshold
    assert ((scores["decision"] == "flag") == flagged).all()
    riskiest = scores.loc[scores["probability"].idxmax()]
    assert riskiest["approximate_reason_1"].startswith(("income is -", f"'{BRANCH} is "))
    assert "Scored 1,500 rows with" in capsys.readouterr().out


def test_order_case_dialect_and_extra_columns_change_no_score(exported):
    other = loans()[["income", BRANCH, "opened"]].assign(extra=1).iloc[:, ::-1]
    other[BRANCH] = other[BRANCH].str.upper()
    found = score(other.rename(columns=str.upper), sep=";", decimal=",", encoding="utf-16")
    np.testing.assert_allclose(found["probability"], score(loans())["probability"], 1e-9)


def test_unseen_levels_and_drift_are_reported(exported, capsys):
    table = loans()
    table["income"] += 3
    table.loc[:9, BRANCH] = "new"
    assert score(table)["probability"].between(0, 1).all()
    report = capsys.readouterr().out
    assert "(10 rows)" in report and re.search(r"Drift.*'income'", report)


def test_a_missing_column_is_named_and_the_old_scores_survive(exported):
    before = score(loans())
    with pytest.raises(SystemExit, match="no column 'income'"):
        score(loans().drop(columns="income"))
    pd.testing.assert_frame_equal(pd.read_csv("scores.csv"), before)
    with pytest.raises(SystemExit, match="file that is being scored"):
        cli.main(["score", "new.csv", "--out", "new.csv"])


def test_decisions_follow_the_payoffs_when_there_are_some(exported, own_book):
    path = own_book / "model/model.json"
    manifest = json.loads(path.read_text())
    call = {"name": "call", "negative": {"flat": -1}, "positive": {"flat": 3}}
    path.write_text(
        json.dumps(manifest | {"payoffs": {"low_risk": {"name": "wait"}, "high_risk": call}})
    )
    scores = score(loans())
    assert ((scores["decision"] == "call") == (scores["probability"] >= 0.25)).all()
    np.testing.assert_allclose(
        scores["expected_value"], (4 * scores["probability"] - 1).clip(0), atol=1e-9
    )


@pytest.mark.parametrize(
    "trial", [{"profile": "quick"}, {"one_off": {"seed": 1}}, {"stand_in": True}]
)
def test_a_trial_run_never_replaces_a_real_model(exported, runs, own_book, trial):
    real = export.read_manifest()
    put_in_place(runs[1], **trial)
    assert export.read_manifest() == real
    put_in_place(runs[1])
    assert [path.name for path in (own_book / "model").glob("*.pkl")] == [
        f"model-{runs[1].key}.pkl"
    ]


def test_a_missing_or_outdated_model_gives_the_command_that_rebuilds_it(exported, own_book):
    path = own_book / "model/model.json"
    path.write_text(json.dumps({"model": "blend", "code": "older"}))
    with pytest.raises(SystemExit, match=r"earlier release.*quarto render"):
        score(loans())
    path.unlink()
    with pytest.raises(SystemExit, match=r"no model.*quarto render"):
        score(loans())


@pytest.mark.book
def test_a_wheel_makes_a_book_in_which_text_stays_text(tmp_path, monkeypatch):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index"]
    subprocess.run(
        [*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path, REPOSITORY], check=True
    )
    subprocess.run(
        [*pip, "install", *offline, "-t", tmp_path / "site", *tmp_path.glob("*.whl")], check=True
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    (tmp_path / "book").mkdir()
    book = enter(tmp_path / "book", monkeypatch)
    loans().to_csv("loans.csv", index=False)
    for command in ([tmp_path / "site/bin/kickbook", *NEW], ["quarto", "render"]):
        subprocess.run(command, check=True)

    assert ".whl" in (book / "environment.yml").read_text()
    assert export.read_manifest().provisional == "the quick profile"
    pages = [book / "_book/index.html", *(book / "_book/chapters").glob("*.html")]
    assert len(pages) == (book / "_quarto.yml").read_text().count(".qmd") > 12
    assert BRANCH in text_of(pages[0]) and BRANCH in text_of(book / "_book/chapters/data.html")
    assert "Skipped: this check needs a group" in text_of(book / "_book/chapters/robustness.html")
    for page in pages:
        assert not re.findall(r"(?i)\bcars?\b|\bkicks?\b|\?@|\bnan\b", text_of(page)), page.name
        main = page.read_text().split("<main")[1].split("</main>")[0]
        assert not re.findall(r'<script|<b>|data-cites="(?![a-z]+\d{4})|LOAN\d', main), page.name
    offered = list((book / "_book/results/notebooks").glob("*/*"))
    assert offered and not any(re.search(r"LOAN\d|<b>", path.read_text()) for path in offered)
    for table in (book / "_book").rglob("*.csv"):
        assert not re.findall(r'(?m)(?:^|,)"?[=@]|LOAN\d', table.read_text()), table.name
