"""Processes that run calls for this one. In a render, they start with their libraries imported."""

import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle

from kickbook.compute import child

# Names the folder of a server from which processes are forked.
SERVER_VARIABLE = "KICKBOOK_SERVER"
SOCKET = "fork"
# macOS's system libraries don't survive a fork.
CAN_FORK = sys.platform == "linux"
# So that cores don't change results. It also leaves no pool of threads for a fork to break.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)
# What libraries read as they are imported, which in the server is before any kernel exists.
FOR_IMPORTS = {
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}


def _run_script(link: socket.socket, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    command = [sys.executable, child.__file__, str(link.fileno()), *arguments]
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        pass_fds=[link.fileno()],
        start_new_session=True,
        **options,
    )


def start_server(folder: Path, owner: int) -> subprocess.Popen[bytes]:
    """It runs code for whoever can enter `folder`, and deletes that when the `owner` has ended."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / SOCKET))
        listener.listen()
        # Quarto waits until everyone has closed a script's streams.
        quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
        environment = os.environ | ONE_THREAD | FOR_IMPORTS
        return _run_script(listener, str(folder), str(owner), env=environment, **quiet)


def _ask_server(message: str, outputs: Sequence[int], environment: Mapping[str, str]) -> int | None:
    if CAN_FORK and (folder := environment.get(SERVER_VARIABLE)):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as link:
            link.connect(str(Path(folder, SOCKET)))
            socket.send_fds(link, [message.encode()], outputs)
            return link.detach()
    return None


def import_ahead(modules: Iterable[str]) -> None:
    """Have the server, if there is one, import these for the processes still to come."""
    if link := _ask_server(" ".join(["", *modules]), [], os.environ):
        os.close(link)


class WorkerTraceback(Exception):
    """Where in the worker an error arose."""


class Worker:
    """A process with one thread. It ends when this one does, unless it `outlives` it.

    Without a `path`, it has the `sys.path` of a new interpreter.
    """

    def __init__(
        self,
        path: list[str] | None,
        outputs: Sequence[int] = (1, 2),
        environment: Mapping[str, str] = os.environ,
        folder: str | Path = ".",
        outlives: bool = False,
    ) -> None:
        environment = {**environment, **ONE_THREAD}
        self._spawned = None
        if not self._meet(_ask_server("fork", outputs, environment), environment):
            ours, theirs = socket.socketpair()
            with theirs:
                self._spawned = _run_script(
                    theirs, env=environment, stdout=outputs[0], stderr=outputs[1]
                )
            if not self._meet(ours.detach(), environment):
                raise RuntimeError("A worker process could not start.")
        self.link.send((Path(folder).resolve(), environment, path, os.nice(0), outlives))

    def _meet(self, descriptor: int | None, environment: Mapping[str, str]) -> bool:
        """Whether a process answers there, and has this one's libraries."""
        if descriptor is not None:
            self.link = Connection(descriptor)
            with suppress(EOFError, OSError):
                self.pid, theirs = self.link.recv()
                if theirs == child.installation(environment):
                    return True
            self.link.close()
        return False

    def start(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(ConnectionError):  # which `result` will report
            self.link.send_bytes(cloudpickle.dumps((function, *arguments)))

    def result(self) -> Any:
        try:
            answer = self.link.recv_bytes()
        except (EOFError, OSError):
            raise RuntimeError(
                "A worker process ended suddenly. If memory ran out, use fewer: set "
                "LOKY_MAX_CPU_COUNT."
            ) from None
        value, where = pickle.loads(answer)
        if where:
            raise value from WorkerTraceback(where)
        return value

    def send_signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS's answer for one that has ended
            os.killpg(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def close(self) -> None:
        self.link.close()
        if self._spawned:
            self._spawned.wait()
