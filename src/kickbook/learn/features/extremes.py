"""Numbers that are no measurement, and measurements that would dwarf the rest."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

# Models work in single precision, which must hold a value's square.
LARGEST = 1e18
MOST_SENTINELS = 4


def sentinels_of(values: np.ndarray) -> np.ndarray:
    """Values such as 999999 that recur, and lie far from all the values that are usual."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 10:
        return distinct[:0]
    low, high = np.quantile(distinct, [0.1, 0.9], method="nearest")
    is_far = np.abs(distinct - (low + high) / 2) > 5 * (high - low)
    found = is_far & (counts >= max(3, len(values) / 1000))
    # In a long tail, most far values occur once or twice.
    is_tail = found.sum() > MOST_SENTINELS or counts[found].sum() < counts[is_far].sum() / 2
    return distinct[found & ~is_tail]


class Squash(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Centres each column on its median, and bends its tails to stay within ±3. Gaps become 0.

    The bend is the smooth clipping of RealMLP (Holzmüller and others, 2024).
    """

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        if hasattr(X, "columns"):
            self.feature_names_in_ = X.columns.to_numpy(dtype=object)
        self.n_features_in_ = X.shape[1]
        spreads = [_centre_and_spread(column[~np.isnan(column)]) for column in np.asarray(X).T]
        self.centres_, self.spreads_ = np.reshape(spreads, (-1, 2)).T.astype(np.float32)
        return self

    def transform(self, X: Any) -> np.ndarray:
        squashed = np.subtract(np.asarray(X), self.centres_)
        # In blocks, since each step would otherwise copy the whole table.
        for z in np.array_split(squashed, len(squashed) // 10_000 + 1):
            np.clip(z, -1e4 * self.spreads_, 1e4 * self.spreads_, out=z)
            z /= self.spreads_
            z /= np.sqrt(1 + np.square(z / 3))
            np.nan_to_num(z, copy=False)
        return squashed


def _centre_and_spread(known: np.ndarray) -> tuple[float, float]:
    """Nothing is learnt about a constant column, so an endless spread silences it."""
    if not len(known) or known.min() == known.max():
        return 0, np.inf
    centre = np.median(known)
    return centre, np.quantile(np.abs(known[known != centre] - centre), 0.7)
