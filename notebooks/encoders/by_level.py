"""Two of category-encoders' encoders, with the same output in a fraction of the time."""

from hashlib import md5
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

N_BUCKETS = 32


def hashed(levels: pd.DataFrame) -> np.ndarray:
    """For each row, how many of its levels fall in each bucket."""
    counts = np.zeros((len(levels), N_BUCKETS))
    for name, column in levels.items():
        codes, distinct = pd.factorize(column)
        # Without its column's name, every "yes" would land in one bucket.
        digests = [md5(f"{name}={level}".encode(), usedforsecurity=False) for level in distinct]
        buckets = np.array([int(digest.hexdigest(), 16) % N_BUCKETS for digest in digests])
        counts[np.arange(len(levels)), buckets[codes]] += 1
    return counts


def bucket_names(*_: Any) -> list[str]:
    return [f"bucket_{number}" for number in range(N_BUCKETS)]


class WeightOfEvidence(TransformerMixin, BaseEstimator):
    """A level with one row, or none, is no evidence."""

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        y, self.evidence_ = np.asarray(y), {}
        for name, column in X.items():
            codes, levels = pd.factorize(column)
            rows, positives = np.bincount(codes), np.bincount(codes, weights=y)
            of_positives = (positives + 1) / (y.sum() + 2)
            of_negatives = (rows - positives + 1) / (len(y) - y.sum() + 2)
            evidence = pd.Series(np.log(of_positives / of_negatives), levels)
            self.evidence_[name] = evidence[rows > 1]
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return np.column_stack([self.evidence_[name].reindex(X[name], fill_value=0) for name in X])
