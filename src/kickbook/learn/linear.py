"""Logistic regression and an approximate kernel SVM, trained by stochastic gradient descent."""

from typing import Any, ClassVar, Self

import numpy as np
import sklearn
from scipy import sparse
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import FunctionTransformer

from kickbook.learn.folds import Fold
from kickbook.learn.stepwise import Stepwise, Watch, class_weights, log_losses


class Logistic(Stepwise):
    """Elastic-net logistic regression. It predicts with the mean of all its past weights."""

    metric = "weighted log loss"
    # The mean of the weights improves smoothly, so a stall is soon beyond doubt.
    patience = 2
    pruning_range = (2, 6)
    loss: ClassVar[str] = "log_loss"

    def __init__(
        self, alpha: float = 1e-3, l1_ratio: float = 0.0, epochs: int = 200, seed: int = 0
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.epochs = epochs
        self.seed = seed

    def train(self, fold: Fold, watch: Watch | None = None) -> Self:
        self.basis_, rows = fold.derive((self.loss, self.seed), lambda: self._expand(fold))
        self.sgd_ = SGDClassifier(
            self.loss,
            penalty="elasticnet",
            alpha=self.alpha,
            l1_ratio=self.l1_ratio,
            # The first epoch's steps are too wild to be worth averaging.
            average=len(rows.y),
            shuffle=False,
        )
        weights, valid_weights = class_weights(rows.y), class_weights(rows.y_valid)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            for _ in range(self.epochs):
                self.sgd_.partial_fit(rows.X, rows.y, self.classes_, weights)
                if watch:
                    losses = self._losses(self.sgd_.decision_function(rows.X_valid), rows.y_valid)
                    if watch(float(np.average(losses, weights=valid_weights))):
                        break
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        # Double precision, so that a row's score doesn't depend on the batch around it.
        return self.sgd_.decision_function(self.basis_.transform(np.asarray(X, dtype=float)))

    def _expand(self, fold: Fold) -> tuple[Any, Fold]:
        """Shuffled once, because reading rows in order is faster; sparse if that is faster too."""
        basis = self._basis().fit(fold.X)
        order = np.random.default_rng(self.seed).permutation(len(fold.y))
        X = basis.transform(fold.X[order])
        X = sparse.csr_array(X) if np.count_nonzero(X) < X.size / 2 else X
        X_valid = None if fold.X_valid is None else basis.transform(fold.X_valid)
        return basis, Fold(X, fold.y[order], X_valid, fold.y_valid)

    def _basis(self) -> Any:
        return FunctionTransformer()

    def _losses(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return log_losses(scores, y)


class KernelSVM(Logistic):
    """The hinge loss on random Fourier features, which stand in for an RBF kernel."""

    metric = "weighted hinge loss"
    loss = "hinge"
    n_components: ClassVar[int] = 100

    def _basis(self) -> Any:
        return RBFSampler(gamma="scale", n_components=self.n_components, random_state=self.seed)

    def _losses(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.maximum(0, 1 - (2 * y - 1) * scores)
