"""Training a network, with a record of each epoch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from icr.balanced import balanced_log_loss
from icr.network_inputs import Prepared

PATIENCE = 100


@dataclass(frozen=True)
class History:
    stopping_loss: np.ndarray
    # Epochs × held-out rows. It is recorded for later, and steers nothing.
    risk: np.ndarray
    # Of every patient, at the best epoch.
    embedding: np.ndarray

    @property
    def best_epoch(self) -> int:
        return int(self.stopping_loss.argmin())


def train_network(
    labels: pd.Series,
    epochs: int,
    seed: int,
    device: str,
    name: str,
    prepared: Prepared,
    held_out: np.ndarray,
    restart: int,
) -> History:
    # Slow to import, and only the workers need them.
    import torch
    from imblearn.over_sampling import SMOTENC

    from kickbook.models import seeded, train

    from icr.networks import MixtureNet, PlainNet

    inputs, y = prepared.inputs[name], labels.to_numpy()
    fitted_on, stopping = prepared.fitted_on, prepared.stopping
    neighbours = min(5, np.bincount(y[fitted_on]).min() - 1)
    smote = SMOTENC([inputs.shape[1] - 1], k_neighbors=neighbours, random_state=seed)
    X_even, y_even = smote.fit_resample(inputs[fitted_on], y[fitted_on])

    X = torch.tensor(inputs, dtype=torch.float32)
    losses: list[float] = []
    risks: list[np.ndarray] = []
    best: dict[str, torch.Tensor] = {}

    def risk_of(rows: np.ndarray) -> np.ndarray:
        return network(X[rows].to(device)).sigmoid().cpu().numpy()

    def should_stop() -> bool:
        losses.append(float(balanced_log_loss(y[stopping], risk_of(stopping))))
        risks.append(risk_of(held_out))
        since_best = len(losses) - 1 - int(np.argmin(losses))
        if since_best == 0:
            best.update({key: value.clone() for key, value in network.state_dict().items()})
        return since_best >= PATIENCE

    with seeded(seed + restart):
        network = {"plain_net": PlainNet, "mixture_net": MixtureNet}[name](X.shape[1])
        tensors = [torch.tensor(X_even, dtype=torch.float32), torch.tensor(y_even)]
        train(network, tensors, epochs, network.batch_size, should_stop, device)
    network.load_state_dict(best)
    return History(np.array(losses), np.array(risks, float), network.embed(X).detach().numpy())
