"""What the tuning loop asks of a model: to train an epoch at a time, and be scored after each."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.class_weight import compute_sample_weight

from kickbook.learn.folds import Fold

# Takes an epoch's validation score, and says whether to stop.
type Watch = Callable[[float], bool]


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier of 0/1 labels whose score is on the scale of log odds."""

    classes_ = np.array([0, 1])

    def decision_function(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> np.ndarray:
        """The sigmoid of the score: on the scale of a probability, but not yet calibrated."""
        positive = expit(self.decision_function(X))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)


class Stepwise(Classifier):
    """Subclasses write `train` and `decision_function`."""

    metric: ClassVar[str]
    maximize: ClassVar[bool] = False
    epoch_name: ClassVar[str] = "epoch"
    patience: ClassVar[int] = 10
    tolerance: ClassVar[float] = 1e-4
    # Whether training goes on while the score changes at all, and not only while it improves.
    runs_until_settled: ClassVar[bool] = False
    # A trial meets Hyperband's first checkpoint between these numbers of epochs.
    pruning_range: ClassVar[tuple[int, int]] = (2, 18)

    epochs: int
    seed: int

    @property
    def pace(self) -> float:
        """What an epoch counts for in `patience` and `pruning_range`. Less, for a slow learner."""
        return 1.0

    def gain(self, score: float, other: float) -> float:
        """By how much one validation score is better than another."""
        return score - other if self.maximize else other - score

    def settings(self) -> dict[str, Any]:
        return self.get_params()

    def with_settings(self, settings: dict[str, Any]) -> Self:
        return clone(self).set_params(**settings)

    def train(self, fold: Fold, watch: Watch | None = None) -> Self:
        """Train for `epochs`, or until `watch` has seen enough."""
        raise NotImplementedError

    def fit(self, X: Any, y: ArrayLike) -> Self:
        return self.train(Fold(np.ascontiguousarray(X, dtype=np.float32), np.asarray(y)))


def class_weights(y: np.ndarray) -> np.ndarray:
    """A weight for each row that gives both classes the same total, with a mean of 1."""
    return compute_sample_weight("balanced", y) if len(y) else np.empty(0)


def log_losses(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's log loss, from log odds."""
    # Several times as fast as `np.logaddexp`, and it is called after every epoch.
    wrongness = np.where(y == 1, -logits, logits)
    return np.maximum(wrongness, 0) + np.log1p(np.exp(-np.abs(wrongness)))


def calibrated_log_loss(scores: np.ndarray, y: np.ndarray) -> float:
    """The log loss once the best rising line has turned the scores into log odds."""
    # Newton's method, since a `Calibrator` would take longer than most epochs.
    basis = np.stack([np.ones(len(y)), (scores - scores.mean()) / (scores.std() or 1)])
    line = np.array([logit((y.sum() + 0.5) / (len(y) + 1)), 0])
    loss = log_losses(line @ basis, y).mean()
    is_improving = (y - y.mean()) @ basis[1] > 0
    while is_improving:
        risk = expit(line @ basis)
        curvature = (basis * (risk * (1 - risk))) @ basis.T + 1e-3 * np.eye(2)
        step = np.linalg.solve(curvature, basis @ (y - risk))
        while (new := log_losses((line + step) @ basis, y).mean()) > loss + 1e-12:
            step /= 2
        line, loss, is_improving = line + step, new, loss - new > 1e-5
    return float(loss)
