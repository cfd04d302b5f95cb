"""What acting on predictions pays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kickbook.study import Payoff, Payoffs, Study


def payoffs_of(study: Study, params: Any) -> Payoffs:
    """The study's payoffs, or illustrative ones where it states none."""
    return study.stated_payoffs(params.margin, params.salvage) or Payoffs.flagging(
        params.cost_ratio
    )


@dataclass(frozen=True)
class Stakes:
    """Each row's payoffs. To *accept* a row is to take the low-risk action on it."""

    # Both are rows × (negative, positive).
    accepted: np.ndarray
    refused: np.ndarray

    @classmethod
    def of(cls, payoffs: Payoffs, rows: pd.DataFrame, amount: str | None) -> Self:
        amounts = (
            rows[amount].fillna(rows[amount].median()).to_numpy() if amount else np.zeros(len(rows))
        )

        def worth(*outcomes: Payoff) -> np.ndarray:
            return np.column_stack([cell.flat + cell.share * amounts for cell in outcomes])

        low, high = payoffs.low_risk, payoffs.high_risk
        return cls(worth(low.negative, low.positive), worth(high.negative, high.positive))

    def value(self, accept: ArrayLike, risk: ArrayLike) -> np.ndarray:
        """Each row's expected payoff; given 0/1 labels as `risk`, what it really paid."""
        risk = np.asarray(risk)
        negative, positive = np.where(np.reshape(accept, (-1, 1)), self.accepted, self.refused).T
        return (1 - risk) * negative + risk * positive

    def gain(self, risk: ArrayLike) -> np.ndarray:
        """What accepting each row is worth over refusing it."""
        return self.value(True, risk) - self.value(False, risk)

    def break_even(self) -> float:
        """The risk at which the two actions tie, for a typical row."""
        if_negative, if_positive = np.median(self.accepted - self.refused, axis=0)
        return float(np.clip(if_negative / ((if_negative - if_positive) or np.inf), 0, 1))


class Ranking:
    """Rows from the safest to the riskiest, with the profit of accepting the first n."""

    def __init__(self, stakes: Stakes, risk: ArrayLike, y: ArrayLike) -> None:
        """Rows whose risk is NaN, which no fold held out, are left out."""
        risk = np.asarray(risk)
        order = np.argsort(risk, kind="stable")[: np.count_nonzero(~np.isnan(risk))]
        self.risk = risk[order]
        refusing_all = stakes.value(False, y)[order].sum()
        self.profit = refusing_all + np.r_[0, stakes.gain(y)[order].cumsum()]

    def grid(self, thresholds: ArrayLike, caps: ArrayLike) -> pd.DataFrame:
        """For each threshold and cap: take the `cap` safest rows, and accept those under it."""
        threshold, cap = (axis.ravel() for axis in np.meshgrid(thresholds, caps, indexing="ij"))
        under = np.repeat(np.searchsorted(self.risk, thresholds), np.size(caps))
        accepted = np.minimum(under, cap)
        columns = {"threshold": threshold, "cap": cap, "accepted": accepted}
        return pd.DataFrame({**columns, "profit": self.profit[accepted]}, copy=False)

    def best_threshold(self) -> float:
        """The exact optimum of "accept under the threshold". A threshold can't split ties."""
        candidates = np.r_[np.unique(self.risk), np.nextafter(1, 2)]
        return float(candidates[self.profit[np.searchsorted(self.risk, candidates)].argmax()])
