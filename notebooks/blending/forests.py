"""The blend's forests."""

from typing import Self

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from kickbook.features import Features, Squash

from blending.member import HeldOut, Member, Stages, seen

# Each tree draws at most this many rows, and looks at this many columns for a split.
TREE_ROWS, MOST_COLUMNS = 10_000, 40
FOLD_TREES, BATCH = 60, 20


class Forest(Member):
    """Extra trees, or without `random_cuts` a random forest."""

    def __init__(
        self,
        n_trees: int = FOLD_TREES,
        leaf_rows: int = 3,
        column_share: float = 0.2,
        random_cuts: bool = True,
        plain: bool = False,
        seed: int = 0,
    ) -> None:
        self.n_trees = n_trees
        self.leaf_rows = leaf_rows
        self.column_share = column_share
        self.random_cuts = random_cuts
        self.plain = plain
        self.seed = seed

    def grow(self, X: Features, y: np.ndarray, valid: HeldOut | None) -> Stages:
        # Cuts that are drawn at random would be wasted on a long tail.
        self.scaler_ = Squash().fit(seen(X, self.plain).numbers)
        matrix = self._matrix(X)
        width = matrix.shape[1]
        forest = (ExtraTreesClassifier if self.random_cuts else RandomForestClassifier)(
            criterion="entropy",
            min_samples_leaf=self.leaf_rows,
            max_features=min(round(max(self.column_share * width, width**0.5)), MOST_COLUMNS),
            bootstrap=True,
            max_samples=min(len(y), TREE_ROWS),
            warm_start=True,
            random_state=self.seed,
        )
        for n_trees in [*range(BATCH, self.n_trees, BATCH), self.n_trees]:
            if valid and valid.is_late():
                return
            forest.set_params(n_estimators=n_trees).fit(matrix, y)
        self.trees_, self.rate_ = [tree.tree_ for tree in forest.estimators_], y.mean()
        if valid:
            yield self.decision_function(valid.X)

    def decision_function(self, X: Features) -> np.ndarray:
        matrix = self._matrix(X)
        # The forest's own `predict_proba` spends longer on checks than one row takes.
        votes = sum(tree.predict(matrix)[:, 1] for tree in self.trees_)
        # A few votes for the base rate keep a unanimous forest's log odds finite.
        return logit((votes + 3 * self.rate_) / (len(self.trees_) + 3))

    def for_more_rows(self) -> Self:
        return clone(self).set_params(n_trees=max(self.n_trees, 2 * FOLD_TREES))

    def size(self) -> str:
        return f"{self.n_trees} trees"

    def _matrix(self, X: Features) -> np.ndarray:
        numbers = seen(X, self.plain).numbers
        matrix = self.scaler_.transform(numbers)
        matrix[np.isnan(numbers)] = -4
        return matrix
