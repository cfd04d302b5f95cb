"""The book as a reader meets it: rendered by Quarto, here on the stand-ins."""

import re
import subprocess

import pandas as pd
import pytest
from conftest import copy_book, enter, stored_trials, text_of
from site_checks import faults_in_browser


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def test_a_misspelt_parameter_stops_the_render_with_one_line(book):
    result = run("quarto", "render", "chapters/xgboost.qmd", "-P", "n_trails:5")
    assert result.returncode != 0
    assert "Did you mean 'n_trials'?" in result.stderr and "Traceback" not in result.stderr


def test_a_chapter_renders_alone_with_a_one_off_parameter(book):
    result = run("quarto", "render", "chapters/cleaning.qmd", "-P", "max_rows:1500")
    assert result.returncode == 0, result.stderr
    assert "max_rows: 1500" in result.stderr and "Stand-in data" in result.stderr
    page = text_of(book / "_book/chapters/cleaning.html")
    assert "1,500 cars" in page and "1500 (changed)" in page and "simulated cars" in page
    assert (book / "_book/results/cleaning/ledger.csv").exists()
    assert "Unable to resolve" not in result.stderr and "Carvana (2011)" in " ".join(page.split())


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        book = enter(copy_book(tmp_path_factory.mktemp("book")), monkeypatch)
        result = run("quarto", "render")
        assert result.returncode == 0, result.stderr
        yield book


@pytest.mark.slow
def test_every_page_flags_its_stand_in(rendered):
    pages = [rendered / "_book/index.html", *(rendered / "_book/chapters").glob("*.html")]
    assert len(pages) == (rendered / "_quarto.yml").read_text().count(".qmd")
    for page in pages:
        text = text_of(page)
        if page.stem != "references":
            assert "Stand-in data" in text and "Rerun this page" in text, page.name
        assert str(rendered) not in text, page.name


@pytest.mark.slow
def test_the_stand_in_book_has_no_fault_in_a_browser(rendered, browser):
    assert faults_in_browser(browser, rendered / "_book") == []


@pytest.mark.slow
def test_rows_and_published_figures_stay_out_of_a_stand_in_book(rendered):
    assert (rendered / "results/testing/predictions.csv").exists()
    assert not list((rendered / "_book").rglob("predictions.csv"))
    assert not list((rendered / "results").rglob("published.csv"))


@pytest.mark.slow
def test_a_lasting_setting_tunes_one_model_further_and_later_chapters_follow(rendered):
    before = len(stored_trials(rendered / ".kickbook"))
    (rendered / "params.yml").write_text("xgboost: {n_trials: 9}")
    result = run("quarto", "render", "chapters/sensitivity.qmd")
    (rendered / "params.yml").unlink()
    ran = re.findall(r"Running notebooks/(\w+)", result.stderr)
    assert ran == ["tune_xgboost", "testing", "sensitivity"]
    assert len(stored_trials(rendered / ".kickbook")) == before + 3
    assert "9 (xgboost)" in text_of(rendered / "_book/chapters/sensitivity.html")


@pytest.mark.slow
def test_a_notebook_runs_under_bare_papermill(rendered):
    result = run("papermill", "notebooks/tune_xgboost.ipynb", "out.ipynb", "-p", "n_trials", "2")
    assert result.returncode == 0, result.stderr
    assert len(pd.read_csv(rendered / "results/xgboost/trials.csv")) == 2
