"""The rows that the tuning benchmark learns from and scores, and the searches in the notebooks."""

import io
import json
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import optuna
import pandas as pd
from sklearn.metrics import log_loss
from tables import Task, tasks

from kickbook import Training, preprocess_folds, read_new_rows, with_splitter
from kickbook.book.params import BUILT_IN
from kickbook.book.plan import PREPARE, Planner
from kickbook.book.runner import ensure
from kickbook.book.settings import Settings
from kickbook.commands import cli
from kickbook.data import project
from kickbook.data.reading import read_labelled
from kickbook.data.study import load_study
from kickbook.features import inputs_of, table_preprocessors
from kickbook.models import Search, tune

from tuned.boosting import XGBoost
from tuned.linear import KernelSVM, Logistic
from tuned.neural_net import NeuralNet

MODELS = {"logistic": Logistic, "svm": KernelSVM, "xgboost": XGBoost, "neural_net": NeuralNet}


class Problem(NamedTuple):
    name: str
    training: Training
    new: pd.DataFrame
    labels: Any

    def loss_of(self, model) -> float:
        return log_loss(self.labels, model.predict_proba(self.new))


def cars(seed: int) -> Problem:
    """The book's own training and test rows."""
    prepare = Planner(Settings.load({"seed": seed})).plan(PREPARE)
    ensure(prepare)
    return Problem("cars", prepare.load("training"), *prepare.load("test"))


def table(task: Task, seed: int) -> Problem:
    """Typed and preprocessed as in a reader's book, and scored on the same quarter as the arena."""
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        task.write(folder := Path(name))
        described = "--data", f"{name}/train.csv", "--target", task.target, "--positive", "1"
        cli.main(["new", f"{name}/book", *described])
        study = load_study(folder / "book/study.yml")
        rows, labels, *_ = read_labelled(folder / "train.csv", study, study.splits_by_record)
        new = read_new_rows(folder / "new.csv", study)
    rows, splitter = with_splitter(rows, study, seed)
    inputs = inputs_of(rows, study.columns, splitter)
    preprocessors = table_preprocessors(inputs, study.hierarchies, splitter)
    training = Training(rows, labels, splitter, BUILT_IN["n_folds"].default, *preprocessors)
    return Problem(task.name, training, new, task.labels)


def problems(folder: Path | None, names: list[str], seed: int) -> Iterator[Problem]:
    if "cars" in names or not names:
        yield cars(seed)
    if folder and names != ["cars"]:
        for task in tasks(folder, [name for name in names if name != "cars"]):
            yield table(task, seed)


def search_of(model: str, training: Training, n_trials: int, seed: int) -> Search:
    """The search that the model's notebook describes in its cell tagged `space`."""
    notebook = json.loads((project.root() / f"notebooks/tune_{model}.ipynb").read_bytes())
    (cell,) = (cell for cell in notebook["cells"] if "space" in cell["metadata"].get("tags", []))
    names = vars(optuna.distributions) | {kind.__name__: kind for kind in MODELS.values()}
    names |= {"training": training, "params": SimpleNamespace(device="cpu")}
    exec("".join(cell["source"]), names)
    folds = preprocess_folds(training)
    return tune(names["candidate"], names["space"], folds, n_trials, seed, names["starts"])


def final_of(search: Search):
    """The unfitted model that the notebook would finish."""
    best = search.best_model()
    return best.slowed() if isinstance(best, XGBoost) else best
