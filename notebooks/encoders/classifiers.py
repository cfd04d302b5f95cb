"""The benchmark's two slowest classifiers, by faster routes."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.extmath import row_norms
from xgboost import XGBRegressor

BLOCK_ROWS, GROUP_SIZE = 64, 16
# Up to this many columns, a dense product is quicker than a sparse one.
NARROW = 300


def _highest(scores: np.ndarray, k: int) -> np.ndarray:
    """The places of each line's k highest scores, which lie in the k groups with the best best."""
    n_groups = scores.shape[1] // GROUP_SIZE
    best = scores.reshape(len(scores), GROUP_SIZE, n_groups).max(axis=1)
    groups = np.argpartition(best, -k)[:, -k:, None]
    places = (groups + n_groups * np.arange(GROUP_SIZE)).reshape(len(scores), -1)
    among = np.argpartition(np.take_along_axis(scores, places, 1), -k)[:, -k:]
    return np.take_along_axis(places, among, 1)


class Neighbours(ClassifierMixin, BaseEstimator):
    """Euclidean neighbours with equal votes, found by matrix products in single precision."""

    def __init__(self, n_neighbors: int = 10) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_, self.labels_ = np.array([0, 1]), np.asarray(y)
        wide = sparse.issparse(X) and X.shape[1] > NARROW
        # Centred rows lose fewer digits in the products.
        self.centre_ = 0 if wide else np.asarray(X.mean(axis=0)).ravel()
        X = X if wide else self._centred(X)
        # Rows that are never near fill up the groups.
        n_groups = max(self.n_neighbors, -(-len(y) // GROUP_SIZE))
        last = np.full(n_groups * GROUP_SIZE, -1e30)
        last[: len(y)] = -row_norms(X, squared=True) / 2
        rows = sparse.csr_array(X, copy=True)
        rows.resize(len(last), X.shape[1])
        rows = sparse.hstack([rows, last[:, None]], "csr", np.float32)
        self.rows_ = rows if wide else rows.toarray()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        votes = []
        for start in range(0, X.shape[0], BLOCK_ROWS):
            block = self._centred(X[start : start + BLOCK_ROWS])
            # Minus half the squared distance, but for a term that is the same for every neighbour.
            closeness = np.pad(block, [(0, 0), (0, 1)], constant_values=1) @ self.rows_.T
            votes.append(self.labels_[_highest(closeness, self.n_neighbors)].mean(axis=1))
        share = np.concatenate(votes)
        return np.column_stack([1 - share, share])

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def _centred(self, X: Any) -> np.ndarray:
        return np.asarray((X.toarray() if sparse.issparse(X) else X) - self.centre_, np.float32)


class BinnedForest(ClassifierMixin, BaseEstimator):
    """A random forest grown by XGBoost, which bins each column once instead of sorting it.

    On 0/1 labels, squared error picks the same splits as Gini impurity.
    """

    def __init__(self, n_trees: int = 100, max_depth: int = 10, seed: int = 0) -> None:
        self.n_trees = n_trees
        self.max_depth = max_depth
        self.seed = seed

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_ = np.array([0, 1])
        self.trees_ = XGBRegressor(
            n_estimators=1,
            num_parallel_tree=self.n_trees,
            max_depth=self.max_depth,
            learning_rate=1,
            reg_lambda=0,
            subsample=1 - np.exp(-1),  # the share of distinct rows in a bootstrap sample
            colsample_bynode=X.shape[1] ** -0.5,
            max_bin=64,
            random_state=self.seed,
            n_jobs=1,
        ).fit(X, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        share = self.trees_.predict(X).clip(0, 1)
        return np.column_stack([1 - share, share])

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)
