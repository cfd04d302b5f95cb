"""The tuned network. PyTorch trains it; it scores in NumPy, so that it loads without PyTorch."""

from typing import Any, Self

import numpy as np

from kickbook import Fold
from kickbook.models import Stepwise, Watch

STEPS_AN_EPOCH = 8


def selu(z: np.ndarray) -> np.ndarray:
    return 1.0507009873554805 * np.where(z > 0, z, 1.6732632423543772 * np.expm1(z.clip(max=0)))


class NeuralNet(Stepwise):
    """It predicts with a moving average of its weights over about `averaging` epochs.

    With a `batch_size` of 0, batches suit the table, so that a small one gets enough steps.
    """

    # The training loss's own shape is tuned, so its values can't compare trials.
    metric = "calibrated log loss"
    patience = 5
    tolerance = 2e-4
    pruning_range = (4, 12)

    def __init__(
        self,
        n_layers: int = 2,
        log2_width: int = 4,
        learning_rate: float = 5e-3,
        weight_decay: float = 1e-4,
        dropout: float = 0.02,
        focal_alpha: float = 0.5,
        focal_gamma: float = 0.0,
        batch_size: int = 1024,
        averaging: float = 1.0,
        epochs: int = 60,
        seed: int = 0,
        device: str = "cpu",
        standardise: bool = False,
    ) -> None:
        self.n_layers = n_layers
        self.log2_width = log2_width
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.focal_alpha = focal_alpha
        self.focal_gamma = focal_gamma
        self.batch_size = batch_size
        self.averaging = averaging
        self.epochs = epochs
        self.seed = seed
        self.device = device
        self.standardise = standardise

    def train(self, fold: Fold, watch: Watch | None = None) -> Self:
        from tuned.networks import trained_weights

        key = NeuralNet, self.standardise
        self.centre_, self.spread_ = fold.derive(key, lambda: self._scaling(fold.X))
        X_valid = self._scaled(fold.X_valid) if watch else None
        scaled = Fold(self._scaled(fold.X), fold.y, X_valid, fold.y_valid)
        batch_size = self.batch_size or min(-(-len(fold.y) // STEPS_AN_EPOCH), 4096)
        self.weights_ = trained_weights(self, scaled, batch_size, watch)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        # Double precision, so that a row's score doesn't depend on the batch around it.
        signal = self._scaled(np.asarray(X, dtype=float))
        *hidden, (last, last_bias) = self.weights_
        for weights, bias in hidden:
            signal = selu(signal @ weights.T + bias)
        return signal @ last[0] + last_bias[0]

    def _scaling(self, X: np.ndarray) -> tuple[Any, Any]:
        # The added constant keeps a rare flag, whose own spread is tiny, from shouting.
        return (X.mean(axis=0), X.std(axis=0) / 2 + 0.125) if self.standardise else (0, 1)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre_) / self.spread_
