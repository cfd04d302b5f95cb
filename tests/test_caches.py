"""Nothing is stale, and nothing is rerun without a reason."""

import os
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from conftest import REPOSITORY, write_notebook

from kickbook.book import runner
from kickbook.book.notebook_file import notebook_names
from kickbook.book.plan import Planner
from kickbook.book.settings import Settings
from kickbook.compute import cache
from kickbook.compute.parallel import fit_each
from kickbook.errors import BookError

from tuned.linear import KernelSVM, Logistic

PACKAGE = REPOSITORY / "src" / "kickbook"


def keys(**one_off):
    lineage = Planner(Settings.load(one_off)).plan("sensitivity").lineage()
    return {name: plan.key for name, plan in lineage.items()}


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


def test_a_parameter_reruns_only_what_depends_on_it(book):
    before = keys()
    assert changed(before, keys(margin=0.2)) == {"sensitivity"}
    assert changed(before, keys(split_seed=1)) == set(before) - {"cleaning"}
    assert changed(before, keys(seed=1923, scheduler="tcp://127.0.0.1:1")) == set()
    on_gpu = {"tune_xgboost", "tune_neural_net", "blend", "testing", "sensitivity"}
    assert changed(before, keys(device="cuda")) == on_gpu
    (book / "params.yml").write_text("xgboost: {n_trials: 60}")
    assert changed(before, keys()) == {"tune_xgboost", "testing", "sensitivity"}


def test_data_is_keyed_by_its_bytes(book):
    path = book / "mine.csv"
    path.write_text("a")
    before, written = keys(data="mine.csv"), path.stat()
    path.write_text("b")
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert changed(before, keys(data="mine.csv")) == set(before)
    path.write_text("a")
    assert keys(data="mine.csv") == before


def test_edits_to_a_notebook_or_the_study_count_and_prose_does_not(book):
    def edit(name, old, new):
        (book / name).write_text((book / name).read_text().replace(old, new))

    before = keys()
    edit("chapters/svm.qmd", "kernel", "colonel")
    assert keys() == before
    edit("notebooks/tune_svm.ipynb", "1e-7", "2e-7")
    assert changed(before, keys()) == {"tune_svm", "testing", "sensitivity"}
    edit("data/used_cars.yml", "[PurchDate, VNZIP1]", "[PurchDate]")
    assert changed(before, keys()) == set(before)


def test_helper_code_reruns_notebooks_and_only_learn_refits(book):
    shutil.copytree(PACKAGE, book / "src" / "kickbook")
    script = (
        "from kickbook.book.plan import *; from kickbook.compute.cache import code_version;"
        "print(Planner(Settings.load()).plan('testing').key, code_version())"
    )

    def versions_after_editing(name):
        with (book / "src" / "kickbook" / name).open("a") as file:
            file.write("# edited\n")
        environment = os.environ | {"PYTHONPATH": str(book / "src")}
        return subprocess.check_output([sys.executable, "-c", script], env=environment).split()

    start, plots, learn = map(
        versions_after_editing, ["errors.py", "show/plots.py", "learn/folds.py"]
    )
    assert len({start[0], plots[0], learn[0]}) == 3
    assert start[1] == plots[1] != learn[1]


def test_fingerprint_follows_content_and_not_layout():
    frame = pd.DataFrame({"a": list("xyz"), "b": [1.0, 2, 3]})
    assert cache.fingerprint(frame) == cache.fingerprint(pd.concat([frame[:1], frame[1:]]))
    others = [frame, frame[::-1], frame.rename(columns={"a": "c"}), frame.assign(b=[1.0, 2, 4])]
    others += [Logistic(), Logistic(alpha=0.5), KernelSVM()]
    assert len({cache.fingerprint(value) for value in others}) == len(others)


def test_a_function_defined_in_a_notebook_is_keyed_by_its_code(tmp_path):
    cache.keep_in(tmp_path)
    for source, expected in [("x + 1", 4), ("x + 2", 5)]:
        function = eval(f"lambda x: {source}", {"__name__": "__main__"})
        assert fit_each(function, [(3,)]) == [expected]


@pytest.mark.parametrize(
    ("line", "edited"),
    [
        ("import mine", "mine.py"),
        ("import mine", "tools/deep.py"),
        ("%time 1\nfrom tools import near", "tools/deep.py"),
        ("import sys\nsys.path.append('elsewhere')\nimport far", "elsewhere/far.py"),
        ("importlib.import_module('mine')", "mine.py"),
        ("%run -i elsewhere/far.py", "elsewhere/far.py"),
    ],
)
def test_a_readers_module_counts_however_it_is_reached(book, line, edited):
    files = {"mine.py": "import tools.near", "tools/near.py": "from .deep import x", "idle.py": ""}
    for name, text in (files | {"tools/deep.py": "x = 1", "elsewhere/far.py": ""}).items():
        (book / name).parent.mkdir(exist_ok=True)
        (book / name).write_text(text)
    write_notebook(book, "own", line)

    def key_after_editing(name):
        with (book / name).open("a") as file:
            file.write("\n# edited")
        return Planner(Settings.load()).plan("own").key

    assert key_after_editing("idle.py") == key_after_editing("idle.py") != key_after_editing(edited)


def test_an_edit_to_one_studys_code_reruns_that_study_alone(book):
    def every_key():
        planner = Planner(Settings.load())
        return {name: planner.plan(name).key for name in notebook_names()}

    before = every_key()
    with (book / "notebooks/titanic/network.py").open("a") as file:
        file.write("# edited\n")
    assert changed(before, every_key()) == {"titanic"}


def test_two_processes_make_a_run_once_and_a_new_value_makes_another(book):
    write_notebook(
        book,
        "count",
        "from pathlib import Path\nprint(seed, file=Path('log').open('a'), flush=True)",
    )
    script = (
        "from kickbook.book.plan import *; from kickbook.book.runner import ensure;"
        "ensure(Planner(Settings.load()).plan('count'))"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    runner.ensure(Planner(Settings.load({"seed": 7})).plan("count"))
    assert (book / "log").read_text().split() == ["1923", "7"]


def test_a_failure_names_notebook_cell_and_cause_and_leaves_no_run(book):
    write_notebook(book, "broken", "1 / 0")
    plan = Planner(Settings.load()).plan("broken")
    with pytest.raises(BookError, match=r"broken\.ipynb stopped in cell 3: ZeroDivisionError"):
        runner.ensure(plan)
    assert not plan.folder.exists()


@pytest.mark.parametrize(
    "path", sorted((REPOSITORY / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem
)
def test_notebooks_are_stored_without_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)
