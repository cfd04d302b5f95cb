"""A command's wall time, and the peak memory of all its processes together."""

import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def _resident(process: psutil.Process) -> int:
    """Libraries that processes share are counted in each, so this errs on the high side."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += member.memory_info().rss
    return total


def measured(command: list[str], **options) -> Cost:
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, **options) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process))
            time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, round(peak / 1e6))
