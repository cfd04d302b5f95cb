"""The most valuable set of rows under a budget and a cap."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

# The solver branches on this many rows at most, and stops this close to the optimum.
MAX_UNDECIDED = 300
RELATIVE_GAP = 1e-5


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
