"""What any category encoder is wrapped in: filled gaps, cross-fitting and scaling."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from kickbook import Splitter

MISSING = "(missing)"


def category_columns(rows: pd.DataFrame) -> list[str]:
    return list(rows.select_dtypes(exclude="number"))


class GapFiller(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A missing number gets the training mean, and a missing category is a level of its own."""

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.categories_ = category_columns(X)
        self.means_ = X.drop(columns=self.categories_).mean().fillna(0).to_dict()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        levels = X.astype(dict.fromkeys(self.categories_, "str"))
        return levels.fillna(self.means_ | dict.fromkeys(self.categories_, MISSING))


class CrossFitted(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """`fit_transform` encodes each row from other folds; with no `splitter`, from all rows."""

    def __init__(self, encoder: Any, splitter: Splitter | None = None, n_folds: int = 5) -> None:
        self.encoder = encoder
        self.splitter = splitter
        self.n_folds = n_folds

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.encoder_ = clone(self.encoder).fit(X, y)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        return np.asarray(self.encoder_.transform(X), dtype=float)

    def fit_transform(self, X: pd.DataFrame, y: ArrayLike) -> np.ndarray:
        y = np.asarray(y)
        self.fit(X, y)
        if self.splitter is None:
            return self.transform(X)
        encoded = np.full(X.shape, np.nan)
        for train, held_out in self.splitter.folds(X, y, self.n_folds):
            others = clone(self.encoder).fit(X.iloc[train], y[train])
            encoded[held_out] = others.transform(X.iloc[held_out])
        return encoded


def on_categories(encoder: Any) -> ColumnTransformer:
    """The encoded categories, then the numbers. Sparse if the encoder's output is."""
    return ColumnTransformer(
        [("categories", encoder, category_columns)],
        remainder="passthrough",
        sparse_threshold=1,
        verbose_feature_names_out=False,
    )


def prepared(encoder: Any, scale: bool = True) -> Pipeline:
    """From raw rows to a classifier's matrix, by an `encoder` of whole rows."""
    scaler = MaxAbsScaler() if scale else "passthrough"
    return Pipeline([("fill", GapFiller()), ("encode", encoder), ("scale", scaler)])
