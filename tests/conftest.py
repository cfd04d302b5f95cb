import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import sync_playwright

from kickbook.book import runner
from kickbook.book.notebook_file import NotebookFile
from kickbook.compute import cache, own_code, parallel, pool, processes
from kickbook.learn.folds import Training
from kickbook.learn.splits import Splitter

from cars.extras import rich_car_preprocessor
from cars.features import car_preprocessor
from cars.simulate import simulate_cars

REPOSITORY = Path(__file__).parent.parent
REAL_DATA = REPOSITORY / os.environ.get("KICKBOOK_DATA", "data/raw")


def copy_book(folder):
    """The book's sources, without results, caches, data or the reader's params.yml."""
    for name in ("chapters", "notebooks", "data", "scripts"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("raw", "__pycache__")
        )
    for path in [
        *REPOSITORY.glob("_quarto*.yml"),
        REPOSITORY / "index.qmd",
        REPOSITORY / "_environment",
    ]:
        shutil.copy(path, folder)
    return folder


def enter(folder, monkeypatch):
    """Work in `folder` under the quick profile, with no data and no network."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("QUARTO_PROFILE", "quick")
    monkeypatch.setenv("KICKBOOK_OFFLINE", "1")
    monkeypatch.delenv("KICKBOOK_DATA", raising=False)
    return folder


@pytest.fixture
def book(tmp_path, monkeypatch):
    return enter(copy_book(tmp_path), monkeypatch)


def execute_here(plan, folder):
    """A notebook's cells in this process, which saves a kernel's start and raises its warnings."""
    namespace = {"__name__": "notebook"}
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv(runner.RUN_VARIABLE, str(folder))
        for number, cell in enumerate(NotebookFile.read(plan.name).code):
            exec(compile(cell, f"{plan.name}, code cell {number + 1}", "exec"), namespace)
    shutil.copy(NotebookFile.read(plan.name).path, folder / "notebook.ipynb")


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """For a reader's own book, whose notebooks run without a kernel."""
    monkeypatch.setattr(runner, "_execute", execute_here)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return enter(tmp_path, monkeypatch)


@pytest.fixture(scope="session", autouse=True)
def fork_server():
    """Every test's kernels and workers fork from it, so each library is imported once."""
    folder = Path(tempfile.mkdtemp(prefix="kickbook-"))
    with processes.start_server(folder, os.getpid()), pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv(processes.SERVER_VARIABLE, str(folder))
        yield folder
        pool.stop()
        shutil.rmtree(folder)


@pytest.fixture
def no_fork_server(monkeypatch):
    """As for a reader: a render starts its own, and anything else has none."""
    monkeypatch.delenv(processes.SERVER_VARIABLE)


@pytest.fixture(autouse=True)
def no_fit_cache_or_cluster():
    yield
    cache.keep_in(None)
    parallel.send_to(None)
    own_code.forget()


@pytest.fixture(scope="session")
def real_file():
    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"{name} is not in the data folder")
        return REAL_DATA / name

    return find


@pytest.fixture
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def write_notebook(book, name, code, parameters="seed = None", needs=""):
    tagged = {"parameters": parameters, "needs": needs}
    cells = [
        nbformat.v4.new_code_cell(text, metadata={"tags": [tag]})
        for tag, text in tagged.items()
        if text
    ]
    notebook = nbformat.v4.new_notebook(cells=[*cells, nbformat.v4.new_code_cell(code)])
    notebook.metadata = nbformat.read(book / "notebooks/testing.ipynb", 4).metadata
    nbformat.write(notebook, book / "notebooks" / f"{name}.ipynb")


def render(*arguments):
    """As in a terminal: a kernel that sees pytest's variable handles its output differently."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}
    command = ["quarto", "render", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)


def stored_trials(cache_folder):
    """When each was written, by path."""
    return {path: path.stat().st_mtime_ns for path in cache_folder.glob("studies/*/*.pkl")}


def simulated_training(n_cars, seed=1):
    cars, labels, _ = simulate_cars(n_cars, seed)
    splitter = Splitter(seed)
    preprocessors = car_preprocessor(splitter), rich_car_preprocessor(splitter)
    return Training(cars, labels, splitter, 3, *preprocessors)


@pytest.fixture(scope="session")
def small_training():
    return simulated_training(3000)


def text_of(page):
    body = page.read_text().split("<main", 1)[1].split("</main>")[0]
    return html.unescape(re.sub(r"<pre.*?</pre>|<[^>]+>", "", body, flags=re.DOTALL))
