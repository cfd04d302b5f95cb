"""Balanced log loss, and the predictions that minimise it."""

import numpy as np
from numpy.typing import ArrayLike


def balanced_log_loss(y: ArrayLike, risk: ArrayLike) -> np.ndarray:
    """The mean of the classes' mean log losses. Rows lie along the last axis of `risk`."""
    y, risk = np.asarray(y), np.asarray(risk, dtype=float)
    losses = -np.log(np.where(y == 1, risk, 1 - risk).clip(1e-15))
    return np.mean([losses[..., y == label].mean(axis=-1) for label in np.unique(y)], axis=0)


def optimal_prediction(labels: np.ndarray) -> np.ndarray:
    """What minimises the mean balanced log loss over these label vectors (draws × rows)."""
    # A draw that lacks a class has only zeros to divide.
    positive, negative = (
        (1 / members.sum(axis=1).clip(1)) @ members for members in (labels, 1 - labels)
    )
    return positive / (positive + negative)


def draw_labels(risk: np.ndarray, seed: int, at_least: int = 20_000) -> np.ndarray:
    """Label vectors from draws of the risks (draws × rows), reusing each draw equally often."""
    shape = (-(-at_least // len(risk)), *risk.shape)
    lots = np.random.default_rng(seed).random(shape, dtype=np.float32)
    return np.concatenate(lots < risk, dtype=np.int8)
