"""A render's notebooks run side by side, ahead of their pages, under one line of progress."""

import io
import os
import pty
import re
import stat
import subprocess
from pathlib import Path

import pytest
import yaml
from conftest import render, wait_until, write_notebook

from kickbook.book import progress
from kickbook.book.ahead import plans_of
from kickbook.book.notebook_file import notebook_names
from kickbook.book.plan import Planner
from kickbook.book.progress import Display, News, Timings, progress_line, terminal_width
from kickbook.book.schedule import Schedule, share_of
from kickbook.book.settings import Settings
from kickbook.data import project

MEET = """import os, pathlib, time
pathlib.Path("{0}").write_text(str(os.nice(0)))
for _ in range(600):
    if pathlib.Path("{1}").exists():
        break
    time.sleep(0.1)
else:
    raise TimeoutError"""


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def plan(name, **one_off):
    return Planner(Settings.load(one_off)).plan(name)


def follow(schedule, needed, plans):
    """What a page hears: the lines, and any error."""
    schedule.add([step.key for step in needed], plans, Settings.load())
    heard = []

    def is_over():
        schedule.advance()
        heard.append(schedule.news())
        return not heard[-1].progress

    wait_until(is_over)
    return "\n".join(line for news in heard for line in news.lines), heard[-1].error


def test_a_later_pages_notebook_runs_beside_the_first_and_gives_way(book, two_cores):
    write_notebook(book, "now", MEET.format("now", "later"))
    write_notebook(book, "later", MEET.format("later", "now"))
    schedule, now, later = Schedule(book), plan("now"), plan("later")
    heard = [follow(schedule, [now], [now, later]), follow(schedule, [later], [])]
    assert [error for _, error in heard] == [None, None]
    assert sorted(re.findall(r"Finished (\w+) in", str(heard))) == ["later", "now"]
    assert int((book / "later").read_text()) > int((book / "now").read_text())


def test_a_failure_reaches_only_the_pages_that_need_it(book, two_cores):
    write_notebook(book, "broken", "1 / 0")
    write_notebook(book, "after", "", needs="upstream = ['broken']")
    write_notebook(book, "fine", "print('    fits: 1 of 2\\nworth reading')")
    schedule, plans = Schedule(book), [plan(name) for name in ("broken", "after", "fine")]
    lines, error = follow(schedule, plans[2:], plans)
    assert error is None and "worth reading" in lines and "1 of 2" not in lines
    _, error = follow(schedule, plans[1:2], plans[:2])
    assert "broken.ipynb stopped in cell 3: ZeroDivisionError" in str(error)
    assert [step.folder.exists() for step in plans] == [False, False, True]


def test_a_notebook_edited_since_it_was_planned_is_not_stored_under_the_old_key(book):
    write_notebook(book, "own", "1")
    planned = plan("own")
    write_notebook(book, "own", "2")
    _, error = follow(Schedule(book), [planned], [planned])
    assert "changed during the render" in str(error) and not planned.folder.exists()


def test_a_time_limit_a_gpu_or_a_large_table_gets_the_whole_machine(book, two_cores):
    def write_large(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.truncate(70_000_000)

    assert share_of(plan("blend")) == share_of(plan("tune_svm", time_limit=60)) == 0.5
    assert share_of(plan("blend", time_limit=60)) == share_of(plan("blend", device="cuda")) == 1
    write_large(plan("cleaning").folder / "kept.pkl")
    assert (share_of(plan("blend")), share_of(plan("titanic"))) == (1, 0.5)
    write_large(book / "mine.csv")
    assert share_of(plan("cleaning", data="mine.csv")) == 1


def test_nothing_starts_beside_a_notebook_that_needs_the_whole_machine(book, two_cores):
    write_notebook(book, "small", "")
    write_notebook(book, "timed", "", parameters="time_limit = None")
    settings = Settings.load({"time_limit": 60})
    schedule, plans = Schedule(book), list(map(Planner(settings).plan, ["timed", "small"]))
    schedule.add([], plans, settings)
    together = set()

    def is_over():
        schedule.advance()
        together.add(tuple(run.plan.name for run in schedule.running.values()))
        return not schedule.running

    wait_until(is_over)
    assert together == {("timed",), ("small",), ()} and not schedule.failed


def test_the_pages_text_tells_which_notebooks_they_need(book):
    def needed(pages, **one_off):
        plans = plans_of(list(map(str, pages)), Planner(Settings.load(one_off)))
        return {name for step in plans for name in step.lineage()}

    everything = needed(project.pages())
    assert everything == set(notebook_names()) - {"prepare_table", "report"}
    assert everything - needed(project.pages(), stand_ins=False) == {"icr_bayes", "icr_networks"}
    assert needed(["chapters/features.qmd", "missing.qmd"]) == {"cleaning", "features"}


def test_time_left_comes_only_from_earlier_runs_with_the_same_budgets(book):
    svm, blend = plan("tune_svm"), plan("blend")
    project.cache().mkdir(exist_ok=True)
    Timings().record(svm, 100)
    assert Timings().left([(svm, 0), (blend, 0)]) is None
    Timings().record(blend, 300)
    timings = Timings()
    assert timings.left([(plan("tune_svm", seed=2), 40), (blend, 0)]) == 360
    assert timings.left([(plan("tune_svm", n_trials=99), 0)]) is None
    timings.record(svm, 50)
    assert timings.left([(blend, 0)]) == 150
    steps = {"blend": "fits: 1 of 6", "titanic": ""}
    line = "  3 of 9 notebooks done, about 4 min left. Running blend (fits: 1 of 6), titanic"
    assert progress_line(3, steps, 4, 250) == line
    assert "left" not in progress_line(3, steps, 4, None)


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (None, "\nfirst\ndone\nthird\nall done\n"),
        (6, "\n\r\x1b[Kfirst\r\x1b[Ksecon\r\x1b[Kdone\nthird\r\x1b[Kall done\n"),
    ],
)
def test_a_terminal_gets_one_line_and_a_log_no_flood(width, expected, monkeypatch):
    screen, display = io.StringIO(), Display(width)
    monkeypatch.setattr(progress, "terminal", lambda: screen)
    for lines, line in [([], "first"), ([], "first"), ([], "second"), (["done"], "third")]:
        display.show(News(lines, line, None))
    display.show(News(["all done"], None, None))
    assert screen.getvalue() == expected


@pytest.mark.skipif(not Path("/proc").exists(), reason="elsewhere every stream counts as a log")
def test_a_terminal_is_told_from_a_pipe():
    ends = pty.openpty()
    for stream, width in [(ends[1], 80), (subprocess.PIPE, None)]:
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stderr=stream) as process:
            assert terminal_width(process.pid) == width
    for end in ends:
        os.close(end)


@pytest.mark.book
@pytest.mark.skipif(os.process_cpu_count() < 2, reason="one core runs one notebook at a time")
def test_a_render_works_ahead_with_its_parameters_and_fails_on_the_right_page(
    book, no_fork_server, monkeypatch
):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    where = "\nfolder = os.environ['KICKBOOK_RENDER']\nprint(folder, os.stat(folder).st_mode, seed)"
    write_notebook(book, "index", MEET.format("first.txt", "second.txt"))
    write_notebook(book, "second", MEET.format("second.txt", "first.txt") + where)
    write_notebook(book, "third", "1 / 0")
    names = ["index", "second", "third"]
    for name in names:
        (book / f"{name}.qmd").write_text(
            f"# {name}\n```{{python}}\n#| tags: [parameters]\nseed = None\n```\n```{{python}}\n"
            f"from kickbook import Page\npage = Page('{name}', ['{name}'], globals())\n```"
        )
    quarto = project.read_yaml(book / "_quarto.yml")
    quarto |= {"book": {"title": "Toy", "chapters": [f"{name}.qmd" for name in names]}}
    (book / "_quarto.yml").write_text(
        yaml.safe_dump(quarto | {"format": {"html": {"theme": "none"}}})
    )

    result = render("-P", "seed:7")
    before, after = result.stderr.split("3/3] third.qmd")
    assert result.returncode and "Traceback" not in result.stderr and "ZeroDivision" not in before
    assert after.count("third.ipynb stopped in cell 3: ZeroDivisionError") == 1
    assert "0 of 3 notebooks done. Running index, second" in before
    [(folder, mode, seed)] = re.findall(r"(\S*kickbook-\S+) (\d+) (\d+)", before)
    assert (stat.S_IMODE(int(mode)), seed) == (0o700, "7")
    wait_until(lambda: not Path(folder).exists(), seconds=10)
