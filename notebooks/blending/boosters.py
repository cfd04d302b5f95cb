"""The blend's boosted members."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from kickbook.features import Features

from blending.member import HeldOut, Member, Stages, seen

# The rounds at the end of each stage.
ROUNDS = [0, *(round(20 * 1.25**stage) for stage in range(24))]
FEW_ROUNDS = 250
MAX_LEVELS = 255


class Booster(Member):
    fewest_stages, most_stages = 9, len(ROUNDS) - 1
    # It gives a category's own levels to the trees if there are no more than this.
    most_levels = np.inf

    learning_rate: float
    n_columns: int

    @property
    def rounds(self) -> int:
        return ROUNDS[self.stages]

    def for_more_rows(self) -> Self:
        """More rows bear more rounds. Few rounds are cheap, so they are taken in shorter steps."""
        longer = self.with_stages(self.stages + 1)
        if longer.rounds > FEW_ROUNDS:
            return longer
        slower = self.with_stages(longer.stages + 3)
        return slower.set_params(learning_rate=self.learning_rate * longer.rounds / slower.rounds)

    def size(self) -> str:
        return f"{self.rounds:,} rounds"

    def _rate(self, X: Features) -> float:
        """Many rows bear larger steps, without which the rounds would grow along with the rows."""
        return self.learning_rate * max(1, len(X) / 60_000) ** 0.5

    def _column_share(self, X: Features) -> float:
        width = X.numbers.shape[1]
        return max(np.clip(self.n_columns / width, 0.1, 0.4), min(1, 5 / width))

    def _levels(self, X: Features) -> tuple[np.ndarray, pd.Index]:
        """Their codes, and the categories' names. The rarest levels of a huge one share a code."""
        codes, sizes = X.wide_codes()
        used = sizes.to_numpy() <= self.most_levels
        return codes[:, used].clip(max=MAX_LEVELS - 1), sizes.index[used]


class LightGBM(Booster):
    most_levels = 160

    def __init__(
        self,
        learning_rate: float = 0.05,
        num_leaves: int = 16,
        n_columns: int = 20,
        l2: float = 5,
        leaf_rows: int = 20,
        random_cuts: bool = False,
        max_bin: int = 63,
        plain: bool = False,
        stages: int = Booster.most_stages,
        seed: int = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.n_columns = n_columns
        self.l2 = l2
        self.leaf_rows = leaf_rows
        self.random_cuts = random_cuts
        self.plain = plain
        self.max_bin = max_bin
        self.stages = stages
        self.seed = seed

    def grow(self, X: Features, y: np.ndarray, valid: HeldOut | None) -> Stages:
        import lightgbm

        X = seen(X, self.plain)
        settings = {
            "objective": "binary",
            "learning_rate": self._rate(X),
            "num_leaves": self.num_leaves,
            "min_data_in_leaf": min(self.leaf_rows, len(X) // 40 + 1),
            "feature_fraction": self._column_share(X),
            "lambda_l2": self.l2,
            "extra_trees": self.random_cuts,
            "max_bin": self.max_bin,
            # A split may single out one level, but not gather a lucky set of them.
            "max_cat_to_onehot": MAX_LEVELS + 1,
            "force_col_wise": True,
            "seed": self.seed,
            "verbose": -1,
        }
        matrix = self._matrix(X)
        coded = list(range(X.numbers.shape[1], matrix.shape[1]))
        train = lightgbm.Dataset(matrix, y, categorical_feature=coded, params=settings)
        self.booster_ = booster = lightgbm.Booster(settings, train)
        del matrix  # it has been binned
        held_out, scores = self._matrix(valid.X if valid else X[:0]), np.zeros(1)
        for start, end in pairwise(ROUNDS[: self.stages + 1]):
            before = booster.current_iteration()
            for _ in range(start, end):
                booster.update()
            if valid:
                if booster.current_iteration() > before:
                    scores = scores + booster.predict(held_out, before, -1, raw_score=True)
                yield scores
                if valid.is_late():
                    break
        booster.free_dataset()

    def decision_function(self, X: Features) -> np.ndarray:
        # Starting threads would take longer than a few rows do.
        threads: Any = {"num_threads": 1} if len(X) < 1000 else {}
        return np.asarray(self.booster_.predict(self._matrix(X), raw_score=True, **threads))

    def contributions(self, X: Features) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The inputs under their names, and each one's SHAP value for each row, in log odds."""
        levels = [f"{category} (level)" for category in self._levels(X)[1]]
        inputs = pd.DataFrame(self._matrix(X), columns=[*seen(X, self.plain).names, *levels])
        values = np.asarray(self.booster_.predict(inputs.to_numpy(), pred_contrib=True))
        return inputs, pd.DataFrame(values[:, :-1], columns=inputs.columns)

    def _matrix(self, X: Features) -> np.ndarray:
        return np.hstack([seen(X, self.plain).numbers, self._levels(X)[0]], dtype=np.float32)


class CatBoost(Booster):
    """Its trees use one split for a whole level, and can single out one category's level."""

    most_stages = 20

    def __init__(
        self,
        learning_rate: float = 0.12,
        depth: int = 6,
        n_columns: int = 20,
        l2: float = 10,
        max_bin: int = 32,
        stages: int = most_stages,
        seed: int = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.depth = depth
        self.n_columns = n_columns
        self.l2 = l2
        self.max_bin = max_bin
        self.stages = stages
        self.seed = seed

    def grow(self, X: Features, y: np.ndarray, valid: HeldOut | None) -> Stages:
        import catboost

        if not np.ptp(np.nan_to_num(X.numbers), axis=0).any():  # it refuses to learn from nothing
            return
        self.model_ = model = catboost.CatBoostClassifier(
            self.rounds,
            # Fewer rows need smaller steps.
            self._rate(X) * min(1, len(X) / 50_000) ** 0.15,
            depth=self.depth,
            l2_leaf_reg=self.l2,
            rsm=self._column_share(X),
            border_count=self.max_bin,
            one_hot_max_size=MAX_LEVELS,
            leaf_estimation_iterations=1,
            boost_from_average=True,
            random_seed=self.seed,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
            use_best_model=False,
        )
        if not valid:
            model.fit(self._pool(X, y))
            return
        # It can't be paused, so it grows to the end and its stages are read off afterwards.
        held_out, watching = self._pool(valid.X, valid.y), dict[str, Any]()
        if valid.y is not None:
            watching |= {"eval_set": held_out, "early_stopping_rounds": 80}
        if np.isfinite(valid.deadline):
            watching["callbacks"] = [_WhileInTime(valid)]
        model.fit(self._pool(X, y), **watching)
        for end in ROUNDS[1 : self.stages + 1]:
            n_trees = min(end, model.tree_count_)
            yield model.predict(held_out, "RawFormulaVal", ntree_end=n_trees, thread_count=1)
            if end >= model.tree_count_:
                return

    def decision_function(self, X: Features) -> np.ndarray:
        return self.model_.predict(self._pool(X), "RawFormulaVal", thread_count=1)

    def _pool(self, X: Features, y: np.ndarray | None = None) -> Any:
        import catboost

        codes, width = self._levels(X)[0], X.numbers.shape[1]
        if not codes.size:
            return catboost.Pool(X.numbers, y, thread_count=1)
        coded = list(range(width, width + codes.shape[1]))
        parts = pd.DataFrame(X.numbers, copy=False), pd.DataFrame(codes, columns=coded)
        return catboost.Pool(pd.concat(parts, axis=1), y, coded, thread_count=1)


class _WhileInTime:
    def __init__(self, valid: HeldOut) -> None:
        self.valid = valid

    def after_iteration(self, info: Any) -> bool:
        return not self.valid.is_late()
