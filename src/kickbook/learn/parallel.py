"""Worker processes with one thread each, so that results don't depend on the number of cores."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from kickbook.learn.cache import Shelf, fingerprint

MAX_WORKERS = 8
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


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
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        min(joblib.cpu_count(), MAX_WORKERS),
        env=dict.fromkeys(THREAD_LIMITS, "1"),
        initializer=_set_up_worker,
        initargs=(os.getpid(),),
    )


@contextmanager
def workers() -> Iterator[Executor]:
    """The workers, kept between uses. An error or an interrupt ends them and their work."""
    try:
        yield _pool()
    except BaseException:
        _pool().shutdown(kill_workers=True)
        _pool.cache_clear()
        raise


@lru_cache(maxsize=1)
def _load(path: Path) -> Any:
    return cloudpickle.loads(path.read_bytes())


class _Shared:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.path,)


@contextmanager
def share(value: Any) -> Iterator[Any]:
    """A handle that arrives in a worker as `value`, which each worker loads only once."""
    with tempfile.TemporaryDirectory(prefix="kickbook-") as folder:
        path = Path(folder) / "shared.pkl"
        with path.open("wb") as file:
            cloudpickle.dump(value, file)
        yield _Shared(path)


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


def _call[T](function: Callable[..., T], shared: tuple[Any, ...], case: tuple[Any, ...]) -> T:
    return function(*shared, *case)


def fit_each[T](
    function: Callable[..., T], cases: Iterable[tuple[Any, ...]], shared: tuple[Any, ...] = ()
) -> list[T]:
    """`function(*shared, *case)` for each case, in workers. Each result is cached by itself."""
    shelf, cases, common = Shelf(), list(cases), fingerprint([function, shared])
    keys = [fingerprint([common, case]) for case in cases]
    missing = {key: case for key, case in zip(keys, cases, strict=True) if key not in shelf}
    results = {}
    if missing:
        progress = Progress(function.__name__.strip("_").replace("_", " "), len(missing))
        with share(shared) as handle, workers() as pool:
            running = {pool.submit(_call, function, handle, c): key for key, c in missing.items()}
            for future in as_completed(running):
                results[running[future]] = shelf.get(running[future], future.result)
                progress.step()
    return [
        results[key] if key in results else shelf.get(key, partial(function, *shared, *case))
        for key, case in zip(keys, cases, strict=True)
    ]
