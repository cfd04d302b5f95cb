"""Categories in every form that the blend's members can use."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from kickbook.learn.splits import Splitter
from kickbook.learn.target_encoding import HierarchicalTargetEncoder

# A rarer level is treated as unseen, which also teaches the model what unseen means.
MIN_LEVEL_ROWS = 10
MAX_ONE_HOT_LEVELS = 16


def numbers_of(X: pd.DataFrame) -> pd.DataFrame:
    return X.select_dtypes(exclude="category")


def codes_of(X: pd.DataFrame) -> pd.DataFrame:
    levels = X.select_dtypes("category")
    return pd.DataFrame({column: levels[column].cat.codes for column in levels}, X.index)


class LevelEncoder(TransformerMixin, BaseEstimator):
    """Keeps the numeric columns, and gives a cross-fitted rate for each step of `hierarchies`.

    Each of `categories` gives a pandas category, and also either 0/1 columns, if it has few
    levels, or the number of other training rows with the same level. A gap is a level.
    """

    def __init__(
        self,
        categories: Sequence[str],
        hierarchies: Sequence[Sequence[str]],
        splitter: Splitter,
    ) -> None:
        self.categories = categories
        self.hierarchies = hierarchies
        self.splitter = splitter

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: ArrayLike) -> pd.DataFrame:
        self.numbers_ = X.select_dtypes("number").columns.drop(self.splitter.columns, "ignore")
        self.counts_ = {column: X[column].value_counts(dropna=False) for column in self.categories}
        self.rates_ = HierarchicalTargetEncoder(self.hierarchies, self.splitter, n_folds=10)
        return self._assemble(X, self.rates_.fit_transform(X, y), own_row=1)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._assemble(X, self.rates_.transform(X), own_row=0)

    def _assemble(self, X: pd.DataFrame, rates: pd.DataFrame, own_row: int) -> pd.DataFrame:
        # Keyed by the column that a feature comes from, and a suffix.
        numbers = {(column, ""): X[column] for column in self.numbers_}
        numbers |= {(c, " (rate)"): rates[c] for path in self.hierarchies for c in path}
        levels = {}
        for column, counts in self.counts_.items():
            # The counts are sorted, so the common levels have the lowest codes.
            code = counts.index.get_indexer(X[column])
            n_common = int((counts >= MIN_LEVEL_ROWS).sum())
            common = np.where(code < n_common, code + 1, 0)
            levels[f"{column} (level)"] = pd.Categorical.from_codes(common, range(n_common + 1))
            if len(counts) <= MAX_ONE_HOT_LEVELS:
                for position, level in enumerate(counts.index[:n_common]):
                    suffix = " is missing" if pd.isna(level) else f" = {level}"
                    numbers[column, suffix] = code == position
            else:
                numbers[column, " (count)"] = np.append(counts, own_row)[code] - own_row
        features = {"".join(key): np.asarray(v, dtype=np.float32) for key, v in numbers.items()}
        if own_row:
            self.sources_ = {"".join(key): key[0] for key in numbers}
            self.sources_ |= dict(zip(levels, self.counts_, strict=True))
        return pd.DataFrame(features | levels, X.index)
