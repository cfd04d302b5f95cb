"""A command's wall time, and the peak memory of all its processes together."""

import os
import subprocess
import time
import uuid
from contextlib import suppress
from typing import NamedTuple

import psutil

MARK = "KICKBOOK_MEASURED"


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    # The whole machine's, so this means something only on a quiet one.
    cpu_seconds: float


def _memory(mark: str) -> int:
    """A render's server is no descendant of Quarto's, so processes are known by a variable.

    On Linux, memory that several share is counted once. Elsewhere it is counted in each.
    """
    total = 0
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) == mark:
                total += (
                    process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
                )
    return total


def _busy() -> float:
    """Without the measuring itself."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system - time.process_time()


def measured(command: list[str], env: dict[str, str] | None = None, **options) -> Cost:
    started, busy, peak, mark = time.perf_counter(), _busy(), 0, uuid.uuid4().hex
    with subprocess.Popen(command, env=(env or os.environ) | {MARK: mark}, **options) as process:
        while process.poll() is None:
            looked = time.process_time()
            peak = max(peak, _memory(mark))
            # Looking is slow when memory is large, and may take only 2% of a core.
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.2, 50 * (time.process_time() - looked)))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, round(peak / 1e6), _busy() - busy)
