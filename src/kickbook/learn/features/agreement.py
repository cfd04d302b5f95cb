"""Whether the rows of one level err alike, and which whole numbers are therefore codes."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

# In standard errors. A code that is missed costs more than a quantity that is also offered as one.
PLAUSIBLE = 2


class Agreement(NamedTuple):
    """The mean product of two rows' residuals, over the pairs of rows that share a level."""

    mean: float
    # Its standard error, if the residuals' signs were a matter of chance.
    error: float

    @classmethod
    def within(cls, code: np.ndarray, residuals: np.ndarray) -> Self:
        def over_pairs(values: np.ndarray) -> float:
            return (np.square(np.bincount(code, values)).sum() - values @ values) / 2

        n_pairs, variance = over_pairs(np.ones(len(code))), over_pairs(np.square(residuals))
        if variance < 1e-9:
            return cls(0, np.inf)
        return cls(over_pairs(residuals) / n_pairs, np.sqrt(variance) / n_pairs)

    def above(self, expected: float) -> float:
        """In standard errors."""
        return (self.mean - expected) / self.error


def acts_as_code(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether whole numbers differ in risk by more than a smooth curve through them explains."""
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    if (values % 1).any():
        return False
    code, distinct = pd.factorize(values, sort=True)
    if len(distinct) < 3:
        return False
    n_rows, places = np.bincount(code), np.linspace(-1, 1, len(distinct))
    degree = min(len(distinct) // 5 + 1, 8)
    basis = np.polynomial.legendre.legvander(places, degree) * np.sqrt(n_rows)[:, None]
    fitted = basis @ np.linalg.lstsq(basis, np.bincount(code, y) / np.sqrt(n_rows))[0]
    return Agreement.within(code, y - (fitted / np.sqrt(n_rows))[code]).above(0) > PLAUSIBLE
