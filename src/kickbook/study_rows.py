"""A study's rows for its first notebook, and the split that it hands to all the others."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from kickbook import project
from kickbook.errors import BookError
from kickbook.learn.folds import Training
from kickbook.learn.splits import Splitter
from kickbook.notebook import Run
from kickbook.reading import read_study
from kickbook.simulate import simulate_cars
from kickbook.study import Study

MIN_PER_FOLD = 5


def load_rows(run: Run) -> tuple[pd.DataFrame, pd.Series]:
    """The study's typed rows and labels, or the simulated cars where its dataset is absent."""
    if path := run.files["data"]:
        rows, labels = read_study(path, run.study)
    else:
        run.stand_in("simulated cars", str(run.study.dataset))
        rows, labels, _ = simulate_cars(run.params.simulated_rows, seed=0)
    if run.params.max_rows and len(rows) > run.params.max_rows:
        rows = rows.sample(run.params.max_rows, random_state=0).sort_index()
    return rows, labels[rows.index]


def splitter_for(study: Study, seed: int) -> Splitter:
    if study.split == "stratified":
        return Splitter(seed)
    return Splitter(seed, time=study.time, group=study.group)


def _require_both_classes(labels: pd.Series, needed: int, part: str) -> None:
    found = np.bincount(labels, minlength=2).min()
    if found < needed:
        raise BookError(
            f"Too few rows of the rarer class: {part} would have {found}, and {needed} are "
            "needed. Add rows, or lower n_folds."
        )


def split_study(
    run: Run, rows: pd.DataFrame, labels: pd.Series, splitter: Splitter, preprocessor: Any
) -> tuple[Training, pd.Series]:
    """Set the test rows aside and save both parts. Returns the training part and test labels."""
    n_folds = run.params.n_folds
    _require_both_classes(labels, 2 * MIN_PER_FOLD * n_folds, "the table")
    train, test = splitter.reseeded(run.params.split_seed).holdout(rows, labels)
    training = Training(rows.iloc[train], labels.iloc[train], splitter, n_folds, preprocessor)
    _require_both_classes(labels.iloc[test], 1, "the test rows")
    for split in training.splits():
        for part in split:
            _require_both_classes(training.labels.iloc[part], MIN_PER_FOLD, "a fold")
    test = np.sort(test)
    run.save("training", training)
    run.save("test", (rows.iloc[test], labels.iloc[test]))
    return training, labels.iloc[test]


def identify(labels: pd.Series) -> str:
    """A short hash of which rows these are, and of their labels."""
    pairs = labels.sort_index().reset_index().to_numpy(dtype="<i8")
    return hashlib.sha256(pairs.tobytes()).hexdigest()[:16]


def published_study(study: Study) -> dict[str, Any]:
    return project.read_yaml(project.root() / study.published) if study.published else {}


def published_figures(study: Study, test_labels: pd.Series) -> dict[str, Any] | None:
    """The study's published figures, but only beside the very test rows that they describe."""
    published = published_study(study)
    return published if published.get("test_rows") == identify(test_labels) else None
