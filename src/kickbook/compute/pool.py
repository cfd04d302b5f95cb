"""Worker processes on this machine, with one thread each, so that cores don't change results."""

import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from kickbook.compute.cache import scratch
from kickbook.compute.own_code import pack, unpack
from kickbook.compute.processes import Worker

MAX_WORKERS = 8


class _Pool:
    """A thread waits on each worker.

    The usual pools can't fork from the render's server, and their semaphores outlast a kill.
    """

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(min(joblib.cpu_count(), MAX_WORKERS))
        self.workers: dict[int, Worker] = {}
        self.is_stopping = False

    def run(self, shared: Path, task: bytes) -> Any:
        if (thread := threading.get_ident()) not in self.workers:
            self.workers[thread] = Worker(sys.path)
        if self.is_stopping:
            raise CancelledError
        self.workers[thread].start(_call, shared, task)
        return self.workers[thread].result()


_pool = cache(_Pool)


def stop() -> None:
    """End the workers and their work. The next use starts new ones."""
    pool = _pool()
    _pool.cache_clear()
    pool.is_stopping = True
    pool.threads.shutdown(wait=False, cancel_futures=True)
    for worker in list(pool.workers.values()):
        worker.kill()
    pool.threads.shutdown()
    for worker in pool.workers.values():
        worker.close()


def run_task(shared: tuple[Any, ...], task: bytes) -> Any:
    """Unpickled only now, when the book's own modules have come with `shared`."""
    function, *case = pickle.loads(task)
    return function(*shared, *case)


@lru_cache(maxsize=1)
def _load(path: Path) -> tuple[Any, ...]:
    with path.open("rb") as file:
        return unpack(file)


def _call(shared: Path, task: bytes) -> Any:
    return run_task(_load(shared), task)


@contextmanager
def workers(shared: tuple[Any, ...]) -> Iterator[Callable[..., Future[Any]]]:
    """The workers are kept between uses, unless an error or an interrupt ends one."""
    with tempfile.TemporaryDirectory(dir=scratch()) as folder:
        path = Path(folder, "shared.pkl")
        with path.open("wb") as file:
            pack(shared, file)
        try:
            yield lambda *task: _pool().threads.submit(_pool().run, path, cloudpickle.dumps(task))
        except BaseException:
            stop()
            raise
