"""A study's rows for its first notebook, and the split that it hands to all the others."""

import hashlib
from typing import Any

import pandas as pd

from kickbook import project
from kickbook.learn.folds import Training
from kickbook.learn.splits import Splitter
from kickbook.notebook import Run
from kickbook.reading import Labelled, read_labelled
from kickbook.simulate import simulate_cars
from kickbook.splitting import checked_holdout
from kickbook.study import Study


def load_rows(run: Run) -> Labelled:
    """The study's typed rows and labels, or the simulated cars where its dataset is absent."""
    if path := run.files["data"]:
        table = read_labelled(path, run.study)
    else:
        run.stand_in("simulated cars", str(run.study.dataset))
        table = Labelled(*simulate_cars(run.params.simulated_rows, seed=0)[:2], 0, run.study.file)
    rows = table.rows[list(run.study.columns)]
    if run.params.max_rows and len(rows) > run.params.max_rows:
        # Each class keeps its share, but a very rare one keeps enough rows to be split.
        share = run.params.max_rows / len(rows)
        samples = [
            part.sample(min(len(part), max(round(share * len(part)), 100)), random_state=0)
            for _, part in rows.groupby(table.labels)
        ]
        rows = pd.concat(samples).sort_index()
    return table._replace(rows=rows, labels=table.labels[rows.index])


def split_study(
    run: Run, rows: pd.DataFrame, labels: pd.Series, splitter: Splitter, plain: Any, rich: Any
) -> tuple[Training, pd.Series]:
    """Set the test rows aside and save both parts. Returns the training part and test labels."""
    n_folds = run.params.n_folds
    train, test = checked_holdout(rows, labels, splitter, run.params.split_seed, n_folds)
    training = Training(rows.iloc[train], labels.iloc[train], splitter, n_folds, plain, rich)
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
