"""Logistic regression with a guess rate, as a PyMC model that is compiled once for each size."""

from functools import cache
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

GLOBAL_SCALE, SLAB = 0.1, 2.0


def cauchy(n_terms: int, n_blocks: int) -> Any:
    blocks, cap = pm.Data("blocks", np.ones((n_terms, n_blocks))), pm.Data("cap", np.ones(1))
    scales = pm.Gamma("scales", alpha=1, beta=1, shape=n_blocks)
    # If u has a density in proportion to 1 / cosh(u), then sinh(u) is Student-t with ν = 1.
    u = pm.Flat("u", shape=n_terms)
    pm.Potential("u_density", -pt.log(pt.cosh(u)).sum())
    free = pt.sinh(u) * pt.dot(blocks, scales)
    return free / pt.sqrt(1 + (free / cap[0]) ** 2)


def horseshoe(n_terms: int, n_blocks: int) -> Any:
    overall = pm.Exponential("scales", scale=GLOBAL_SCALE, shape=1)
    spread = overall[0] * pm.HalfCauchy("local", beta=1, shape=n_terms)
    return pm.Normal("u", shape=n_terms) * spread / pt.sqrt(1 + (spread / SLAB) ** 2)


def regression(prior: Any, n_terms: int, n_blocks: int) -> pm.Model:
    with pm.Model() as model:
        # Placeholders: each fold swaps in its own rows.
        X = pm.Data("X", np.zeros((2, n_terms)))
        group, y = pm.Data("group", np.zeros(2)), pm.Data("y", np.zeros(2))

        weights = pm.Deterministic("weights", prior(n_terms, n_blocks))
        logit = pm.Normal("intercept") + pm.Normal("group_effect") * group + pt.dot(X, weights)
        guess = pm.Beta("guess", alpha=1, beta=1)
        p = guess / 2 + (1 - guess) * pt.sigmoid(logit)
        pm.Potential("likelihood", pt.log(y * p + (1 - y) * (1 - p)).sum())
    return model


@cache
def compiled(prior: str, n_terms: int, n_blocks: int) -> Any:
    model = regression({"cauchy": cauchy, "horseshoe": horseshoe}[prior], n_terms, n_blocks)
    return nutpie.compile_pymc_model(model)
