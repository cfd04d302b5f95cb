"""`kickbook new`: what it writes, what it guesses and what it refuses."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from kickbook.book.notebook_file import NotebookFile, notebook_names
from kickbook.commands import cli
from kickbook.data.study import load_study


@pytest.fixture
def customers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "customer": [f"c{n:04}" for n in range(600)],
            "spend": random.random(600).round(4),
            "shop": random.integers(40, size=600),
            "planet": "Earth",
            "Churn": random.choice(["No", "Yes"], 600, p=[0.8, 0.2]),
        }
    )
    table.to_csv("customers.csv", index=False)
    return table


def new(*options, folder="churn"):
    cli.main(["new", folder, "--data", "customers.csv", "--target", "Churn", *options])


def test_guesses_are_written_to_the_study(customers, tmp_path):
    new("--amount", "spend", "--group", "shop")
    study = load_study(tmp_path / "churn/study.yml")
    assert (study.positive, study.id, study.data) == ("Yes", "customer", "../customers.csv")
    assert study.columns == {"spend": "number", "shop": "category"}
    assert set(study.set_aside) == {"customer", "planet"} and study.clusters == ["shop"]


def test_the_example_payoffs_work_once_uncommented(customers, tmp_path):
    new("--amount", "spend")
    path = tmp_path / "churn/study.yml"
    path.write_text(re.sub(r"^# (?=payoffs:|  )", "", path.read_text(), flags=re.MULTILINE))
    assert load_study(path).payoffs.high_risk.positive.share == 0.3


def test_the_book_is_complete_and_never_mentions_cars(customers, tmp_path, monkeypatch):
    new()
    book = tmp_path / "churn"
    prose = "".join(
        path.read_text() for path in [*book.rglob("*.qmd"), *book.rglob("notebooks/**/*.*")]
    )
    prose += (book / "README.md").read_text() + (book / "params.yml").read_text()
    assert not re.findall(r"(?i)\b(cars?|kicks?|auction|dealer)\b|used_cars|docs/", prose)
    linked = set(re.findall(r"\]\(/(chapters/\S+?\.qmd)", prose))
    assert len(linked) > 3 and all((book / name).exists() for name in linked)
    assert all(
        (book / "chapters" / name).exists() for name in re.findall(r"include (\S+) >", prose)
    )
    monkeypatch.chdir(book)
    needed = {name for nb in notebook_names() for name in NotebookFile.read(nb).needs("upstream")}
    assert needed - {"prepare", "tune_*"} <= set(notebook_names())
    environment = yaml.safe_load((book / "environment.yml").read_text())
    assert environment["dependencies"][-1]["pip"][0].startswith("kickbook @ ")


def test_with_no_data_it_writes_the_used_car_book(tmp_path):
    cli.main(["new", str(tmp_path)])
    chapters = re.findall(r"\S+\.qmd", (tmp_path / "_quarto.yml").read_text())
    assert len(chapters) > 10 and all((tmp_path / name).exists() for name in chapters)
    assert load_study(tmp_path / "data/used_cars.yml").target == "IsBadBuy"


def test_nothing_is_written_over_or_beside_a_readers_file(customers, tmp_path):
    (tmp_path / "churn").mkdir()
    (tmp_path / "churn/README.md").write_text("mine")
    with pytest.raises(SystemExit, match=r"already has README\.md"):
        new()
    assert [path.read_text() for path in (tmp_path / "churn").iterdir()] == ["mine"]


def test_a_folder_that_a_render_would_write_in_is_not_taken_over(customers, tmp_path):
    (tmp_path / "churn/results").mkdir(parents=True)
    with pytest.raises(SystemExit, match="already has results"):
        new()


def test_a_study_is_carried_with_its_comments(customers, tmp_path):
    new()
    old = tmp_path / "churn/study.yml"
    old.write_text(old.read_text() + "# my own note\n")
    cli.main(["new", "deeper/next", "--study", str(old)])
    carried = (tmp_path / "deeper/next/study.yml").read_text()
    assert carried == old.read_text().replace("../customers.csv", "../../customers.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "Chrun"], "Did you mean 'Churn'"),
        (["--target", "shop"], "40 classes"),
        (["--target", "planet"], "one class"),
        (["--time", "customer"], "must be a date or a number"),
        (["--amount", "customer"], "must be a number"),
        (["--group", "planet"], "at least 15 groups"),
        (["--id", "shop", "--group", "shop"], "two roles"),
        (["--data", "nowhere.csv"], "nowhere.csv"),
        (["--decimal", ";"], "decimal"),
    ],
)
def test_a_bad_request_gets_one_line_and_writes_nothing(customers, tmp_path, options, message):
    with pytest.raises(SystemExit, match=message) as refusal:
        new(*options)
    assert "\n" not in str(refusal.value) and not (tmp_path / "churn").exists()


def test_too_few_positives(customers):
    customers.assign(Churn=["Yes"] * 9 + ["No"] * 591).to_csv("customers.csv", index=False)
    with pytest.raises(SystemExit, match="Too few positives for the folds"):
        new()


def test_ambiguous_dates_name_the_option_that_settles_them(customers, tmp_path):
    days = [f"{1 + n % 12}/{1 + n % 11}/2020" for n in range(600)]
    customers.assign(joined=days).to_csv("customers.csv", index=False)
    with pytest.raises(SystemExit, match="--date-order"):
        new()
    new("--date-order", "day first")
    assert load_study(tmp_path / "churn/study.yml").file.date_order == "day first"


def test_the_terminal_says_what_was_left_out_and_obeys_no_name(customers, capsys):
    income = [f"{n * n}" if n % 10 else "unknown" for n in range(600)]
    customers.assign(income=income, **{"\x1b[2Jred": 1}).to_csv("customers.csv", index=False)
    new("--drop", "shop")
    printed = capsys.readouterr().out
    assert "  customer: nearly every row has its own value" in printed
    assert "  shop: dropped on request" in printed
    assert "  income: 60 of 600, such as 'unknown'" in printed
    assert r"  \x1b[2Jred: every row has the same value" in printed and "\x1b" not in printed
