"""The one line that says how far a render has come, and the timings behind its estimate."""

import hashlib
import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from kickbook.book.plan import Plan
from kickbook.compute.cache import replacing
from kickbook.compute.terminal import terminal
from kickbook.data import project

LOG_SECONDS = 30


class News(NamedTuple):
    lines: list[str]
    # None when the page has nothing more to wait for.
    progress: str | None
    error: Exception | None


class Timings:
    """How long each notebook last took with these budgets, if it had had the machine to itself."""

    def __init__(self) -> None:
        self.path = project.cache() / "timings.json"
        self.seconds: dict[str, float] = {}
        with suppress(OSError, ValueError):
            self.seconds = json.loads(self.path.read_bytes())
        # The notebooks done so far show whether fits are cached this time, or were then.
        self.expected = self.taken = 0.0

    @staticmethod
    def _name(plan: Plan) -> str:
        budgets = [
            {name: value for name, value in step.params.items() if "seed" not in name}
            for step in plan.lineage().values()
        ]
        return f"{plan.name}-{hashlib.sha256(json.dumps(budgets).encode()).hexdigest()[:12]}"

    def record(self, plan: Plan, seconds: float) -> None:
        if expected := self.seconds.get(name := self._name(plan)):
            self.expected += expected
            self.taken += seconds
        self.seconds[name] = seconds
        with suppress(OSError), replacing(self.path) as path:
            path.write_text(json.dumps(self.seconds))

    def left(self, spent: list[tuple[Plan, float]]) -> float | None:
        """None unless every one has been timed before."""
        if not all(self._name(plan) in self.seconds for plan, _ in spent):
            return None
        pace = self.taken / self.expected if self.expected else 1
        return sum(max(pace * self.seconds[self._name(plan)] - used, 0) for plan, used in spent)


def progress_line(n_done: int, steps: dict[str, str], n_waiting: int, left: float | None) -> str:
    """`steps` has each running notebook, and what it last counted."""
    line = f"  {n_done} of {n_done + len(steps) + n_waiting} notebooks done"
    if left:
        line += f", about {left / 60:.0f} min left" if left >= 60 else ", under a minute left"
    running = [f"{name} ({step})" if step else name for name, step in steps.items()]
    return f"{line}. Running {', '.join(running)}" if running else line


def terminal_width(process: int) -> int | None:
    """Quarto hands on what a page prints, so it is Quarto's stream that may be a terminal."""
    with suppress(OSError):
        stream = os.open(f"/proc/{process}/fd/2", os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return os.get_terminal_size(stream).columns or 80
        finally:
            os.close(stream)
    return None


class Display:
    """On a terminal the line is rewritten in place. A log gets it after news, or twice a minute."""

    def __init__(self, width: int | None) -> None:
        self.width, self.shown, self.shown_at = width, "", time.monotonic()
        self.opening = "\n"  # Quarto's own line is still open

    def show(self, news: News) -> None:
        text = "".join(f"{line}\n" for line in news.lines)
        progress = news.progress or ""
        if self.width:
            if text or progress != self.shown:
                text = f"\r\x1b[K{text}{progress[: self.width - 1]}"
        elif progress and (
            text or not self.shown or time.monotonic() > self.shown_at + LOG_SECONDS
        ):
            text += f"{progress}\n"
        if text:
            print(self.opening + text, end="", file=terminal(), flush=True)
            self.opening, self.shown, self.shown_at = "", progress, time.monotonic()
