"""The book as a reader meets it: rendered by Quarto, here on the stand-ins."""

import re
import subprocess

import pandas as pd
import pytest
from conftest import REAL_DATA, copy_book, enter, render, stored_trials, text_of
from odd_studies import run_notebook, table_of
from site_checks import faults_in_browser, pages_of

from kickbook.book.notebook_file import notebook_names

from cars.simulate import simulate_cars

NO_CODE = ["references", "glossary"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def test_a_misspelt_parameter_stops_the_render_with_one_line(book):
    result = render("chapters/xgboost.qmd", "-P", "n_trails:5")
    assert result.returncode != 0
    assert "Did you mean 'n_trials'?" in result.stderr and "Traceback" not in result.stderr


def test_a_chapter_renders_alone_with_a_one_off_parameter(book):
    result = render("chapters/cleaning.qmd", "-P", "simulated_rows:1500")
    assert result.returncode == 0, result.stderr
    assert "simulated_rows: 1500" in result.stderr and "Stand-in data" in result.stderr
    page = text_of(book / "_book/chapters/cleaning.html")
    assert "1,500 cars" in page and "1500 (changed)" in page and "simulated cars" in page
    assert (book / "_book/results/cleaning/ledger.csv").exists()
    assert "cell-output-stderr" not in (book / "_book/chapters/cleaning.html").read_text()
    assert "Unable to resolve" not in result.stderr and "Carvana (2011)" in " ".join(page.split())


def test_the_test_cars_labels_change_no_model_threshold_or_prediction(empty_folder):
    book, (cars, kick, _) = copy_book(empty_folder), simulate_cars(2500, seed=3)
    # The study's own split is stratified, so it would move with the labels. This one is by date.
    study = book / "data/used_cars.yml"
    study.write_text(study.read_text().replace("split: stratified", "split: auto"))

    def tested(labels):
        cars.assign(IsBadBuy=labels).to_csv("cars.csv", index=False)
        plan = run_notebook("testing", data="cars.csv", n_trials=2)
        return table_of(plan, "predictions"), table_of(plan, "choices")

    first, choices = tested(kick)
    flipped, choices_after = tested(kick.mask(kick.index.isin(first["row"]), 1 - kick))
    assert (first.pop("label") != flipped.pop("label")).all()
    pd.testing.assert_frame_equal(first, flipped, check_exact=True)
    pd.testing.assert_frame_equal(choices, choices_after, check_exact=True)


@pytest.mark.book
def test_the_whole_book_renders_on_whatever_data_is_here(book, monkeypatch, no_fork_server):
    monkeypatch.setenv("KICKBOOK_DATA", str(REAL_DATA))
    result = render()
    assert result.returncode == 0, result.stderr
    assert not re.findall(r".*(?:Warning|WARN).*", result.stderr)
    ran = set(re.findall(r"Finished (\w+) in", result.stderr))
    assert ran == set(notebook_names()) - {"prepare_table", "report"}
    for name in set(pages_of(book / "_book")) - {f"chapters/{page}.html" for page in NO_CODE}:
        text = text_of(book / "_book" / name)
        assert "Rerun this page" in text and "out of date" not in text, name
        assert "cell-output-stderr" not in (book / "_book" / name).read_text(), name
        assert not re.findall(r"\{python\}|np\.float|\bnan\b|\wError\b", text), name
    assert "a sample of 5,000 of" in text_of(book / "_book/index.html")


@pytest.mark.book
def test_a_renamed_fact_fails_the_render(book):
    chapter = book / "chapters/cleaning.qmd"
    chapter.write_text(chapter.read_text().replace("facts.n_cars", "facts.n_vehicles"))
    result = render("chapters/cleaning.qmd")
    assert result.returncode != 0 and "n_vehicles" in result.stderr


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        book = enter(copy_book(tmp_path_factory.mktemp("book")), monkeypatch)
        result = render()
        assert result.returncode == 0, result.stderr
        yield book


@pytest.mark.slow
def test_every_page_flags_its_stand_in(rendered):
    pages = [rendered / "_book/index.html", *(rendered / "_book/chapters").glob("*.html")]
    assert len(pages) == (rendered / "_quarto.yml").read_text().count(".qmd")
    for page in pages:
        text = text_of(page)
        needs_data = page.stem not in [*NO_CODE, "probabilities"]
        assert ("Rerun this page" in text) == (page.stem not in NO_CODE), page.name
        assert ("Stand-in data" in text) == needs_data, page.name
        assert str(rendered) not in text, page.name


@pytest.mark.slow
def test_the_stand_in_book_has_no_fault_in_a_browser(rendered, browser):
    assert faults_in_browser(browser, rendered / "_book") == []


@pytest.mark.slow
def test_rows_and_published_figures_stay_out_of_a_stand_in_book(rendered):
    assert (rendered / "results/testing/predictions.csv").exists()
    assert not list((rendered / "_book").rglob("predictions.csv"))
    assert not list((rendered / "results").rglob("published.csv"))
    for path in (rendered / "_book/results").rglob("*.*"):
        assert str(rendered).encode() not in path.read_bytes(), path.name


@pytest.mark.slow
def test_a_lasting_setting_tunes_one_model_further_and_later_chapters_follow(rendered):
    before = len(stored_trials(rendered / ".kickbook"))
    (rendered / "params.yml").write_text("xgboost: {n_trials: 9}")
    result = render("chapters/sensitivity.qmd")
    (rendered / "params.yml").unlink()
    ran = re.findall(r"Finished (\w+) in", result.stderr)
    assert ran == ["tune_xgboost", "testing", "sensitivity"]
    assert len(stored_trials(rendered / ".kickbook")) == before + 3
    assert "9 (xgboost)" in text_of(rendered / "_book/chapters/sensitivity.html")


@pytest.mark.slow
def test_a_notebook_runs_under_bare_papermill(rendered):
    books = (rendered / "results/xgboost/trials.csv").read_bytes()
    result = run("papermill", "notebooks/tune_xgboost.ipynb", "out.ipynb", "-p", "n_trials", "2")
    assert result.returncode == 0, result.stderr
    assert len(pd.read_csv(rendered / "results/by-hand/xgboost/trials.csv")) == 2
    assert (rendered / "results/xgboost/trials.csv").read_bytes() == books
