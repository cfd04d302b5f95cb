"""How much riskier a level is than its rows' other columns would suggest."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from kickbook.learn.sampling import sample_by_class

# The prior's weight, in the units of p(1 − p): about 140 rows at a rate of one in eight.
SHRINKAGE = 15
ENOUGH_ROWS = 200_000
# The solver's work grows with the square of the columns.
MOST_COLUMNS = 400


def _scaled(column: np.ndarray) -> np.ndarray:
    known = np.ma.masked_invalid(np.asarray(column, dtype=float))
    return ((known - known.mean()) / known.std()).filled(0).clip(-4, 4)


def baseline_risk(columns: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray:
    """What a plain linear model expects of each training row."""
    if len(columns) > MOST_COLUMNS:
        columns = sorted(columns, key=lambda column: -abs(_scaled(column) @ y))[:MOST_COLUMNS]
    # A last, constant column keeps the model defined for a table that has no numbers.
    scaled = np.ones((len(y), len(columns) + 1), np.float32, order="F")
    for position, column in enumerate(columns):
        scaled[:, position] = _scaled(column)
    kept, weights = sample_by_class(y, ENOUGH_ROWS)
    model = LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-3)
    model.fit(scaled[kept].astype(float), y[kept])
    log_odds = scaled @ model.coef_[0].astype(np.float32) + model.intercept_
    return weights.corrected(expit(log_odds))


def excess_by_level(code: np.ndarray, y: np.ndarray, risk: np.ndarray, n_levels: int) -> np.ndarray:
    """A shrunken Newton step from the baseline for each level, then 0 for the unseen code −1.

    A raw rate confuses a level with its circumstances: a model that is mostly sold old looks bad.
    """
    residual = np.bincount(code, y - risk, n_levels + 1)
    return residual / (np.bincount(code, risk * (1 - risk), n_levels + 1) + SHRINKAGE)
