"""Every exercise's solution is run: `pytest tests/test_exercises.py -k titanic` for one chapter's.

A solution is a `<details class="solution" data-notebook="NAME">`. Its Python block is a last cell
for that notebook, and its `quarto render` line gives parameters for it.
"""

import re
import shlex
import sys

import nbformat
import pytest
import yaml
from conftest import REAL_DATA, REPOSITORY, copy_book, enter, execute_here
from odd_studies import draw_study, new_book, run_notebook

from kickbook.book import runner

SOLUTION = re.compile(r'<details class="solution" data-notebook="(\w+)">(.*?)</details>', re.DOTALL)
SOLUTIONS = [
    pytest.param(notebook, text, id=f"{page.stem}-{number}")
    for page in sorted(REPOSITORY.glob("chapters/**/*.qmd"))
    for number, (notebook, text) in enumerate(SOLUTION.findall(page.read_text()), 1)
]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def parameters_in(command):
    words = shlex.split(command)
    pairs = [words[at + 1].split(":", 1) for at, word in enumerate(words) if word == "-P"]
    return {name: yaml.safe_load(value) for name, value in pairs}


@pytest.fixture(scope="module")
def shared_book(tmp_path_factory):
    return copy_book(tmp_path_factory.mktemp("exercises"))


@pytest.mark.slow
@pytest.mark.parametrize(("notebook", "solution"), SOLUTIONS)
def test_the_solution_runs(notebook, solution, shared_book, tmp_path, monkeypatch):
    # Only a reader's own book has this notebook's chapter.
    is_own = notebook == "prepare_table"
    book = enter(tmp_path if is_own else shared_book, monkeypatch)
    if is_own:
        new_book(draw_study(5).table)
    monkeypatch.setenv("KICKBOOK_DATA", str(REAL_DATA))
    monkeypatch.setattr(runner, "_execute", execute_here)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    commands, cells = "".join(blocks("sh", solution)).splitlines(), blocks("python", solution)
    assert commands or cells
    edited = nbformat.read(REPOSITORY / f"notebooks/{notebook}.ipynb", 4)
    edited.cells += map(nbformat.v4.new_code_cell, cells)
    path = book / f"notebooks/{notebook}.ipynb"
    original = path.read_bytes()
    nbformat.write(edited, path)
    try:
        for command in commands or [""]:
            assert run_notebook(notebook, **parameters_in(command)).facts()
    finally:
        path.write_bytes(original)
