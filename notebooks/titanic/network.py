"""The Titanic study's network, in many copies at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad
from torch.nn.utils.rnn import pad_sequence

from kickbook.models import MinibatchModule

HIDDEN = 50


def _initial(fan_in: int, *shape: int) -> nn.Parameter:
    """As `nn.Linear` starts."""
    return nn.Parameter((2 * torch.rand(shape) - 1) / fan_in**0.5)


class SideBySide(MinibatchModule):
    """Networks that share no weight. One alone is too small to keep a processor busy.

    Their losses are summed, and Adam treats each weight by itself, so none affects another.
    """

    def __init__(self, n_networks: int, n_inputs: int) -> None:
        super().__init__()
        self.first = _initial(n_inputs, n_networks, HIDDEN, n_inputs)
        self.first_bias = _initial(n_inputs, n_networks, HIDDEN, 1)
        self.second = _initial(HIDDEN, n_networks, 1, HIDDEN)
        self.second_bias = _initial(HIDDEN, n_networks, 1, 1)

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        """Logits (rows × networks) from inputs (rows × networks × columns)."""
        hidden = torch.baddbmm(self.first_bias, self.first, X.permute(1, 2, 0)).relu_()
        return torch.baddbmm(self.second_bias, self.second, hidden).squeeze(1).T

    def loss(self, *batch: torch.Tensor) -> torch.Tensor:
        X, y, present = batch
        losses = binary_cross_entropy_with_logits(self(X), y, present, reduction="none")
        return (losses.sum(dim=0) / present.sum(dim=0).clamp(min=1)).sum()

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), 5e-5, weight_decay=0.002, fused=True)


def stacked(arrays: Sequence[np.ndarray]) -> torch.Tensor:
    """Side by side along a new second axis, with zeros where one has fewer rows or columns."""
    tensors = [torch.tensor(array, dtype=torch.float32) for array in arrays]
    widest = max(tensor.shape[-1] for tensor in tensors)
    return pad_sequence([pad(tensor, (0, widest - tensor.shape[-1])) for tensor in tensors])
