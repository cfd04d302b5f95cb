"""From a study's rows to its training part and its test part."""

import numpy as np
import pandas as pd

from kickbook.errors import BookError
from kickbook.learn.preprocess import fold_case
from kickbook.learn.splits import Split, Splitter
from kickbook.study import Study

MIN_PER_FOLD = 5
COPIES = "(copies)"
# A table with fewer distinct rows than this repeats them by nature, not by copying.
MIN_DISTINCT_ROWS = 100


def with_splitter(rows: pd.DataFrame, study: Study, seed: int) -> tuple[pd.DataFrame, Splitter]:
    """How the study is split. Copies of a row get a group, unless time or groups join them."""
    if study.split == "stratified":
        return rows, Splitter(seed)
    if study.time or study.group:
        return rows, Splitter(seed, time=study.time, group=study.group)
    copies = pd.util.hash_pandas_object(fold_case(rows[list(study.columns)]), index=False)
    if MIN_DISTINCT_ROWS <= copies.nunique() < len(rows):
        return rows.assign(**{COPIES: pd.factorize(copies)[0]}), Splitter(seed, group=COPIES)
    return rows, Splitter(seed)


def _require(labels: pd.Series, needed: int, part: str) -> None:
    counts = np.bincount(labels, minlength=2)
    if counts.min() < needed:
        scarce = "positives" if counts.argmin() else "negatives"
        raise BookError(
            f"Too few {scarce} for the folds: {part} would have {counts.min()}, and at least "
            f"{needed} are needed."
        )


def checked_holdout(
    rows: pd.DataFrame, labels: pd.Series, splitter: Splitter, split_seed: int, n_folds: int
) -> Split:
    """The training and test positions, if every part will have both classes to work with."""
    _require(labels, 2 * MIN_PER_FOLD * n_folds, "the table")
    if splitter.time and rows[splitter.time].nunique() < 2 * (n_folds + 1):
        raise BookError(f"The time column '{splitter.time}' has too few distinct values to split.")
    if splitter.group and rows[splitter.group].nunique() < 15:
        raise BookError(f"The group column '{splitter.group}' needs at least 15 groups.")
    train, test = splitter.reseeded(split_seed).holdout(rows, labels)
    which = " (with both time and group, only new groups are scored)" * (len(splitter.columns) == 2)
    _require(labels.iloc[test], 1, f"the test rows{which}")
    for split in splitter.folds(rows.iloc[train], labels.iloc[train], n_folds):
        for part in split:
            _require(labels.iloc[train[part]], MIN_PER_FOLD, f"one fold{which}")
    return train, np.sort(test)
