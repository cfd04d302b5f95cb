"""Slow work, sent to this machine's cores or to a Dask cluster, and cached piece by piece."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, as_completed
from contextlib import AbstractContextManager
from typing import Any

import cloudpickle

from kickbook.learn import pool
from kickbook.learn.cache import Shelf, fingerprint

_scheduler: str | None = None


def send_to(scheduler: str | None) -> None:
    """Use the Dask cluster at this address from now on; with None, this machine."""
    global _scheduler
    _scheduler = scheduler


def workers(*shared: Any) -> AbstractContextManager[Callable[..., Future[Any]]]:
    """Gives `submit(function, *case)`, which starts `function(*shared, *case)` on a worker.

    A worker loads `shared` once, however many cases it runs.
    """
    if _scheduler is None:
        return pool.workers(cloudpickle.dumps(shared))
    from kickbook.learn import cluster

    return cluster.workers(cloudpickle.dumps(shared), _scheduler)


class Progress:
    """Counts finished steps in the terminal, one line every few seconds."""

    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self.last_shown = time.monotonic()

    def step(self) -> None:
        self.done += 1
        if time.monotonic() - self.last_shown > 5:
            print(f"    {self.label}: {self.done} of {self.total}", flush=True)
            self.last_shown = time.monotonic()


def fit_each[T](
    function: Callable[..., T], cases: Iterable[tuple[Any, ...]], shared: tuple[Any, ...] = ()
) -> list[T]:
    """`function(*shared, *case)` for each case, in workers. Each result is cached by itself."""
    shelf, cases, common = Shelf(), list(cases), fingerprint([function, shared])
    keys = [fingerprint([common, case]) for case in cases]
    results = {key: shelf[key] for key in keys if key in shelf}
    if missing := {key: case for key, case in zip(keys, cases, strict=True) if key not in results}:
        progress = Progress(function.__name__.strip("_").replace("_", " "), len(missing))
        with workers(*shared) as submit:
            running = {submit(function, *case): key for key, case in missing.items()}
            for future in as_completed(running):
                shelf[running[future]] = results[running[future]] = future.result()
                progress.step()
    return [results[key] for key in keys]
