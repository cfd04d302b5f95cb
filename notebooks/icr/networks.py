"""Two heavily regularised networks that embed a patient in 64 dimensions."""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from kickbook.models import MinibatchModule

EMBEDDING = 64


class HalfDropout(nn.Module):
    """`nn.Dropout(0.5)`, but quicker: each random number is eight coins, one in each byte."""

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return X
        coins = torch.randint(2**62, (len(X), X.shape[1] // 8), device=X.device)
        return X * (coins.view(torch.uint8) & 2).float()


class EmbeddingNet(MinibatchModule):
    """Subclasses add a `penalty` on the embedding."""

    batch_size: int
    noise = 0.0

    def __init__(self, n_inputs: int) -> None:
        super().__init__()
        self.embed = nn.Sequential()
        for before, after in [(n_inputs, 1024), (1024, 512)]:
            self.embed.extend(
                [nn.Linear(before, after), nn.ReLU(), HalfDropout(), nn.LayerNorm(after)]
            )
        self.embed.append(nn.Linear(512, EMBEDDING))
        self.head = nn.Sequential(nn.LayerNorm(EMBEDDING), nn.Linear(EMBEDDING, 1), nn.Flatten(0))

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        return self.head(self.embed(X))

    def penalty(self, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def loss(self, *batch: torch.Tensor) -> torch.Tensor:
        X, y = batch
        z = self.embed(X + self.noise * torch.randn_like(X))
        return binary_cross_entropy_with_logits(self.head(z), y.float()) + self.penalty(z, y)

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), 1e-4, weight_decay=1.0, fused=True)


class PlainNet(EmbeddingNet):
    batch_size, noise = 64, 0.01

    def penalty(self, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        off_diagonal = (z.T @ z)[~torch.eye(z.shape[1], dtype=torch.bool, device=z.device)]
        return z.square().sum(dim=1).mean() + off_diagonal.abs().mean()


class MixtureNet(EmbeddingNet):
    batch_size = 128

    def __init__(self, n_inputs: int) -> None:
        super().__init__(n_inputs)
        self.mixture = nn.Linear(2, 2 * EMBEDDING)

    def penalty(self, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        mean, log_variance = self.mixture(torch.eye(2, device=z.device)).chunk(2, dim=1)
        variance, members = log_variance.exp(), one_hot(y, 2).float()
        distance = ((z - members @ mean).square() / (members @ variance)).sum(dim=1) / 2
        # A small last batch may lack a class.
        counts = members.sum(dim=0)
        misfit = ((distance @ members)[counts > 0] / counts[counts > 0]).mean()
        overlap = torch.exp(-(mean[0] - mean[1]).square()).mean()
        return (misfit + overlap + (variance - 1).square().mean()) / 2
