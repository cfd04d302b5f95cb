"""Logistic regression and an approximate kernel SVM, trained by stochastic gradient descent."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.kernel_approximation import RBFSampler
from sklearn.preprocessing import FunctionTransformer

from kickbook import Fold
from kickbook.models import Stepwise, Watch, calibrated_log_loss, class_weights

STEPS_AN_EPOCH = 150
SMALLEST_BATCH = 128


@dataclass(frozen=True)
class Design:
    """Shuffled rows, centred, with a last column of ones for the intercept."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    # The longest safe step for each column, where the loss has a curvature of 1.
    steps: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, weights: np.ndarray, seed: int) -> Self:
        order = np.random.default_rng(seed).permutation(len(y))
        y, weights = y[order].astype(np.float32), weights[order].astype(np.float32)
        X = np.c_[X, np.ones(len(y), np.float32)][order]
        centre = weights @ X[:, :-1] / len(y)
        X[:, :-1] -= centre
        covariance = (X.T * weights) @ X / len(y)
        variance = covariance.diagonal() + 0.1 * covariance.diagonal()[:-1].mean() + 1e-9
        whole = np.linalg.eigvalsh(covariance / np.sqrt(np.outer(variance, variance)))[-1]
        # A batch can be far steeper than the whole, when it holds a heavy and unusual row.
        batch = max(len(y) // STEPS_AN_EPOCH, SMALLEST_BATCH)
        row = weights * (X**2 @ (1 / variance))
        steepest = whole + np.average(row, weights=row) / batch
        return cls(X, y, weights, centre, (1 / (steepest * variance)).astype(np.float32))

    def batches(self, random: np.random.Generator) -> list[slice]:
        n_batches = int(np.clip(len(self.y) // SMALLEST_BATCH, 1, STEPS_AN_EPOCH))
        ends = np.linspace(0, len(self.y), n_batches + 1).astype(int)
        order = np.resize(random.permutation(n_batches), STEPS_AN_EPOCH)
        return [slice(ends[at], ends[at + 1]) for at in order]


class Logistic(Stepwise):
    """Elastic-net logistic regression, by proximal SGD with its variance reduced.

    scikit-learn's SGD either jitters or, when it averages its weights, loses the L1 penalty.
    """

    metric = "calibrated log loss"
    # Stopping at the best epoch would leave weights that the penalty had yet to make zero.
    runs_until_settled = True
    patience = 3
    tolerance = 2e-5
    pruning_range = (2, 6)

    def __init__(
        self,
        alpha: float = 1e-3,
        l1_ratio: float = 0.0,
        epochs: int = 60,
        seed: int = 0,
        balanced: bool = False,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.balanced = balanced
        self.epochs = epochs
        self.seed = seed

    def train(self, fold: Fold, watch: Watch | None = None) -> Self:
        self.basis_, rows, X_valid = self._prepared(fold)
        random, w = np.random.default_rng(self.seed), np.zeros_like(rows.steps)
        w[-1] = logit(np.clip(rows.weights @ rows.y / len(rows.y), 1e-6, 1 - 1e-6))
        for epoch in range(self.epochs):
            w = self._epoch(w, rows, rows.steps * self._stride(epoch), random)
            self.coef_, self.intercept_ = w[:-1], w[-1] - rows.centre @ w[:-1]
            if watch:
                scores = X_valid @ self.coef_ + self.intercept_
                if watch(calibrated_log_loss(scores, fold.y_valid)):
                    break
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        # Double precision, so that a row's score doesn't depend on the batch around it.
        return self.basis_.transform(np.asarray(X, dtype=float)) @ self.coef_ + self.intercept_

    def _epoch(
        self, w: np.ndarray, rows: Design, steps: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        penalised = self.alpha * steps * (np.arange(len(w)) < len(w) - 1)
        pull, shrink = penalised * self.l1_ratio, 1 + penalised * (1 - self.l1_ratio)
        # A batch only estimates how the exact gradient has changed since the epoch began.
        at_start = self._slopes(rows.X @ w, rows.y)
        exact = (rows.weights * at_start) @ rows.X / len(at_start)
        for batch in rows.batches(random):
            X = rows.X[batch]
            change = rows.weights[batch] * (self._slopes(X @ w, rows.y[batch]) - at_start[batch])
            w = w - steps * (exact + change @ X / len(X))
            w = (w - np.clip(w, -pull, pull)) / shrink
        return w

    def _prepared(self, fold: Fold) -> tuple[Any, Design, Any]:
        key = Logistic, self.balanced, self.seed
        return fold.derive(key, lambda: self._expand(fold, FunctionTransformer()))

    def _expand(self, fold: Fold, basis: Any) -> tuple[Any, Design, Any]:
        weights = class_weights(fold.y) if self.balanced else np.ones(len(fold.y))
        rows = Design.of(basis.fit_transform(fold.X), fold.y, weights, self.seed)
        return basis, rows, None if fold.X_valid is None else basis.transform(fold.X_valid)

    def _stride(self, epoch: int) -> float:
        return 4.0  # the log loss's curvature is at most a quarter

    def _slopes(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return expit(scores) - y


class KernelSVM(Logistic):
    """The hinge loss on random Fourier features, which stand in for an RBF kernel."""

    tolerance = 2e-4

    def __init__(
        self,
        alpha: float = 1e-4,
        l1_ratio: float = 0.0,
        epochs: int = 60,
        seed: int = 0,
        balanced: bool = True,
        sharpness: float = 1.0,
        n_components: int = 100,
    ) -> None:
        super().__init__(alpha, l1_ratio, epochs, seed, balanced)
        self.sharpness = sharpness
        self.n_components = n_components

    def _prepared(self, fold: Fold) -> tuple[Any, Design, Any]:
        # At a sharpness of 1, this is scikit-learn's gamma="scale".
        gamma = self.sharpness / (fold.X.shape[1] * float(fold.X.var()) or 1)
        basis = RBFSampler(gamma=gamma, n_components=self.n_components, random_state=self.seed)
        return self._expand(fold, basis)

    def _stride(self, epoch: int) -> float:
        return 1 / (1 + epoch)  # only shrinking steps can settle on the hinge's corner

    def _slopes(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        sign = 2 * y - 1
        return -sign * (sign * scores < 1)
