"""From a table's typed columns to `Features`."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from kickbook.learn.features.agreement import acts_as_code
from kickbook.learn.features.crosses import FEW_VALUES, cross, telling_pairs
from kickbook.learn.features.excess_risk import baseline_risk, excess_by_level
from kickbook.learn.features.extremes import LARGEST, sentinels_of
from kickbook.learn.features.levels import MIN_LEVEL_ROWS, Features, Levels, patterns_of
from kickbook.learn.features.target_encoding import HierarchicalTargetEncoder
from kickbook.learn.features.words import Words
from kickbook.learn.splits import Split, Splitter

N_FOLDS = 10

type Columns = dict[str, np.ndarray]


class LevelEncoder(TransformerMixin, BaseEstimator):
    """Keeps the numeric columns, and gives a rate for each step of `hierarchies`.

    A category with few levels gives 0/1 columns. One with many gives the number of other training
    rows in its level, and the level's excess risk unless it is in `no_excess`. If it `explores`,
    it also gives its rate, and these become categories too: whole numbers that act as codes, the
    patterns of rare values, and telling pairs. Whatever reads the label is cross-fitted.
    """

    def __init__(
        self,
        categories: Sequence[str],
        hierarchies: Sequence[Sequence[str]],
        splitter: Splitter,
        no_excess: Sequence[str] = (),
        texts: Sequence[str] = (),
        explores: bool = False,
    ) -> None:
        self.categories = categories
        self.hierarchies = hierarchies
        self.splitter = splitter
        self.no_excess = no_excess
        self.texts = texts
        self.explores = explores

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: ArrayLike) -> Features:
        y = np.asarray(y)
        self.numbers_ = X.select_dtypes("number").columns.drop(self.splitter.columns, "ignore")
        numbers = self._numbers(X)
        self.sentinels_ = {n: found for n, v in numbers.items() if len(found := sentinels_of(v))}
        self._find_levels(X, numbers, y)
        codes = self._codes(X, numbers)
        plain = self._plain(numbers, codes)
        splits = self.splitter.partition(X, y, N_FOLDS)

        # Where 0/1 columns say it all, a cross-fitted rate would only add its noise.
        alone = [name for name in self._wide() if self.explores and not self._is_nested(name)]
        self.rates_ = HierarchicalTargetEncoder([*self.hierarchies, *([name] for name in alone)])
        rates = self.rates_.cross_fit(self._steps(X, codes), y, splits)
        self.words_, words = Words(), {}
        if self.texts:
            words = self.words_.fit_transform(X[self.texts], y, self.splitter.partition(X, y, 5))

        known = [values for kind in (*plain.values(), words) for values in kind.values()]
        risk = cache(lambda: baseline_risk(known, y))
        if self.explores:
            few = {n: v for n, v in numbers.items() if len(pd.unique(v)) <= FEW_VALUES}
            if len(crossable := few | codes) > 1:
                codes |= self._add_crosses(crossable, y, risk())
        self.excess_: Columns = {}
        excess = {
            name: self._add_excess(name, codes[name], y, risk(), splits)
            for name in self._wide()
            if name not in self.no_excess
        }
        return self._features(plain, words, rates, excess, codes, len(X), own_row=1)

    def transform(self, X: pd.DataFrame) -> Features:
        numbers = self._numbers(X)
        codes = self._codes(X, numbers)
        words = self.words_.transform(X[self.texts]) if self.texts else {}
        rates = self.rates_.encode(self._steps(X, codes))
        excess = {name: by_level[codes[name]] for name, by_level in self.excess_.items()}
        plain = self._plain(numbers, codes)
        return self._features(plain, words, rates, excess, codes, len(X), own_row=0)

    def _find_levels(self, X: pd.DataFrame, numbers: Columns, y: np.ndarray) -> None:
        self.levels_ = {name: Levels(X[name].array) for name in self.categories}
        self.patterns_: dict[str, str] = {}
        self.pairs_: dict[str, tuple[str, str]] = {}
        if not self.explores:
            return
        for column in [name for name, levels in self.levels_.items() if levels.has_long_tail]:
            patterns = Levels(patterns_of(X[column]).array)
            if patterns.names[patterns.rows >= MIN_LEVEL_ROWS].notna().sum() > 1:
                name = f"{column} (pattern)"
                self.patterns_[name], self.levels_[name] = column, patterns
        self.levels_ |= {n: Levels(v) for n, v in numbers.items() if acts_as_code(v, y)}

    def _add_crosses(self, columns: Columns, y: np.ndarray, risk: np.ndarray) -> Columns:
        codes = {}
        for first, second in telling_pairs(columns, y, risk):
            name, cells = f"{first} × {second}", cross(columns[first], columns[second])
            self.pairs_[name], self.levels_[name] = (first, second), Levels(cells)
            codes[name] = self.levels_[name].codes(cells)
        return codes

    def _add_excess(
        self, name: str, code: np.ndarray, y: np.ndarray, risk: np.ndarray, splits: list[Split]
    ) -> np.ndarray:
        """Each training row's value comes from the other folds."""
        n_levels, values = len(self.levels_[name].rows), np.zeros(len(y), np.float32)
        self.excess_[name] = excess_by_level(code, y, risk, n_levels)
        for train, held_out in splits:
            by_level = excess_by_level(code[train], y[train], risk[train], n_levels)
            values[held_out] = by_level[code[held_out]]
        return values

    def _numbers(self, X: pd.DataFrame) -> Columns:
        values = X[self.numbers_].to_numpy(dtype=float).clip(-LARGEST, LARGEST)
        return dict(zip(self.numbers_.tolist(), values.T, strict=True))

    def _codes(self, X: pd.DataFrame, numbers: Columns) -> Columns:
        codes: Columns = {}
        for name, levels in self.levels_.items():
            if name in self.pairs_:
                values = cross(*(codes[p] if p in codes else numbers[p] for p in self.pairs_[name]))
            elif name in self.patterns_:
                values = patterns_of(X[self.patterns_[name]]).array
            else:
                values = numbers[name] if name in numbers else X[name].array
            codes[name] = levels.codes(values).astype(np.int32)
        return codes

    def _steps(self, X: pd.DataFrame, codes: Columns) -> dict[str, Any]:
        return {c: codes[c] if c in codes else X[c] for p in self.rates_.hierarchies for c in p}

    def _is_nested(self, name: str) -> bool:
        return any(name in path for path in self.hierarchies)

    def _wide(self) -> list[str]:
        return [
            name for name, levels in self.levels_.items() if levels.is_wide or name in self.pairs_
        ]

    def _plain(self, numbers: Columns, codes: Columns) -> dict[str, Columns]:
        """The features that read no label, by kind."""
        numbers, flags = numbers.copy(), dict[str, np.ndarray]()
        for name, sentinels in self.sentinels_.items():
            flags |= {f"{name} = {value:.15g}": numbers[name] == value for value in sentinels}
            numbers[name] = np.where(np.isin(numbers[name], sentinels), np.nan, numbers[name])
        for name, levels in self.levels_.items():
            if not levels.is_wide and name not in self.pairs_:
                for code, level in enumerate(
                    levels.names.to_numpy()[levels.rows >= MIN_LEVEL_ROWS]
                ):
                    suffix = "is missing" if pd.isna(level) else f"= {level}".removesuffix(".0")
                    flags[f"{name} {suffix}"] = codes[name] == code
        return {"number": numbers, "flag": flags}

    def _features(
        self,
        plain: dict[str, Columns],
        words: dict[str, Any],
        rates: Columns,
        excess: Columns,
        codes: Columns,
        n_rows: int,
        own_row: int,
    ) -> Features:
        counts = {
            f"{name} (count)": np.append(self.levels_[name].rows - own_row, 0)[codes[name]]
            for name in self._wide()
        }
        risks = {f"{name} (rate)": values for name, values in rates.items()}
        risks |= {f"{name} (excess)": values for name, values in excess.items()}
        by_kind = plain | {"text": words, "count": counts, "risk": risks}
        columns = {name: (kind, v) for kind, part in by_kind.items() for name, v in part.items()}
        matrix = np.empty((n_rows, len(columns)), np.float32, order="F")
        for position, (_, values) in enumerate(columns.values()):
            matrix[:, position] = values
        return Features(
            matrix,
            pd.Index(columns),
            np.array([kind for kind, _ in columns.values()]),
            np.array(list(codes.values()), np.int32).reshape(len(codes), n_rows).T,
            {name: levels.rows for name, levels in self.levels_.items()},
            np.array([name in self.pairs_ for name in self.levels_], dtype=bool),
        )
