"""`kickbook score` loses no file, and scores nothing that it shouldn't."""

import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import enter, execute_here, write_notebook
from odd_studies import OFFER, edit_study, export_model, new_book, score

from kickbook.book import runner
from kickbook.commands import cli


def loans(n=1000, seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "loan": [f"L{number}" for number in range(n)],
            "income": random.normal(50_000, 12_000, n).round(),
            "debt": np.where(random.random(n) < 0.3, np.nan, random.gamma(2, 500, n).round()),
            "branch": random.choice(list("abc"), n),
        }
    )
    return rows.assign(y=(random.random(n) < 0.1 + 0.4 * (rows["income"] < 42_000)).astype(int))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(runner, "_execute", execute_here)
        book = enter(tmp_path_factory.mktemp("trained"), monkeypatch)
        new_book(loans(), "--amount", "income", payoffs="resale", params={"n_trials": 2})
        export_model()
    return book


@pytest.fixture(autouse=True)
def copy_of_it(trained, empty_folder):
    shutil.copytree(trained, empty_folder, dirs_exist_ok=True)
    loans(50, seed=1).to_csv("new.csv", index=False)


def score_into(out):
    cli.main(["score", "new.csv", "--out", out])


@pytest.mark.parametrize(
    "name", ["table.csv", "study.yml", "model/model.json", "noted.csv", "x.gz"]
)
@pytest.mark.parametrize("by_link", [False, True])
def test_only_earlier_scores_are_replaced(name, by_link):
    score(loans(5)).assign(my_note="called").to_csv("noted.csv", index=False)
    Path("x.gz").write_bytes(bytes(range(256)))
    Path("link").symlink_to(name)
    before = Path(name).read_bytes()
    with pytest.raises(SystemExit, match="not a file of scores"):
        score_into("link" if by_link else name)
    assert Path(name).read_bytes() == before


def test_a_link_is_written_through_and_the_files_mode_is_kept():
    Path("link").symlink_to("scores.csv")
    score_into("link")
    Path("scores.csv").chmod(0o600)
    loans(7).to_csv("new.csv", index=False)
    score_into("link")
    assert Path("link").is_symlink() and len(pd.read_csv("scores.csv")) == 7
    assert Path("scores.csv").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_through():
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as reader:
        received = reader.submit(Path("pipe").read_text)
        score_into("pipe")
    assert len(pd.read_csv(io.StringIO(received.result()))) == 50 and Path("pipe").is_fifo()


def test_standard_output_gets_the_scores_alone_and_is_appended_to():
    Path("log").write_text("earlier\n")
    command = [
        sys.executable,
        "-c",
        "from kickbook.commands.cli import main; main()",
        "score",
        "new.csv",
    ]
    with Path("log").open("a") as log:
        told = subprocess.run(
            [*command, "--out", "/dev/stdout"], stdout=log, stderr=subprocess.PIPE
        )
    assert Path("log").read_text().startswith("earlier\nrow,loan,") and b"Scored 50" in told.stderr
    assert len(pd.read_csv("log", skiprows=1)) == 50


def replace_in(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (lambda: replace_in("study.yml", "  debt: number\n", ""), "the column 'debt' was removed"),
        (lambda: replace_in("study.yml", "debt: number", "debt: category"), "now a category"),
        (lambda: edit_study(positive="0"), "'positive' changed in study.yml"),
        (lambda: edit_study(payoffs=OFFER), "'payoffs' changed in study.yml"),
        (lambda: replace_in("params.yml", "2", "2\nmargin: 0.3"), "'margin' is now 0.3"),
        (lambda: replace_in("params.yml", "2", "9"), "'n_trials' is now 9"),
        (lambda: replace_in("table.csv", ",0\n", ",1\n"), "the training table changed"),
        (lambda: replace_in("notebooks/tune_svm.ipynb", "1e-7", "1e-3"), "tune_svm.ipynb changed"),
    ],
)
def test_a_model_that_the_book_has_left_behind_is_refused(edit, change):
    edit()
    with pytest.raises(SystemExit, match=f"out of date.*{change}.*quarto render chapters/testing"):
        score_into("scores.csv")
    assert not Path("scores.csv").exists()


def test_a_model_whose_notebook_is_deleted_is_refused():
    write_notebook(
        Path(),
        "tune_other",
        'from kickbook import Run\nrun = Run("tune_other", globals())\n'
        'for name in ("model", "held_out"): run.save(name, run.load("tune_svm", name))',
        needs='upstream = ["tune_svm"]',
    )
    export_model()
    Path("notebooks/tune_other.ipynb").unlink()
    with pytest.raises(SystemExit, match=r"tune_other\.ipynb is no longer used"):
        score_into("scores.csv")


def test_edits_that_change_no_decision_leave_the_model_in_use():
    before = score(loans(20))
    edit_study(nouns={"row": "loan"}, segments=["branch"])
    replace_in("params.yml", "2", "2\nn_bootstrap: 500\nlabel_delay: 5")
    replace_in("notebooks/testing.ipynb", "The finished models", "The models")
    Path("table.csv").unlink()
    pd.testing.assert_frame_equal(score(loans(20)), before)


@pytest.mark.parametrize("n_rows", [1, 199, 1000])
def test_an_input_that_has_gone_empty_is_refused_at_any_size(n_rows):
    rows = loans(n_rows).assign(income=np.nan)
    with pytest.raises(SystemExit, match=r"No row has a value for 'income'.*--allow-empty income"):
        score(rows)
    assert len(score(rows, "--allow-empty", "INCOME")) == n_rows


def test_an_input_that_was_often_missing_may_be_so_in_a_few_rows_but_not_in_many():
    assert len(score(loans(2).assign(debt=np.nan))) == 2
    with pytest.raises(SystemExit, match="No row has a value for 'debt'"):
        score(loans(40).assign(debt=np.nan))


@pytest.mark.parametrize("n_rows", [1, 20, 199])
@pytest.mark.parametrize("factor", [1, 1e-3, 100])
def test_other_units_are_counted_by_column_at_any_size(n_rows, factor, capsys):
    rows = loans(n_rows, seed=2)
    score(rows.assign(income=rows["income"] * factor))
    report = capsys.readouterr().out
    expected = "none" if factor == 1 else f"'income' ({n_rows} rows)"
    assert f"far outside the training range: {expected}." in report
    assert ("'income'" in report.split("Drift")[1]) == (factor != 1 and n_rows > 1)
