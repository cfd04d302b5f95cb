"""Trains the study's network on many splits at once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kickbook import Split

from titanic.baselines import features

BATCH_SIZE = 32


def train_networks(
    passengers: pd.DataFrame,
    labels: pd.Series,
    epochs: int,
    seed: int,
    device: str,
    splits: Sequence[Split],
) -> list[np.ndarray]:
    """For each split, held-out probabilities from a network trained on its other rows."""
    # Slow to import, and only the workers need them.
    from kickbook.models import seeded, train

    from titanic.network import SideBySide, stacked

    seen, unseen, y = [], [], []
    for fitted_on, held_out in splits:
        inputs = features()
        seen.append(inputs.fit_transform(passengers.iloc[fitted_on]))
        unseen.append(inputs.transform(passengers.iloc[held_out]))
        y.append(labels.to_numpy()[fitted_on])
    X, present = stacked(seen), stacked([np.ones_like(each) for each in y])
    with seeded(seed):
        networks = SideBySide(*X.shape[1:])
        train(networks, [X, stacked(y), present], epochs, BATCH_SIZE, device=device)
    risk = networks(stacked(unseen)).sigmoid().detach().double().numpy()
    return [risk[: len(held_out), at] for at, (_, held_out) in enumerate(splits)]
