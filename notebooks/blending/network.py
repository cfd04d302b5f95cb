"""The blend's network: squashed numbers, and a heavily shrunk vector for each level."""

import numpy as np
from scipy.special import expit

from kickbook.features import Features, Squash

from blending.member import HeldOut, Member, Stages

CHUNK_ROWS = 20_000


class EmbeddingNet(Member):
    """PyTorch trains it. It scores in NumPy, so that a finished model loads without PyTorch."""

    def __init__(
        self, epochs: int = 14, decay: float = 1, seed: int = 0, device: str = "cpu"
    ) -> None:
        self.epochs = epochs
        self.decay = decay
        self.seed = seed
        self.device = device

    def grow(self, X: Features, y: np.ndarray, valid: HeldOut | None) -> Stages:
        from blending.training import trained_weights

        self.scaler_, n_gaps = Squash().fit(X.numbers), np.isnan(X.numbers).sum(axis=0)
        self.gappy_ = (n_gaps > 0) & (n_gaps < len(X))
        self.weights_ = trained_weights(self, *self._inputs(X), y, valid and valid.is_late)
        if valid and not valid.is_late():
            yield self.decision_function(valid.X)

    def decision_function(self, X: Features) -> np.ndarray:
        chunks = (X[at : at + CHUNK_ROWS] for at in range(0, len(X), CHUNK_ROWS))
        return np.concatenate([self._forward(*self._inputs(chunk)[:2]) for chunk in chunks])

    def size(self) -> str:
        return f"{self.epochs} epochs"

    def _forward(self, numbers: np.ndarray, levels: np.ndarray) -> np.ndarray:
        vectors, first, first_bias, *rest = self.weights_
        hidden = numbers @ first.T + first_bias + sum(vectors[column] for column in levels.T)
        for weights, bias in zip(rest[::2], rest[1::2], strict=True):
            hidden = hidden * expit(hidden) @ weights.T + bias
        return hidden[:, 0]

    def _inputs(self, X: Features) -> tuple[np.ndarray, np.ndarray, int]:
        """Numbers with flags for their gaps, each row's levels, and how many levels there are."""
        gaps = np.isnan(X.numbers[:, self.gappy_])
        codes, sizes = X.wide_codes()
        # One table holds every category's vectors, after one that all rows share.
        *starts, n_levels = np.cumsum([0, 1, *sizes])
        levels = np.c_[np.zeros(len(X), int), codes] + starts
        numbers = np.empty((len(X), X.numbers.shape[1] + gaps.shape[1]), np.float32)
        np.concatenate([self.scaler_.transform(X.numbers), gaps], axis=1, out=numbers)
        return numbers, levels, n_levels
