"""Estimates with 95% intervals, and the one comparison that says better, tied or worse."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse


@dataclass(frozen=True)
class Estimate:
    """Formats like a number: f"{estimate:.2f}" gives "0.48 (0.46 to 0.50)"."""

    value: float
    low: float
    high: float
    # The observed value, then one for each resample.
    draws: np.ndarray | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, draws: np.ndarray) -> Self:
        low, high = np.quantile(draws[1:], [0.025, 0.975])
        return cls(float(draws[0]), float(low), float(high), draws)

    def __sub__(self, other: "Estimate") -> Self:
        """The paired difference. Both must come from one `Bootstrap`."""
        assert self.draws is not None and other.draws is not None
        return self.of(self.draws - other.draws)

    def scaled(self, factor: float) -> Self:
        return type(self)(self.value * factor, self.low * factor, self.high * factor)

    def __float__(self) -> float:
        return self.value

    def __format__(self, specification: str) -> str:
        specification = self.telling(specification or ".3f")
        return self.written(lambda number: format(number, specification))

    def telling(self, specification: str) -> str:
        """The format, with as many more decimals as it takes to show that zero lies outside."""
        fixed = re.fullmatch(r"(.*\.)(\d+)([f%])", specification)
        if not fixed or not (self.low > 0 or self.high < 0):
            return specification
        nearest, (flags, decimals, kind) = min(abs(self.low), abs(self.high)), fixed.groups()
        if format(nearest, f".{decimals}{kind}").strip("0.%"):
            return specification
        return self.telling(f"{flags}{int(decimals) + 1}{kind}")

    def written(self, write: Callable[[float], str]) -> str:
        text = f"{write(self.value)} ({write(self.low)} to {write(self.high)})"
        return text.replace("-", "−")

    def verdict(self, higher_is_better: bool = True) -> Literal["better", "tied", "worse"]:
        """Of a difference. An interval that covers zero is a tie."""
        if self.low <= 0 <= self.high:
            return "tied"
        return "better" if (self.low > 0) == higher_is_better else "worse"

    def phrase(self, higher_is_better: bool = True) -> str:
        """The verdict as it fits between two names: "A is … B"."""
        phrases = {"better": "better than", "tied": "tied with", "worse": "worse than"}
        return phrases[self.verdict(higher_is_better)]


def clusters_of(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """A number for each row, shared by those that agree in `columns`, if any are named."""
    if not columns:
        return np.arange(len(rows))
    return rows.groupby(columns, dropna=False).ngroup().to_numpy()


class Bootstrap:
    """Resamples whole clusters of rows. Every estimate uses the same resamples, so they pair."""

    def __init__(
        self,
        rows: pd.DataFrame,
        clusters: list[str],
        n_draws: int,
        seed: int,
        weights: ArrayLike = 1,
    ) -> None:
        self.weights = np.broadcast_to(weights, len(rows))
        self.cluster = clusters_of(rows, clusters)
        size, random = self.cluster.max() + 1, np.random.default_rng(seed)
        # How often each cluster is drawn. The first column is the sample itself.
        self.counts = np.ones((size, n_draws + 1), dtype=np.uint8)
        for draw in range(1, n_draws + 1):
            self.counts[:, draw] = np.bincount(random.integers(size, size=size), minlength=size)

    def totals(
        self,
        values: ArrayLike,
        bins: np.ndarray | None = None,
        statistic: Callable[[np.ndarray], np.ndarray] = lambda sums: sums[0],
        n_bins: int = 1,
    ) -> np.ndarray:
        """For each draw, a `statistic` of the sums of `values` by bin (bins × draws)."""
        bins = np.zeros_like(self.cluster) if bins is None else bins
        entries = np.asarray(values, dtype=float) * self.weights, (bins, self.cluster)
        by_cluster = sparse.csr_array(entries, shape=(n_bins, len(self.counts)))
        # A few draws at a time keeps memory flat.
        blocks = [self.counts[:, at : at + 64] for at in range(0, self.counts.shape[1], 64)]
        return np.concatenate([statistic(by_cluster @ block) for block in blocks])

    def total(self, values: ArrayLike) -> Estimate:
        return Estimate.of(self.totals(values))

    def ratio(self, numerator: ArrayLike, denominator: ArrayLike) -> Estimate:
        """One total over another; 0 where there is nothing to divide by."""
        return Estimate.of(divide(self.totals(numerator), self.totals(denominator)))

    def mean(self, values: ArrayLike) -> Estimate:
        return self.ratio(values, np.ones(len(self.cluster)))

    def balanced_mean(self, values: ArrayLike, y: ArrayLike) -> Estimate:
        """The mean of the two classes' means."""
        values, y = np.asarray(values), np.asarray(y)
        by_class = [divide(self.totals(values * at), self.totals(at)) for at in (y, 1 - y)]
        return Estimate.of(np.mean(by_class, axis=0))


def error_across_folds(n_scores: int, n_folds: int) -> float:
    """The standard error of cross-validated scores' mean, in units of their standard deviation.

    The second term is Nadeau and Bengio's, for the training rows that the folds share.
    """
    return (1 / n_scores + 1 / (n_folds - 1)) ** 0.5


def divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator == 0, np.inf, denominator)
