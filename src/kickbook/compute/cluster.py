"""Workers of a Dask cluster. They get their rows over the network, and store nothing."""

import io
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import cloudpickle
import dask
from distributed import Client
from threadpoolctl import threadpool_limits

from kickbook.compute.cache import code_version
from kickbook.compute.own_code import unpack
from kickbook.compute.pool import run_task
from kickbook.compute.processes import ONE_THREAD

PATIENCE_SECONDS = 10

# Two tasks in one process would draw from the same random numbers.
_one_at_a_time = threading.Lock()


@lru_cache(maxsize=1)
def _load(shared: bytes) -> tuple[Any, ...]:
    return unpack(io.BytesIO(shared))


def _call(version: str, shared: bytes, task: bytes) -> Any:
    if version != code_version():
        raise RuntimeError(
            "A Dask worker has other versions of kickbook or its libraries. Install the same ones "
            "on every machine, and restart the workers."
        )
    with _one_at_a_time, threadpool_limits(1):
        os.environ.update(ONE_THREAD)  # for libraries that are not loaded yet
        return run_task(_load(shared), task)


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        client.close()
        raise ConnectionError(f"The Dask scheduler at {address} has no workers.") from None
    return client


@contextmanager
def workers(shared: bytes, address: str) -> Iterator[Callable[..., Future[Any]]]:
    """When a worker is lost, the scheduler gives its tasks to another."""
    # Dask advises that workers read large data from disk themselves, but they may share none.
    large_graphs = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    with large_graphs, _connect(address) as client:
        # As a task's result, and not scattered, it survives the loss of every worker that has it.
        held = client.submit(bytes, shared, pure=False)
        executor = client.get_executor(pure=False)

        def submit(*task: Any) -> Future[Any]:
            return executor.submit(_call, code_version(), held, cloudpickle.dumps(task))

        yield submit
