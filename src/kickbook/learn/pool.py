"""Worker processes on this machine, with one thread each, so that cores don't change results."""

import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from kickbook.learn.cache import scratch

MAX_WORKERS = 8
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)


def _set_up_worker(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # loky restarts a worker that has grown by 300 MB, but ours keep folds and torch on purpose.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    # An interrupt is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A killed render would otherwise leave its workers running.
    threading.Thread(target=watch, daemon=True).start()


@cache
def _processes() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        min(joblib.cpu_count(), MAX_WORKERS),
        env=ONE_THREAD,
        initializer=_set_up_worker,
        initargs=(os.getpid(),),
    )


def stop() -> None:
    """End the workers and their work. The next use starts new ones."""
    _processes().shutdown(kill_workers=True)
    _processes.cache_clear()


@lru_cache(maxsize=1)
def _load(path: Path) -> tuple[Any, ...]:
    return pickle.loads(path.read_bytes())


def _call(shared: Path, function: Callable[..., Any], *case: Any) -> Any:
    return function(*_load(shared), *case)


@contextmanager
def workers(shared: bytes) -> Iterator[Callable[..., Future[Any]]]:
    """The workers are kept between uses, unless an error or an interrupt ends one."""
    with tempfile.TemporaryDirectory(dir=scratch()) as folder:
        path = Path(folder, "shared.pkl")
        path.write_bytes(shared)
        del shared
        try:
            yield partial(_processes().submit, _call, path)
        except BaseException:
            stop()
            raise
