"""Training a self-normalising network, with focal loss and a cyclic learning rate."""

import copy
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import logsigmoid
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torchmetrics.functional.classification import binary_average_precision

from kickbook import Fold, sample_by_class
from kickbook.models import MinibatchModule, Watch, calibrated_log_loss, seeded, train

from tuned.neural_net import NeuralNet

CHECKED_ROWS = 5000


def focal_loss(logits: torch.Tensor, y: torch.Tensor, alpha: float, gamma: float) -> torch.Tensor:
    """The mean of −α (1 − p)^γ log p, where p is the probability given to the true class."""
    towards_truth = logits * (2 * y - 1)
    # (1 − p)^γ is taken through logs: as a power, its gradient is infinite at p = 1 for γ < 1.
    focus = torch.exp(gamma * logsigmoid(-towards_truth))
    weight = y * (2 * alpha - 1) + (1 - alpha)
    return -(weight * focus * logsigmoid(towards_truth)).mean()


def selu_layers(n_inputs: int, n_layers: int, width: int, dropout: float) -> nn.Sequential:
    layers = nn.Sequential()
    for size in [n_inputs] + [width] * (n_layers - 1):
        layers.extend([nn.Linear(size, width), nn.SELU(), nn.AlphaDropout(dropout)])
    layers.extend([nn.Linear(width, 1), nn.Flatten(0)])
    for layer in layers:
        if isinstance(layer, nn.Linear):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")  # LeCun's normal
            nn.init.zeros_(layer.bias)
    return layers


class FocalModule(MinibatchModule):
    """`averaged` follows the weights with a moving average over about `memory` steps."""

    def __init__(self, layers: nn.Sequential, settings: NeuralNet, memory: float) -> None:
        super().__init__()
        self.layers, self.settings = layers, settings
        self.averaged = copy.deepcopy(layers).requires_grad_(False)
        self.update_average = get_ema_multi_avg_fn(1 - 1 / max(memory, 1))
        self.pairs = list(self.averaged.parameters()), list(layers.parameters())

    def after_step(self) -> None:
        self.update_average(*self.pairs, None)

    def loss(self, *batch: torch.Tensor) -> torch.Tensor:
        X, y = batch
        return focal_loss(self.layers(X), y, self.settings.focal_alpha, self.settings.focal_gamma)

    def configure_optimizers(self) -> Any:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        adam = torch.optim.Adam(self.layers.parameters(), rate, weight_decay=decay, fused=True)
        cycle = torch.optim.lr_scheduler.CyclicLR(
            adam, rate, 5 * rate, 200, mode="exp_range", gamma=0.99995, cycle_momentum=False
        )
        return [adam], [cycle]


def trained_weights(
    net: NeuralNet, fold: Fold, batch_size: int, watch: Watch | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each linear layer's weights and biases."""
    X, y = torch.from_numpy(fold.X), torch.tensor(fold.y)
    checked = torch.tensor(sample_by_class(fold.y, CHECKED_ROWS)[0])
    best_precision, best_layers = -1.0, None

    def scores(rows: torch.Tensor) -> torch.Tensor:
        return module.averaged(rows.to(net.device)).cpu()

    def validate() -> bool:
        held_out = scores(torch.from_numpy(fold.X_valid)).numpy()
        return bool(watch and watch(calibrated_log_loss(held_out, fold.y_valid)))

    def remember_best() -> bool:
        nonlocal best_precision, best_layers
        risk = scores(X[checked]).sigmoid()
        precision = binary_average_precision(risk, y[checked], validate_args=False).item()
        if precision >= best_precision:
            best_precision, best_layers = precision, copy.deepcopy(module.averaged).cpu()
        return False

    # A peak of the rate can wreck a network. With no validation rows to say so, the epoch that
    # ranked its own training rows best is kept, which is otherwise about the last.
    after_epoch = validate if watch else remember_best if net.averaging else None
    with seeded(net.seed):
        layers = selu_layers(X.shape[1], net.n_layers, 2**net.log2_width, net.dropout)
        module = FocalModule(layers, net, net.averaging * len(y) / batch_size)
        train(module, [X, y.float()], net.epochs, batch_size, after_epoch, net.device)
    linear = [layer for layer in best_layers or module.averaged if isinstance(layer, nn.Linear)]
    return [(layer.weight.numpy(), layer.bias.numpy()) for layer in linear]
