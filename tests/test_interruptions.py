"""A kill or a full disk loses only the work in flight."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
from conftest import stored_trials, wait_until
from optuna.distributions import FloatDistribution

from kickbook.compute import cache
from kickbook.compute.child import is_alive
from kickbook.learn.folds import preprocess_folds
from kickbook.learn.tuning.search import tune

from tuned.linear import Logistic

SPACE = {"alpha": FloatDistribution(5e-5, 0.5, log=True)}


def processes_in(book):
    """A render's server is no descendant of Quarto's."""
    found = psutil.process_iter(["cwd"])
    return [p for p in found if p.pid != os.getpid() and str(book) in (p.info["cwd"] or "")]


@pytest.mark.slow
def test_a_killed_render_leaves_no_process_and_resumes(book, no_fork_server):
    command = ["quarto", "render", "chapters/logistic.qmd", "-P"]
    render = psutil.Popen(
        [*command, "n_trials:10000"], start_new_session=True, stderr=subprocess.DEVNULL
    )
    wait_until(lambda: len(stored_trials(book / ".kickbook")) >= 10)
    family = processes_in(book)
    assert len(family) > len(render.children(recursive=True)) + 3
    os.killpg(render.pid, signal.SIGKILL)
    render.wait()
    wait_until(lambda: not any(map(is_alive, family)), seconds=10)
    kept = stored_trials(book / ".kickbook")

    wanted = len(kept) + 100
    subprocess.run([*command, f"n_trials:{wanted}"], check=True, capture_output=True)
    after = stored_trials(book / ".kickbook")
    assert len(after) == wanted and kept.items() <= after.items()
    trials = pd.read_csv(book / "results/logistic/trials.csv")
    assert trials["trial"].tolist() == list(range(wanted))


def test_a_disk_that_fills_mid_study_stops_it_and_spoils_nothing(small_training, tmp_path):
    folds, write = preprocess_folds(small_training), Path.write_bytes
    uninterrupted = tune(Logistic(), SPACE, folds, n_trials=12, seed=0).trials()

    def filling(path, data):
        if len(stored_trials(tmp_path)) < 5:
            return write(path, data)
        write(path, data[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    cache.keep_in(tmp_path)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(Path, "write_bytes", filling)
        tune(Logistic(), SPACE, folds, n_trials=12, seed=0)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(stored_trials(tmp_path))
    assert len(stored_trials(tmp_path)) == 5
    resumed = tune(Logistic(), SPACE, folds, n_trials=12, seed=0).trials()
    pd.testing.assert_frame_equal(resumed, uninterrupted)


def test_a_notebook_that_cannot_write_says_so_and_leaves_no_run(book, no_fork_server):
    script = (
        "import resource; from kickbook.book.plan import *; from kickbook.book.runner import *;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000));"
        "ensure(Planner(Settings.load()).plan('cleaning'))"
    )
    result = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
    assert "BookError: The disk is full" in result.stderr
    assert all(path.suffix for path in (book / ".kickbook/runs").iterdir())  # none is finished
