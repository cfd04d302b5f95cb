"""The regressions' priors, as a simulation."""

import numpy as np
from numpy.random import Generator

GLOBAL_SCALE, SLAB = 0.1, 2.0


def student_t(random: Generator, n_draws: int, block: np.ndarray, cap: float) -> np.ndarray:
    """Draws × terms. `block` gives the number of each term's block."""
    scales = random.gamma(1, 1, (n_draws, block.max() + 1))
    free = scales[:, block] * random.standard_t(1, (n_draws, len(block)))
    return free / np.sqrt(1 + (free / cap) ** 2)


def horseshoe(random: Generator, n_draws: int, n_terms: int) -> np.ndarray:
    overall = random.exponential(GLOBAL_SCALE, (n_draws, 1))
    spread = overall * np.abs(random.standard_cauchy((n_draws, n_terms)))
    return random.normal(0, spread / np.sqrt(1 + (spread / SLAB) ** 2))


def regression(random: Generator, weights: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "weights": weights,
        "intercept": random.normal(size=len(weights)),
        "group_effect": random.normal(size=len(weights)),
        "guess": random.beta(1, 1, len(weights)),
    }
