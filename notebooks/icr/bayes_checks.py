"""Whether Markov chains have converged."""

from dataclasses import dataclass

import numpy as np

R_HAT, BULK_ESS, DIVERGENT = 1.01, 400, 0.005


@dataclass(frozen=True)
class Diagnostics:
    """R-hat and effective sample size are those of the worst parameter."""

    r_hat: float
    bulk_ess: float
    divergent: float

    @property
    def converged(self) -> bool:
        return self.r_hat <= R_HAT and self.bulk_ess >= BULK_ESS and self.divergent < DIVERGENT

    def __str__(self) -> str:
        return (
            f"R-hat {self.r_hat:.3f}, bulk ESS {self.bulk_ess:,.0f}, "
            f"{self.divergent:.2%} divergences"
        )


def diagnose(values: np.ndarray, diverged: np.ndarray) -> Diagnostics:
    """`values` is chains × draws × parameters."""
    # Slow to import, and the networks' notebook never needs it.
    import arviz_stats

    divergent = float(diverged.mean())
    # A chain that never moved has no spread for R-hat to divide by.
    if (np.ptp(values, axis=1) == 0).any():
        return Diagnostics(np.inf, 0, divergent)
    r_hat, bulk_ess = (
        check(values, chain_axis=0, draw_axis=1) for check in (arviz_stats.rhat, arviz_stats.ess)
    )
    return Diagnostics(float(r_hat.max()), float(bulk_ess.min()), divergent)
