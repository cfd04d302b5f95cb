"""Each table through `new`, a render of `testing` and `score`, beside AutoGluon and CatBoost.

python benchmarks/arena.py FOLDER [NAME...] [--seed N] [--autogluon PYTHON] [--peers-only]
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import average_precision_score, log_loss
from tables import Task, tasks

STORED = Path(__file__).with_name("peers")
# In a render it would share the cores with other notebooks, and could not be timed.
BLEND_ALONE = """
from kickbook.book import plan, runner, settings
runner.ensure(plan.Planner(settings.Settings.load()).plan("blend"))
"""


def run(*command, cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def peer(name: str, python: str | None, task: Task, folder: Path):
    """Its predictions and seconds. They are stored under the rows that they came from."""
    rows = hashlib.sha256(b"".join((folder / f).read_bytes() for f in ("train.csv", "new.csv")))
    stored = STORED / f"{task.name}-{name}-{rows.hexdigest()[:8]}.npz"
    if not stored.exists():
        if not python:
            return None
        script = Path(__file__).with_name("peers.py").resolve()
        run(python, script, name, folder, task.target, *["--codes"] * task.codes, cwd=folder)
        STORED.mkdir(exist_ok=True)
        shutil.copy(folder / "peer.npz", stored)
    with np.load(stored) as saved:
        return saved["risk"].astype(float), float(saved["seconds"])


def kickbook(task: Task, folder: Path):
    """Its predictions, the blend's seconds with the refit's, and those of all three commands."""
    started, book = time.monotonic(), folder / "book"
    describe = "--data", "train.csv", "--target", task.target, "--positive", "1"
    run("kickbook", "new", book, *describe, cwd=folder)
    printed = run(sys.executable, "-c", BLEND_ALONE, cwd=book)
    printed += run("quarto", "render", "chapters/testing.qmd", cwd=book)
    run("kickbook", "score", "../new.csv", cwd=book)
    blend = sum(map(float, re.findall(r"(?:Finished blend|refit) in ([0-9.]+) s", printed)))
    return pd.read_csv(book / "scores.csv")["probability"], blend, time.monotonic() - started


def contest(task: Task, options: argparse.Namespace) -> dict:
    line = {"rows": len(task.train) + len(task.new)}
    with tempfile.TemporaryDirectory() as name:
        task.write(folder := Path(name))
        results = {
            "autogluon": peer("autogluon", options.autogluon, task, folder),
            "catboost": peer("catboost", sys.executable, task, folder),
        }
        if not options.peers_only:
            *results["kickbook"], line["all three commands s"] = kickbook(task, folder)
    for who, result in results.items():
        risk, seconds = result or (None, np.nan)
        line[f"{who} s"] = seconds
        for label, score in {"loss": log_loss, "AP": average_precision_score}.items():
            line[f"{who} {label}"] = score(task.labels, risk) if result else np.nan
    print(task.name, {key: round(float(value), 4) for key, value in line.items()}, flush=True)
    return line


def summarise(results: pd.DataFrame) -> None:
    for measure in ("loss", "AP", "s"):
        part = results.filter(regex=f" {measure}$").iloc[:, ::-1]
        for other in ("autogluon", "catboost"):
            part[f"ratio to {other}"] = part[f"kickbook {measure}"] / part[f"{other} {measure}"]
        part.loc["mean"] = part.mean()
        part.loc["geometric mean"] = gmean(part.drop("mean"), nan_policy="omit")
        print(part.round(1 if measure == "s" else 4).to_string(), end="\n\n")
    ratios = (results["kickbook loss"] / results["autogluon loss"]).dropna()
    if len(ratios) < len(results):
        print("To run AutoGluon where nothing is stored, see docs/results.md.")
    print(f"Ahead of AutoGluon on {(ratios < 1).sum()} of {len(ratios)}; worst {ratios.max():.4f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int, default=0, help="picks the scored quarter")
    parser.add_argument("--autogluon", metavar="PYTHON", help="one that has AutoGluon installed")
    parser.add_argument("--peers-only", action="store_true")
    options = parser.parse_args()
    lines = {
        t.name: contest(t, options) for t in tasks(options.folder, options.names, options.seed)
    }
    if not lines:
        sys.exit(f"No table was found in {options.folder}.")
    if not options.peers_only:
        summarise(pd.DataFrame(lines).T)
