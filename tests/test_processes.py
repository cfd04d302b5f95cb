"""Workers behave alike whether they are forked, as in a render on Linux, or started afresh."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import wait_until, write_notebook
from odd_studies import run_notebook

from kickbook.book.render import PAGE_LIBRARIES
from kickbook.book.runner import LIBRARIES
from kickbook.compute import pool, processes
from kickbook.compute.child import is_alive
from kickbook.compute.parallel import fit_each
from kickbook.compute.processes import Worker, import_ahead

forks = pytest.mark.skipif(not processes.CAN_FORK, reason="only Linux forks")


@pytest.fixture(
    params=[pytest.param(True, marks=forks, id="forked"), pytest.param(False, id="new")]
)
def is_forked(request, monkeypatch):
    monkeypatch.setattr(processes, "CAN_FORK", request.param)
    pool.stop()
    yield request.param
    pool.stop()


def ask(function, **options):
    worker = Worker(sys.path, **options)
    worker.start(function)
    try:
        return worker.result()
    finally:
        worker.close()


def test_a_worker_has_its_callers_folder_and_variables(is_forked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ADDED", "1")
    monkeypatch.delenv("PATH")
    folder, variables, parent = ask(lambda: (Path.cwd(), dict(os.environ), os.getppid()))
    assert folder == tmp_path.resolve() and (parent != os.getpid()) == is_forked
    assert variables["ADDED"] == variables["OMP_NUM_THREADS"] == "1" and "PATH" not in variables


def test_a_server_with_other_libraries_or_none_at_all_is_passed_over(tmp_path):
    for name in ("PYTHONPATH", processes.SERVER_VARIABLE):
        assert ask(os.getppid, environment=os.environ | {name: str(tmp_path)}) == os.getpid()


def test_a_server_whose_owner_has_already_ended_leaves_no_folder():
    with subprocess.Popen(["true"]) as owner:
        folder = Path(tempfile.mkdtemp())
    processes.start_server(folder, owner.pid).wait(30)
    assert not folder.exists()


def test_an_error_keeps_its_place_and_a_lost_worker_is_replaced(is_forked):
    class Fussy(Exception):
        def __init__(self, *, reason):
            super().__init__(reason)

    def fail():
        raise Fussy(reason="no pickle")

    with pytest.raises(RuntimeError, match="Fussy: no pickle") as caught:
        ask(fail)
    assert "in fail" in str(caught.value.__cause__)
    with pytest.raises(RuntimeError, match="ended suddenly"):
        fit_each(os._exit, [(1,)])
    assert fit_each(abs, [(-1,), (-2,), (-3,)]) == [1, 2, 3]


def test_an_error_ends_the_other_workers_work(is_forked):
    started = time.monotonic()
    with pytest.raises(ValueError, match="non-negative"):
        fit_each(time.sleep, [(-1,), (60,), (61,), (62,)])
    assert time.monotonic() - started < 30


def test_a_busy_worker_ends_with_its_caller(is_forked):
    script = f"""import time
from kickbook.compute import processes
processes.CAN_FORK = {is_forked}
worker = processes.Worker(None)
worker.start(time.sleep, 600)
print(worker.pid, flush=True)
time.sleep(600)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as caller:
        worker = psutil.Process(int(caller.stdout.readline()))
        caller.kill()
    wait_until(lambda: not is_alive(worker), seconds=5)


@forks
def test_forked_workers_start_with_libraries_and_share_no_random_numbers():
    import_ahead(["no_such_library", "numpy.random"])
    wait_until(lambda: ask(lambda: "numpy.random" in sys.modules))
    assert ask(lambda: np.random.rand()) != ask(lambda: np.random.rand())  # noqa: NPY002
    assert not ask(lambda: "kickbook" in sys.modules)


@forks
@pytest.mark.slow
def test_no_library_leaves_a_thread_in_the_server():
    names = [*PAGE_LIBRARIES, *(name for names in LIBRARIES.values() for name in names)]
    import_ahead(names)
    wait_until(lambda: time.sleep(1) or ask(lambda: set(names) <= set(sys.modules)))
    assert psutil.Process(ask(os.getppid)).num_threads() == 1


@forks
def test_a_forked_kernel_is_encrypted_and_has_the_usual_path(book):
    code = f"""import os, sys
assert os.getppid() != {os.getpid()} and get_ipython().kernel.parent.curve_secretkey
assert "" in sys.path and not any(entry.endswith("compute") for entry in sys.path)"""
    write_notebook(book, "usual", code)
    assert run_notebook("usual").folder.exists()


@forks
def test_a_notebook_outlasts_its_server(book, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        server = processes.start_server(Path(folder), os.getpid())
        monkeypatch.setenv(processes.SERVER_VARIABLE, folder)
        code = f"""import os, time
assert os.getppid() == {server.pid}
os.kill({server.pid}, 9)
time.sleep(1.5)
from kickbook.compute.processes import Worker
Worker(None)"""
        write_notebook(book, "orphan", code)
        assert run_notebook("orphan").folder.exists()
    assert server.wait() == -9


@forks
def test_a_notebook_leaves_no_semaphore(book):
    code = """import json, multiprocessing, os
lock = multiprocessing.get_context("spawn").Lock()
name = lock._semlock.name.replace("/", "/dev/shm/sem.")
assert os.path.exists(name)
with open(os.environ["KICKBOOK_RUN"] + "/facts.json", "w") as file:
    json.dump({"name": name}, file)"""
    write_notebook(book, "locking", code)
    name = run_notebook("locking").facts()["name"]
    wait_until(lambda: not Path(name).exists(), seconds=5)
