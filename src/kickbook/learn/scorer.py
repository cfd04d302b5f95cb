"""What scoring new rows needs: the model, an explainer, and a summary of the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from kickbook.learn.binning import Bins, stability_index
from kickbook.learn.blend.reasons import PathCredits
from kickbook.learn.final import RiskModel
from kickbook.learn.preprocess import fold_case

N_REASONS = 3


@dataclass(frozen=True)
class Scorer:
    model: RiskModel
    blend: RiskModel
    bins: dict[str, Bins]
    shares: dict[str, np.ndarray]
    levels: dict[str, pd.Index]
    typical_amount: float

    @classmethod
    def of(cls, model: RiskModel, blend: RiskModel, inputs: pd.DataFrame, amounts: Any) -> Self:
        inputs = fold_case(inputs)
        bins = {column: Bins.of(inputs[column], 10) for column in inputs}
        shares = {column: bins[column].shares(inputs[column]) for column in inputs}
        levels = {c: pd.Index(inputs[c].dropna().unique()) for c in inputs.select_dtypes("str")}
        return cls(model, blend, bins, shares, levels, 0 if amounts is None else amounts.median())

    @cached_property
    def _credits(self) -> PathCredits:
        member = self.blend.classifier.members["lightgbm"]
        return PathCredits(member, self.blend.preprocessor[-1].sources_)

    def score(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's probability, and its main reasons by the blend's LightGBM member."""
        features = self.blend.preprocessor.transform(rows)
        if self.model is self.blend:
            risk = self.blend.calibrator.predict(self.blend.classifier.decision_function(features))
        else:
            risk = self.model.predict_proba(rows)[:, 1]
        effects = self._credits.of(features)
        # Padding, for a table with fewer columns than reasons.
        values = np.pad(effects.to_numpy(), [(0, 0), (0, N_REASONS)])
        names = [*effects.columns, *[""] * N_REASONS]
        phrases = np.array(
            [[f"{n} lowers the risk", "", f"{n} raises the risk"] for n in names], object
        )
        largest = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :N_REASONS]
        signs = np.sign(np.take_along_axis(values, largest, axis=1)).astype(int)
        return risk, phrases[largest, signs + 1]

    def unseen(self, rows: pd.DataFrame) -> pd.Series:
        """For each category, the number of rows with a level that training never saw."""
        counts = {
            column: (~fold_case(rows[[column]])[column].dropna().isin(known)).sum()
            for column, known in self.levels.items()
        }
        return pd.Series(counts, dtype=int)

    def drift(self, rows: pd.DataFrame) -> pd.Series:
        # A column at a time, so that a large file is never copied whole.
        now = {c: bins.shares(fold_case(rows[[c]])[c]) for c, bins in self.bins.items()}
        return pd.Series({c: stability_index(self.shares[c], now[c]) for c in now})
