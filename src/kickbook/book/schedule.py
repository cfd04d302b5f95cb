"""One process for a render, which runs its notebooks side by side while Quarto makes the pages."""

import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple, TextIO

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
# Every notebook has workers, and each of those a copy of its table and many times that in features.
TABLE_BYTES_AT_ONCE = 60e6


def share_of(plan: Plan) -> float:
    """How much of the machine a notebook takes, if those before it have run. 1 is all of it."""
    # It races the clock, or its work goes to a GPU or to workers that hold one table at a time.
    if plan.params.get("time_limit") or plan.params.get("device") == "cuda" or plan.scheduler:
        return 1
    lineage = plan.lineage()
    tables = [path for step in lineage.values() for path in step.files.values() if path]
    for step in (
        lineage[plan.study.notebook].lineage().values() if plan.study.notebook in lineage else []
    ):
        tables += step.folder.glob("*.pkl")
    largest = max((path.stat().st_size for path in tables if path.exists()), default=0)
    seats = min(joblib.cpu_count(), MOST_AT_ONCE)
    return min(max(1 / seats, largest / TABLE_BYTES_AT_ONCE), 1)


def _make(plan: Plan, settings: Settings) -> None:
    # It was planned minutes ago, and an edit since must not be stored under the old key.
    if Planner(settings, running=False).plan(plan.name).key != plan.key:
        raise BookError(
            f"notebooks/{plan.name}.ipynb, or something that it reads, changed during the render. "
            "Render again: finished notebooks are kept."
        )
    runner.make(plan)


class Job(NamedTuple):
    plan: Plan
    settings: Settings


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
    def __init__(self, folder: Path) -> None:
        self.folder, self.timings = folder, Timings()
        self.waiting: dict[str, Job] = {}
        self.running: dict[str, Running] = {}
        self.failed: dict[str, Exception] = {}
        self.n_done, self.lines = 0, list[str]()

    def add(self, plans: list[Plan], settings: Settings) -> None:
        """Ahead of those that are waiting, since a page has just asked."""
        new = {p.key: Job(p, settings) for p in plans if p.key not in {*self.running, *self.failed}}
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
        for key, job in list(self.waiting.items()):
            before = job.plan.upstream.values()
            if failure := next((self.failed[p.key] for p in before if p.key in self.failed), None):
                self.failed[key] = failure
            elif not all(plan.folder.exists() for plan in before):
                continue
            elif not job.plan.folder.exists():
                share = share_of(job.plan)
                if share + sum(run.share for run in self.running.values()) > 1.001:
                    break  # or smaller ones would keep it waiting for ever
                self._start(job, share)
            del self.waiting[key]

    def _start(self, job: Job, share: float) -> None:
        log = self.folder / f"{job.plan.name}-{job.plan.key}.log"
        with log.open("ab") as output:
            worker = Worker(sys.path, [output.fileno()] * 2)
        worker.start(_make, *job)
        printed = log.open(encoding="utf-8", errors="replace")
        self.running[job.plan.key] = Running(job.plan, share, worker, printed)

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

    def news(self, needed: list[str]) -> News:
        lines, self.lines = self.lines, []
        error = next((self.failed[key] for key in needed if key in self.failed), None)
        is_ready = not any(key in self.waiting or key in self.running for key in needed)
        running = self.running.values()
        left = self.timings.left(
            [(run.plan, run.seconds * run.share) for run in running]
            + [(job.plan, 0) for job in self.waiting.values()]
        )
        steps = {run.plan.name: run.step for run in running}
        progress = progress_line(self.n_done, steps, len(self.waiting), left)
        return News(lines, progress, is_ready, error)


def serve(render: Render, address: str) -> None:
    """A page sends the keys that it needs and the plans to run, and gets news until it hangs up."""
    schedule, quarto, page, needed = (
        Schedule(render.folder),
        psutil.Process(render.quarto),
        None,
        [],
    )
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    while render.folder.exists() and is_alive(quarto):
        if listener in wait(
            [listener, *(r.worker.link for r in schedule.running.values())], GLANCE_SECONDS
        ):
            page = Connection(listener.accept()[0].detach())
            needed, plans, settings = page.recv()
            schedule.add(plans, settings)
        schedule.advance()
        if page:
            with suppress(OSError):
                page.send(news := schedule.news(needed))
            if news.is_ready or news.error:
                page = None
