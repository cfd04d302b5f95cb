"""For a study whose rows are bought: the best basket, and the totals behind the what-if panel."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

# The solver branches on this many rows at most, and stops this close to the optimum.
MAX_UNDECIDED = 300
RELATIVE_GAP = 1e-5
# The panel adds no total that is fewer rows than this from another.
MIN_ROWS = 5


def best_basket(
    gain: np.ndarray, cost: np.ndarray, budget: float, cap: int
) -> tuple[np.ndarray, float]:
    """Which rows to take, and a bound on the total gain that no basket can exceed.

    The linear relaxation prices a unit of budget and a place under the cap. A row whose gain is
    far above or below what it uses at those prices is settled, which leaves the integer program
    only the close calls, however many rows there are.
    """
    usage, limits = np.vstack([cost, np.ones(len(cost))]), np.array([budget, cap])
    relaxed = linprog(-gain, usage, limits, bounds=(0, 1), options={"presolve": False})
    surplus = gain + relaxed.ineqlin.marginals @ usage
    undecided = np.argsort(np.abs(surplus), kind="stable")[:MAX_UNDECIDED]
    taken = relaxed.x > 1 - 1e-9
    taken[undecided] = False
    solution = milp(
        -gain[undecided],
        constraints=LinearConstraint(usage[:, undecided], ub=limits - usage @ taken),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": RELATIVE_GAP, "node_limit": 5000},
    )
    taken[undecided] = solution.x > 0.5
    return taken, -relaxed.fun


def panel_totals(
    risk: ArrayLike,
    y: ArrayLike,
    amount: ArrayLike,
    weights: ArrayLike,
    thresholds: list[float],
    caps: list[int],
) -> dict[str, Any]:
    """Running totals along the ranking, at each threshold and cap that the panel can be set to.

    Those given are always among them, as the page's tables price them anyway. Round values fill
    the gaps, unless they lie too few rows from another.
    """
    y, amount, weights = np.broadcast_arrays(y, amount, weights)
    levels, level = np.unique(risk, return_inverse=True)
    parts = (weights, weights * y, weights * amount * (1 - y), weights * amount * y, None)
    *totals, n_rows = (np.r_[0, np.bincount(level, part).cumsum()] for part in parts)
    count, most = totals[0], int(np.ceil(totals[0][-1].round(6)))
    step = 100 if most >= 2000 else 10
    exact = {"thresholds": [0, 1, *thresholds], "caps": [0, most, *(c for c in caps if c < most)]}
    rounded = {"thresholds": np.r_[0:1000:10, 5:300:10] / 1000, "caps": np.arange(0, most, step)}

    def accepted(kind: str, value: float) -> float:
        return value if kind == "caps" else count[np.searchsorted(levels, value)]

    stops: dict[str, dict[float, list[float]]] = {"thresholds": {}, "caps": {}}
    taken: list[float] = []
    for values, kind in product((exact, rounded), stops):
        for value in map(float, values[kind]):
            at = accepted(kind, value)
            rows = np.interp(at, count, n_rows)
            gap = min((abs(rows - other) for other in taken), default=0)
            if values is exact or gap == 0 or gap >= MIN_ROWS:
                taken.append(rows)
                stops[kind][value] = [round(np.interp(at, count, total), 2) for total in totals]
    # The value, then the rows accepted, their positives, the negatives' amount and the positives'.
    return {
        kind: sorted([value, *sums] for value, sums in at.items()) for kind, at in stops.items()
    }
