"""Pairs of columns whose combinations say more than either column alone."""

from itertools import combinations

import numpy as np
import pandas as pd

from kickbook.learn.features.agreement import Agreement
from kickbook.learn.sampling import sample_by_class

# In standard errors. Many are tried, so chance must seldom reach it.
CONVINCING = 4
ENOUGH_ROWS = 50_000
MOST_COLUMNS, MOST_CROSSES = 32, 16
# A number with more values than this is crossed only if it acts as a code.
FEW_VALUES = 100
# A smaller cell's mean is mostly noise.
ROWS_A_CELL = 50


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One whole number for each combination of two numbers."""
    # Every gap must have the same bits, and so must both zeros.
    a, b = (pd.util.hash_array(np.nan_to_num(v + 0.0, nan=np.inf)) for v in (first, second))
    return (a * 1_000_003 + b).view(np.int64)


def telling_pairs(
    columns: dict[str, np.ndarray], y: np.ndarray, risk: np.ndarray
) -> list[tuple[str, str]]:
    """The pairs in whose cells the errors of `risk` agree more than in either column's levels."""
    rows, _ = sample_by_class(y, ENOUGH_ROWS)
    residuals = (y - risk)[rows]
    codes = _strongest({name: values[rows] for name, values in columns.items()}, y[rows])
    for code in codes.values():
        residuals = _left_by(code, residuals)
    alone = {name: Agreement.within(code, residuals).mean for name, code in codes.items()}

    def cells(first: str, second: str) -> np.ndarray:
        return pd.factorize(codes[first] * len(rows) + codes[second])[0]

    def strength(pair: tuple[str, str]) -> float:
        expected = max(alone[pair[0]], alone[pair[1]], 0)
        return Agreement.within(cells(*pair), residuals).above(expected)

    found = {pair: strength(pair) for pair in combinations(codes, 2)}
    chosen: list[tuple[str, str]] = []
    for pair in sorted(found, key=lambda pair: -found[pair]):
        # Measured again, since a pair that is chosen already may have said the same.
        if found[pair] > CONVINCING and len(chosen) < MOST_CROSSES and strength(pair) > CONVINCING:
            chosen.append(pair)
            residuals = _left_by(cells(*pair), residuals)
    return chosen


def _strongest(columns: dict[str, np.ndarray], y: np.ndarray) -> dict[str, np.ndarray]:
    """Their codes. Of columns that group the rows alike, one is enough."""
    codes = {name: pd.factorize(v, use_na_sentinel=False)[0] for name, v in columns.items()}
    distinct = list({codes[name].tobytes(): name for name in reversed(codes)}.values())[::-1]
    distinct.sort(key=lambda name: -Agreement.within(codes[name], y - y.mean()).above(0))
    return {name: codes[name] for name in distinct[:MOST_COLUMNS]}


def _left_by(cells: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    n_rows = np.bincount(cells)
    return residuals - (np.bincount(cells, residuals) / n_rows * (n_rows >= ROWS_A_CELL))[cells]
