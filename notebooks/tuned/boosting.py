"""XGBoost, a boosting round at a time."""

from typing import Any, Self

import numpy as np
import xgboost
from sklearn.base import clone

from kickbook import Fold
from kickbook.models import Stepwise, Watch, class_weights, log_losses


class XGBoost(Stepwise):
    """`balanced` gives both classes the same weight, in training and in the trials' log loss."""

    metric = "log loss"
    epoch_name = "round"
    patience = 15
    tolerance = 0.0
    pruning_range = (15, 45)

    def __init__(
        self,
        learning_rate: float = 0.1,
        max_depth: int = 5,
        min_child_weight: float = 1,
        gamma: float = 0,
        reg_alpha: float = 0,
        reg_lambda: float = 1,
        subsample: float = 1,
        colsample_bytree: float = 1,
        max_bin: int = 64,
        epochs: int = 5000,
        seed: int = 0,
        device: str = "cpu",
        balanced: bool = True,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_child_weight = min_child_weight
        self.gamma = gamma
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.max_bin = max_bin
        self.epochs = epochs
        self.seed = seed
        self.device = device
        self.balanced = balanced

    @property
    def pace(self) -> float:
        """Two rounds at a rate of 0.05 go about as far as one at 0.1."""
        return self.learning_rate / 0.1

    def slowed(self, rounds: int = 200) -> Self:
        """The same distance in at least this many steps, and a fifth further for the extra rows."""
        distance = 1.2 * self.learning_rate * self.epochs
        rounds = max(rounds, round(1.2 * self.epochs))
        return clone(self).set_params(learning_rate=distance / rounds, epochs=rounds)

    def train(self, fold: Fold, watch: Watch | None = None) -> Self:
        key = XGBoost, self.max_bin, self.balanced
        self.is_flag_, train, valid = fold.derive(key, lambda: self._bin(fold))
        settings = self.get_params() | {"objective": "binary:logistic"}
        del settings["epochs"], settings["balanced"]
        # Listing the validation rows lets XGBoost add only the newest tree to their scores.
        self.booster_ = xgboost.Booster(settings, [train, valid] if watch else [train])
        weights = self._weights(fold.y_valid)
        for epoch in range(self.epochs):
            self.booster_.update(train, epoch)
            if watch:
                logits = self.booster_.predict(valid, output_margin=True)
                if watch(float(np.average(log_losses(logits, fold.y_valid), weights=weights))):
                    break
        # Wherever it was trained, a model scores on the processor.
        self.booster_.set_param("device", "cpu")
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        X = _sparse(np.asarray(X, dtype=np.float32), self.is_flag_)
        return self.booster_.inplace_predict(X, predict_type="margin").astype(float)

    def _weights(self, y: np.ndarray) -> np.ndarray | None:
        return class_weights(y) if self.balanced else None

    def _bin(self, fold: Fold) -> tuple[np.ndarray, xgboost.DMatrix, Any]:
        is_flag = ((fold.X == 0) | (fold.X == 1)).all(axis=0)
        X, weights = _sparse(fold.X, is_flag), self._weights(fold.y)
        train = xgboost.QuantileDMatrix(X, fold.y, weight=weights, max_bin=self.max_bin)
        valid = None if fold.X_valid is None else xgboost.DMatrix(_sparse(fold.X_valid, is_flag))
        return is_flag, train, valid


def _sparse(X: np.ndarray, is_flag: np.ndarray) -> np.ndarray:
    """A 0/1 column splits the same with gaps for its zeros, and XGBoost spends no time on gaps."""
    return np.where(is_flag & (X == 0), np.nan, X)
