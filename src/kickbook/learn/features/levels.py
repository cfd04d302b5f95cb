"""A category's levels, and a table's columns in every form that a model can use."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

# A rarer level gets no column of its own.
MIN_LEVEL_ROWS = 10
MAX_ONE_HOT_LEVELS = 16


@dataclass(frozen=True)
class Features:
    """What `LevelEncoder` makes of some rows."""

    numbers: np.ndarray
    names: pd.Index
    # For each of `numbers`: "number", "flag", "text", "count", "risk" of a level, or "ratio".
    kinds: np.ndarray
    # Each category's level, numbered from the commonest; −1 for an unseen one.
    codes: np.ndarray
    # The training rows in each level, by category.
    level_rows: dict[str, np.ndarray]
    is_cross: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows])

    def of_kind(self, *kinds: str) -> Self:
        """With only these kinds of numbers."""
        at = np.isin(self.kinds, kinds)
        return replace(
            self, numbers=self.numbers[:, at], names=self.names[at], kinds=self.kinds[at]
        )

    def common_codes(self, fewest_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Codes from 1, with 0 for a rare or unseen level; and how many each category has."""
        sizes = np.array([(n >= fewest_rows).sum() for n in self.level_rows.values()], dtype=int)
        return np.where(self.codes < sizes, self.codes + 1, 0), sizes + 1

    def wide_codes(self) -> tuple[np.ndarray, pd.Series]:
        """`common_codes` of the categories with too many levels for 0/1 columns, bar crosses."""
        codes, sizes = self.common_codes(MIN_LEVEL_ROWS)
        wide = (sizes > MAX_ONE_HOT_LEVELS + 1) & ~self.is_cross
        return codes[:, wide], pd.Series(sizes, list(self.level_rows))[wide]


def numbers_of(features: Features) -> pd.DataFrame:
    """The numbers in a `LevelEncoder`'s output, under their names."""
    return pd.DataFrame(features.numbers, columns=features.names, copy=False)


class Levels:
    """One category's values, commonest first. A gap is a level, and letter case makes none."""

    def __init__(self, column: Any) -> None:
        positions, values = self._distinct(column)
        merged, names = pd.factorize(values, use_na_sentinel=False)
        rows = np.bincount(merged[positions])
        order = np.argsort(-rows, kind="stable")
        self.names, self.rows = pd.Index(names[order], dtype=names.dtype), rows[order]
        self.has_long_tail = rows[rows < MIN_LEVEL_ROWS].sum() / rows.sum() > 0.2
        # Whether 0/1 columns would be too many, or would pass over too many rows.
        self.is_wide = len(rows) > MAX_ONE_HOT_LEVELS or self.has_long_tail

    def codes(self, column: Any) -> np.ndarray:
        positions, values = self._distinct(column)
        return self.names.get_indexer(pd.Index(values, dtype=values.dtype))[positions]

    @staticmethod
    def _distinct(column: Any) -> tuple[np.ndarray, np.ndarray]:
        positions, values = pd.factorize(column, use_na_sentinel=False)
        if values.dtype.kind == "O":
            folded = [v.casefold() if isinstance(v, str) else v for v in values.tolist()]
            return positions, np.array(folded, dtype=object)
        return positions, np.asarray(values)


def patterns_of(column: pd.Series) -> pd.Series:
    """`Rex & Bella` is `a & a`, and `KL1203` is `a9`. A rare value still has a common pattern."""
    letters = column.astype("str").str.replace(re.compile(r"[^\W\d]+"), "a", regex=True)
    return letters.str.replace(r"\d+", "9", regex=True)
