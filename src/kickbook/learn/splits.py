"""The one source of splits: for the test rows, folds, encoders, calibration and stacking."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

TEST_SHARE = 0.2
MANY_GROUPS = 300

type Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Splitter:
    """Stratified by default; forward in time with `time`; whole groups with `group`.

    Forward in time, the earliest rows are never held out, and `gap` (in the time column's
    units) is left between the last training row and the first held-out one.
    """

    seed: int
    time: str | None = None
    group: str | None = None
    gap: pd.Timedelta | float | None = None

    @property
    def columns(self) -> list[str]:
        return [column for column in (self.time, self.group) if column]

    def reseeded(self, seed: int) -> Self:
        return replace(self, seed=seed)

    def folds(self, rows: pd.DataFrame, labels: ArrayLike, n_folds: int) -> list[Split]:
        """Positions of each fold's training rows and held-out rows."""
        if self.time:
            return self._forward(rows, np.arange(1, n_folds + 1) / (n_folds + 1))
        stratified = StratifiedKFold(n_folds, shuffle=True, random_state=self.seed)
        if not self.group:
            return list(stratified.split(rows, labels))
        groups = self._groups(rows)
        has_positive = np.bincount(groups, weights=np.asarray(labels)) > 0
        if len(has_positive) < MANY_GROUPS or np.bincount(has_positive).min() < n_folds:
            grouped = StratifiedGroupKFold(n_folds, shuffle=True, random_state=self.seed)
            return list(grouped.split(rows, labels, groups))
        # Balancing group by group takes seconds for many groups, which chance balances anyway.
        held_out = [
            np.isin(groups, part) for _, part in stratified.split(has_positive, has_positive)
        ]
        return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in held_out]

    def holdout(self, rows: pd.DataFrame, labels: ArrayLike) -> Split:
        """Positions of the training rows and the test rows."""
        if self.time:
            return self._forward(rows, np.array([1 - TEST_SHARE]))[0]
        if self.group:
            return self.folds(rows, labels, round(1 / TEST_SHARE))[0]
        train, test = train_test_split(
            np.arange(len(rows)), test_size=TEST_SHARE, random_state=self.seed, stratify=labels
        )
        return train, test

    def _groups(self, rows: pd.DataFrame) -> np.ndarray:
        codes, names = pd.factorize(rows[self.group])
        # A row without a group is a group by itself.
        return np.where(codes < 0, len(names) - 1 + np.cumsum(codes < 0), codes)

    def _forward(self, rows: pd.DataFrame, shares: np.ndarray) -> list[Split]:
        when = rows[self.time]
        moments = when.drop_duplicates().nsmallest(2)
        if len(moments) < 2:
            return []
        # Rows of one moment stay together, and the first moment is only ever trained on.
        starts = when.quantile(shares, interpolation="higher").clip(lower=moments.iloc[1])
        starts = starts.drop_duplicates().tolist()
        splits = []
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            held_out = ((when >= start) & (True if end is None else when < end)).to_numpy()
            # Undated rows are only ever trained on.
            earlier = ~(when >= (start if self.gap is None else start - self.gap)).to_numpy()
            if self.group:
                groups = self._groups(rows)
                held_out = held_out & ~np.isin(groups, groups[earlier])
            splits.append((np.flatnonzero(earlier), np.flatnonzero(held_out)))
        return splits
