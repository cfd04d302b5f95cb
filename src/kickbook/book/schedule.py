"""One process for a render, which runs its notebooks side by side while Quarto makes the pages."""

import os
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TextIO

import joblib
import psutil

from kickbook.book import runner
from kickbook.book.plan import Plan, Planner
from kickbook.book.progress import News, Timings, progress_line
from kickbook.book.render import Render
from kickbook.book.settings import Settings
from kickbook.compute.child import GLANCE_SECONDS, is_alive
from kickbook.compute.processes import Worker, import_ahead
from kickbook.compute.terminal import PROGRESS
from kickbook.errors import BookError

MOST_AT_ONCE = 4
# Each of a notebook's workers holds its table, and many times that in features.
TABLE_BYTES_AT_ONCE = 60e6
# For a later page's notebook, which should take only the cores that the present page leaves idle.
NICENESS_AHEAD = 5


def share_of(plan: Plan) -> float:
    """How much of the machine a notebook takes, if those before it have run. 1 is all of it."""
    # It races the clock, or its work goes to a GPU, or to workers that hold one table at a time.
    if plan.params.get("time_limit") or plan.params.get("device") == "cuda" or plan.scheduler:
        return 1
    lineage = plan.lineage()
    tables = [path for step in lineage.values() for path in step.files.values() if path]
    # The study's file may be compressed, or its rows simulated.
    if prepared := lineage.get(plan.study.notebook):
        tables += [
            path for step in prepared.lineage().values() for path in step.folder.glob("*.pkl")
        ]
    largest = max((path.stat().st_size for path in tables if path.exists()), default=0)
    seats = min(joblib.cpu_count(), MOST_AT_ONCE)
    return min(max(1 / seats, largest / TABLE_BYTES_AT_ONCE), 1)


def _make(plan: Plan, settings: Settings, niceness: int) -> None:
    os.nice(niceness)
    # It may have been planned minutes ago, and an edit since must not be stored under the old key.
    if Planner(settings, running=False).plan(plan.name).key != plan.key:
        raise BookError(
            f"notebooks/{plan.name}.ipynb, or something that it reads, changed during the render. "
            "Render again: finished notebooks are kept."
        )
    runner.make(plan)


@dataclass
class Running:
    plan: Plan
    share: float
    worker: Worker
    printed: TextIO
    started: float = field(default_factory=time.monotonic)
    step: str = ""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class Schedule:
    """Runs are known by their keys."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.timings = folder, Timings()
        self.waiting: dict[str, tuple[Plan, Settings]] = {}
        self.running: dict[str, Running] = {}
        self.failed: dict[str, Exception] = {}
        self.needed, self.lines, self.n_done = list[str](), list[str](), 0

    def add(self, needed: list[str], plans: list[Plan], settings: Settings) -> None:
        """A page has asked: it needs some runs, and these plans now come first."""
        self.needed, begun = needed, {*self.running, *self.failed}
        new = {plan.key: (plan, settings) for plan in plans if plan.key not in begun}
        self.waiting = new | {key: job for key, job in self.waiting.items() if key not in new}
        import_ahead(runner.libraries_of(plans))

    def advance(self) -> None:
        for key, run in list(self.running.items()):
            has_ended = run.worker.link.poll()
            for line in filter(str.strip, run.printed.read().splitlines()):
                if step := PROGRESS.fullmatch(line):
                    run.step = step[1]
                else:
                    self.lines.append(line)
            if has_ended:
                self._finish(self.running.pop(key))
        for key, (plan, settings) in list(self.waiting.items()):
            before = [step.key for step in plan.upstream.values()]
            if failures := [self.failed[step] for step in before if step in self.failed]:
                self.failed[key] = failures[0]
            elif any(map(self._is_pending, before)):
                continue
            elif not plan.folder.exists():
                share = share_of(plan)
                if share + sum(run.share for run in self.running.values()) > 1.001:
                    break  # or smaller ones could keep it waiting to the end
                self._start(plan, settings, share)
            del self.waiting[key]

    def _is_pending(self, key: str) -> bool:
        return key in self.waiting or key in self.running

    def _start(self, plan: Plan, settings: Settings, share: float) -> None:
        log = self.folder / f"{plan.name}-{plan.key}.log"
        with log.open("wb") as output:
            worker = Worker(sys.path, [output.fileno()] * 2)
        is_ahead = plan.key not in self.needed and share < 1
        worker.start(_make, plan, settings, NICENESS_AHEAD * is_ahead)
        printed = log.open(encoding="utf-8", errors="replace")
        self.running[plan.key] = Running(plan, share, worker, printed)

    def _finish(self, run: Running) -> None:
        try:
            run.worker.result()
        except Exception as error:
            self.failed[run.plan.key] = error
        else:
            self.n_done += 1
            self.lines.append(runner.finished(run.plan, run.seconds))
            self.timings.record(run.plan, run.seconds * run.share)
        run.worker.close()
        run.printed.close()

    def news(self) -> News:
        lines, self.lines = self.lines, []
        error = next((self.failed[key] for key in self.needed if key in self.failed), None)
        if error:  # under `quarto preview`, the page may ask again
            self.failed.clear()
        running = self.running.values()
        left = self.timings.left(
            [(run.plan, run.seconds * run.share) for run in running]
            + [(plan, 0) for plan, _ in self.waiting.values()]
        )
        steps = {run.plan.name: run.step for run in running}
        is_last = bool(error) or not any(map(self._is_pending, self.needed))
        progress = None if is_last else progress_line(self.n_done, steps, len(self.waiting), left)
        return News(lines, progress, error)


def serve(render: Render, address: str) -> None:
    """One page at a time sends the arguments of `add`, and gets news until it can go on."""
    schedule, quarto, page = Schedule(render.folder), psutil.Process(render.quarto), None
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    while render.folder.exists() and is_alive(quarto):
        links = [run.worker.link for run in schedule.running.values()]
        if listener in wait([listener, *links], GLANCE_SECONDS):
            page = Connection(listener.accept()[0].detach())
            schedule.add(*page.recv())
        schedule.advance()
        if page:
            news = schedule.news()
            with suppress(OSError):
                page.send(news)
            page = page if news.progress else None
