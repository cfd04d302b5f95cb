"""The script behind every `Worker`: one process that takes calls, or a server that forks them.

multiprocessing's own fork server serves only its descendants, and each page of a render is a
process of Quarto's. This script imports nothing of kickbook's, so that a child never runs code
from before an edit.
"""

import atexit
import gc
import os
import pickle
import shutil
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from queue import SimpleQueue

import cloudpickle
import psutil

GLANCE_SECONDS = 0.2


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def installation(environment: Mapping[str, str]) -> tuple[str, str | None]:
    """What decides which libraries a process imports."""
    return sys.prefix, environment.get("PYTHONPATH")


def serve(listener: socket.socket, folder: Path, owner: int) -> Connection:
    """Fork for each caller until the owner has ended. This returns only in a child."""
    server = os.getpid()
    try:
        with suppress(psutil.NoSuchProcess), listener:
            watched, wanted = psutil.Process(owner), list[str]()
            while folder.exists() and is_alive(watched):
                if caller := _next_step(listener, wanted):
                    return caller
        sys.exit()
    finally:
        if os.getpid() == server:
            shutil.rmtree(folder, ignore_errors=True)


def _next_step(listener: socket.socket, wanted: list[str]) -> Connection | None:
    """A caller sends streams for a new child, or names of modules to import while nobody waits."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    if wait([listener], 0 if wanted else GLANCE_SECONDS):
        with listener.accept()[0] as caller:
            names, outputs, *_ = socket.recv_fds(caller, 4096, 2)
            if not outputs:
                wanted += names.decode().split()
            elif not os.fork():
                _take_over(outputs)
                return Connection(caller.detach())
            for descriptor in outputs:
                os.close(descriptor)
    elif wanted:
        with suppress(Exception):  # which the notebook that imports it will report
            import_module(wanted.pop(0))
        # A child's collector then leaves these objects alone, and their memory stays shared.
        gc.freeze()
    return None


def _take_over(outputs: list[int]) -> None:
    os.setpgid(0, 0)
    for number, descriptor in enumerate(outputs, 1):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # Or every child would draw the same unseeded numbers.
    if generator := sys.modules.get("numpy.random"):
        generator.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def _answer(call: bytes) -> bytes:
    try:
        function, *arguments = pickle.loads(call)
        return cloudpickle.dumps((function(*arguments), None))
    except Exception as error:
        where = traceback.format_exc()
        try:
            pickle.loads(answer := cloudpickle.dumps((error, where)))
        except Exception:
            answer = pickle.dumps((RuntimeError(f"{type(error).__name__}: {error}"), where))
        return answer


def work(caller: Connection, first_environment: set[str]) -> None:
    caller.send((os.getpid(), installation(os.environ)))
    folder, environment, path, niceness, outlives = caller.recv()
    os.nice(max(niceness - os.nice(0), 0))
    os.chdir(folder)
    for name in first_environment - environment.keys():
        os.environ.pop(name, None)
    os.environ.update(environment)
    sys.path[:] = path or sys.path
    calls = SimpleQueue[bytes]()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                calls.put(caller.recv_bytes())
        if not outlives:  # however the caller ended, nothing that it started goes on
            os.killpg(0, signal.SIGKILL)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        answer = _answer(calls.get())
        sys.stdout.flush()
        caller.send_bytes(answer)
        del answer


if __name__ == "__main__":
    # Last of all that runs at exit. Taking the libraries apart would only cost time.
    atexit.register(os._exit, 0)
    if not sys.flags.safe_path:
        del sys.path[0]  # this folder
    inherited, (descriptor, *server) = set(os.environ), sys.argv[1:]
    os.set_inheritable(int(descriptor), False)
    if server:
        listening = socket.socket(fileno=int(descriptor))
        connection = serve(listening, Path(server[0]), int(server[1]))
    else:
        connection = Connection(int(descriptor))
    with suppress(EOFError, ConnectionError):
        work(connection, inherited)
