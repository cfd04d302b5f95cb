"""`kickbook upgrade` loses no edit, and books from earlier releases go on rendering."""

import gzip
import json
import random
import re
import subprocess
from pathlib import Path

import nbformat
import pytest
import yaml
from conftest import REPOSITORY, enter, render, text_of
from odd_studies import new_book
from test_scoring import loans

import kickbook
from kickbook.commands import books, cli, upgrade
from kickbook.commands.imports import Addresses
from kickbook.commands.merging import merge, to_lines
from kickbook.errors import BookError

STATEMENTS = re.compile(r"(?m)^from [\w.]+ import (?:\([^)]*\)|.*)")
STUDY = """version: 1
data: table.csv  # my own note
target: y
positive: '1'
columns: {income: number, debt: number, branch: category}
"""


def unpack(archive):
    files = json.loads(gzip.decompress(archive.read_bytes()))
    for name, text in (files | {"study.yml": STUDY, "params.yml": "n_trials: 2  # mine"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    loans().to_csv("table.csv", index=False)


@pytest.fixture
def old_book(tmp_path, monkeypatch):
    """As `kickbook new` wrote it in 0.1.0."""
    enter(tmp_path, monkeypatch)
    unpack(REPOSITORY / "template/0.1.0/own.json.gz")
    edit("_quarto.yml", "A study", "Late loans")
    edit("environment.yml", "kickbook==0.1.0", "kickbook @ file:///somewhere/else")
    return tmp_path


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def edit_notebook(name, old, new):
    edit(f"notebooks/{name}.ipynb", json.dumps(old)[1:-1], json.dumps(new)[1:-1])


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def upgraded(capsys):
    cli.main(["upgrade"])
    return capsys.readouterr().out


@pytest.mark.parametrize("kind", ["own", "example"])
def test_an_untouched_book_becomes_a_new_one(kind, tmp_path, monkeypatch, capsys):
    enter(tmp_path, monkeypatch)
    unpack(REPOSITORY / f"template/0.1.0/{kind}.json.gz")
    assert "Not merged" not in upgraded(capsys)
    new = books.own_book("A study") if kind == "own" else books.example_book()
    for name in new.keys() - {"params.yml"}:
        assert to_lines(name, Path(name).read_text()) == to_lines(name, new[name]), name
    assert Path("study.yml").read_text() == STUDY and "# mine" in Path("params.yml").read_text()
    after = contents()
    assert "up to date" in upgraded(capsys) and contents() == after


def make_edits():
    edit("chapters/svm.qmd", "## What to do", "Our auditors asked for this.\n\n## What to do")
    edit_notebook("tune_xgboost", "FloatDistribution(0.25, 1)", "FloatDistribution(0.4, 1)")
    edit_notebook("tune_xgboost", "import plots", "import plots, tables")
    notebook = nbformat.read("notebooks/tune_xgboost.ipynb", 4)
    mine = """from kickbook.learn.linear import Logistic
rows, labels = run.load("prepare", "test")
run.facts(top_column=f"{Logistic.metric} {tables.money(len(rows), '$')}")"""
    notebook.cells.append(nbformat.v4.new_code_cell(mine))
    nbformat.write(notebook, "notebooks/tune_xgboost.ipynb")


def test_edits_are_merged_or_set_aside_and_reported(old_book, capsys):
    make_edits()
    edit("chapters/logistic.qmd", "An exact solver", "My exact solver")
    Path("chapters/logistic.qmd.yours").write_text("from an earlier upgrade")
    Path("chapters/imbalance.qmd").unlink()
    Path("notebooks/mine.py").write_text("from kickbook.intervals import Bootstrap, gone\ngone()")
    Path("notebooks/treatments.py").write_text("mine = 1")
    clashing, report = Path("chapters/logistic.qmd").read_bytes(), upgraded(capsys)

    assert "Our auditors" in Path("chapters/svm.qmd").read_text()
    assert "title: Late loans" in Path("_quarto.yml").read_text()
    assert "somewhere/else" not in Path("environment.yml").read_text()
    merged = nbformat.read("notebooks/tune_xgboost.ipynb", 4)
    nbformat.validate(merged)
    code = "\n".join(cell.source for cell in merged.cells)
    assert "FloatDistribution(0.4, 1)" in code and "from tuned.linear import Logistic" in code
    assert Path("chapters/logistic.qmd.yours1").read_bytes() == clashing
    assert Path("chapters/logistic.qmd.yours").read_text() == "from an earlier upgrade"
    assert Path("notebooks/treatments.py.yours").read_text() == "mine = 1"
    assert not Path("chapters/imbalance.qmd").exists()
    assert Path("notebooks/mine.py").read_text().startswith("from kickbook import Bootstrap\n")
    for told in ("Merged: ", "logistic.qmd.yours1", "rewritten in: notebooks/mine.py", "has: gone"):
        assert told in report


def test_a_book_of_the_second_release_leads_with_results_and_keeps_its_readers_pages(
    tmp_path, monkeypatch, capsys
):
    enter(tmp_path, monkeypatch)
    unpack(archive := REPOSITORY / "tests/released/0.2.0.json.gz")
    Path(books.ORIGINALS).write_bytes(gzip.decompress(archive.read_bytes()))
    edit("_quarto.yml", "A study", "Late loans")
    edit("_quarto.yml", "  - chapters/svm.qmd\n", "")
    edit("_quarto.yml", "- chapters/imbalance", "# - chapters/imbalance")
    edit("_quarto.yml", "testing.qmd\n", "testing.qmd\n  - chapters/audit.qmd  # mine\n")
    edit("_quarto.yml", "number-depth: 2", "number-depth: 3")
    assert "_quarto.yml" in upgraded(capsys).split("Merged:")[1].splitlines()[0]

    text = Path("_quarto.yml").read_text()
    assert "# mine" in text and "# - chapters/imbalance" in text and "number-depth: 3" in text
    book = yaml.safe_load(text)["book"]
    results, teaching = ([Path(p).stem for p in part["chapters"]] for part in book["chapters"][1:3])
    assert book["title"] == "Late loans" and results[:3] == ["data", "testing", "audit"]
    assert "xgboost" in teaching and not {"svm", "imbalance"} & {*teaching}


def test_an_added_cell_keeps_an_import_that_the_release_has_dropped(old_book, capsys):
    notebook = nbformat.read("notebooks/imbalance.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell("mine = Bootstrap(rows, [], 100, 0)"))
    nbformat.write(notebook, "notebooks/imbalance.ipynb")
    assert "imbalance.ipynb" in upgraded(capsys).split("Merged:")[1].splitlines()[0]
    check = ["ruff", "check", "--isolated", "--select=F821", "notebooks/imbalance.ipynb"]
    assert subprocess.run(check).returncode == 0


def test_a_notebook_that_was_only_run_counts_as_untouched(old_book, capsys):
    notebook = nbformat.read("notebooks/tune_svm.ipynb", 4)
    notebook.cells[-1].outputs = [nbformat.v4.new_output("stream", text="done")]
    nbformat.write(notebook, "notebooks/tune_svm.ipynb")
    assert "tune_svm" in upgraded(capsys).split("Replaced:")[1]


def test_a_damaged_file_stops_it_before_anything_is_written(old_book):
    Path("notebooks/testing.ipynb").write_text("<<<<<<< HEAD")
    before = contents()
    with pytest.raises(SystemExit, match=r"Cannot read notebooks/testing\.ipynb"):
        cli.main(["upgrade"])
    assert contents() == before


def test_a_later_release_upgrades_a_book_from_this_one(tmp_path, monkeypatch, capsys):
    enter(tmp_path, monkeypatch)
    new_book(loans())
    assert upgrade.check_release() is None
    edit("chapters/svm.qmd", "## What to do", "## Our advice")
    files = books.own_book
    later = {"chapters/svm.qmd": files("")["chapters/svm.qmd"].replace("## The model", "## SVMs")}
    monkeypatch.setattr(books, "own_book", lambda title: files(title) | later)
    for module in (books, upgrade):
        monkeypatch.setattr(module, "__version__", "9.0")
    assert "kickbook upgrade" in upgrade.check_release()
    assert "Merged: chapters/svm.qmd" in upgraded(capsys) and upgrade.check_release() is None
    assert all(h in Path("chapters/svm.qmd").read_text() for h in ("## SVMs", "## Our advice"))
    monkeypatch.setattr(upgrade, "__version__", kickbook.__version__)
    with pytest.raises(BookError, match=r"from kickbook 9\.0, and the older"):
        upgrade.check_release()


@pytest.mark.parametrize("seed", range(200))
def test_a_merge_keeps_every_new_line_and_every_deletion_or_gives_up(seed):
    draw, original = random.Random(seed), [f"line {number}" for number in range(12)]

    def edited(who):
        lines = original.copy()
        for number in range(draw.randrange(3)):
            at = draw.randrange(len(lines) + 1)
            lines[at : at + draw.randrange(3)] = [f"{who} {number}"] * draw.randrange(2)
        return lines

    theirs, new = edited("reader"), edited("release")
    if (merged := merge(original, theirs, new)) is None:
        assert original not in (theirs, new)
        return
    deleted = set(original) - (set(theirs) & set(new))
    assert sorted(merged) == sorted({*theirs, *new} - deleted)
    assert all(
        [n for n in merged if n in side] == [n for n in side if n in merged]
        for side in (theirs, new)
    )


def test_every_name_that_the_first_releases_notebooks_imported_is_found():
    old = json.loads(gzip.decompress((REPOSITORY / "template/0.1.0/example.json.gz").read_bytes()))
    addresses = Addresses(books.example_book())
    gone = ("ENOUGH_FOR_HORSESHOE", "what_if", "choose_rounds", "simplex_weights")
    for name in [name for name in old if name.endswith(".ipynb")]:
        text = addresses.rewritten("\n".join(to_lines(name, old[name])))
        for statement in STATEMENTS.findall(text):
            if not statement.endswith(gone):
                exec(statement, names := {})
                assert callable(names.get("evaluate", print))
    assert addresses.lost == set(gone)


@pytest.mark.slow
def test_an_edited_book_from_the_first_release_is_told_to_upgrade_and_then_renders(old_book):
    make_edits()
    refused = render()
    assert "Run: kickbook upgrade" in refused.stderr and "Executing" not in refused.stderr
    cli.main(["upgrade"])
    result = render()
    assert result.returncode == 0, result.stderr
    assert "Our auditors" in text_of(old_book / "_book/chapters/svm.html")
    assert "calibrated log loss $200" in text_of(old_book / "_book/chapters/xgboost.html")


@pytest.mark.book
@pytest.mark.parametrize(
    "archive", sorted(REPOSITORY.glob("tests/released/*.json.gz")), ids=lambda p: p.name
)
def test_a_released_book_renders_as_it_is(archive, tmp_path, monkeypatch):
    """These archives are never edited. Each release adds its own."""
    enter(tmp_path, monkeypatch)
    unpack(archive)
    result = render()
    assert result.returncode == 0, result.stderr
    assert "average precision" in text_of(tmp_path / "_book/index.html")
    subprocess.run(["kickbook", "score", "table.csv"], check=True)
