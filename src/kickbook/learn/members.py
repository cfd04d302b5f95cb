"""The blend's boosted members. They read the frames that `LevelEncoder` makes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from kickbook.learn.levels import codes_of, numbers_of
from kickbook.learn.stepwise import Classifier

PATIENCE = 80
MAX_LEAVES = 32
MAX_LEVELS = 255


def _coded(X: pd.DataFrame) -> pd.DataFrame:
    """Numbers, then level codes. The rarest levels of a wide category share one code."""
    return pd.concat([numbers_of(X), codes_of(X).astype(int).clip(upper=MAX_LEVELS - 1)], axis=1)


class LightGBM(Classifier):
    def __init__(self, learning_rate: float = 0.025, epochs: int = 3000, seed: int = 0) -> None:
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: ArrayLike, valid: tuple[Any, Any] | None = None) -> Self:
        """With `valid`, stops early and keeps the validation log losses in `curve_`."""
        import lightgbm

        settings = {
            "objective": "binary",
            "learning_rate": self.learning_rate,
            "num_leaves": MAX_LEAVES,
            "min_data_in_leaf": min(40, len(X) // 40 + 1),
            "feature_fraction": max(0.2, min(1, 5 / X.shape[1])),
            "lambda_l2": 30,
            "max_bin": 63,
            # A split may single out one level, but not gather a lucky set of them.
            "max_cat_to_onehot": MAX_LEVELS + 1,
            "force_col_wise": True,
            "seed": self.seed,
            "verbose": -1,
        }
        coded = list(range(numbers_of(X).shape[1], X.shape[1]))
        train = lightgbm.Dataset(self._matrix(X), np.asarray(y), categorical_feature=coded)
        history: dict[str, Any] = {}
        watching: dict[str, Any] = {}
        if valid:
            stop = lightgbm.early_stopping(PATIENCE, verbose=False)
            watching["valid_sets"] = [train.create_valid(self._matrix(valid[0]), valid[1])]
            watching["callbacks"] = [lightgbm.record_evaluation(history), stop]
        self.booster_ = lightgbm.train(settings, train, self.epochs, **watching)
        self.curve_ = history["valid_0"]["binary_logloss"] if valid else []
        return self

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.booster_.predict(self._matrix(X), raw_score=True))

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each input's SHAP value for each row, in log odds."""
        values = np.asarray(self.booster_.predict(self._matrix(X), pred_contrib=True))
        return pd.DataFrame(values[:, :-1], X.index, X.columns)

    def path_contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """A far quicker approximation: each split on a row's path is credited with its step."""
        trees = [tree["tree_structure"] for tree in self.booster_.dump_model()["tree_info"]]
        by_leaf = np.zeros((len(trees), MAX_LEAVES, X.shape[1]), dtype=np.float32)

        def descend(tree: int, node: dict[str, Any], credit: np.ndarray) -> None:
            if "split_feature" not in node:
                by_leaf[tree, node.get("leaf_index", 0)] = credit
                return
            for child in (node["left_child"], node["right_child"]):
                after = credit.copy()
                value = child.get("internal_value", child.get("leaf_value"))
                after[node["split_feature"]] += value - node["internal_value"]
                descend(tree, child, after)

        for number, root in enumerate(trees):
            descend(number, root, np.zeros(X.shape[1]))
        leaves = np.asarray(self.booster_.predict(self._matrix(X), pred_leaf=True))
        places = (leaves.reshape(len(X), -1) + MAX_LEAVES * np.arange(len(trees))).ravel()
        entries = np.ones(len(places), np.float32), places, len(trees) * np.arange(len(X) + 1)
        reached = sparse.csr_array(entries, shape=(len(X), MAX_LEAVES * len(trees)))
        return pd.DataFrame(reached @ by_leaf.reshape(-1, X.shape[1]), X.index, X.columns)

    @staticmethod
    def _matrix(X: pd.DataFrame) -> np.ndarray:
        return _coded(X).to_numpy(dtype=np.float32)


class CatBoost(Classifier):
    """Its trees use one split for a whole level, and can single out one category's level."""

    def __init__(self, learning_rate: float = 0.06, epochs: int = 1500, seed: int = 0) -> None:
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: ArrayLike, valid: tuple[Any, Any] | None = None) -> Self:
        """With `valid`, stops early and keeps the validation log losses in `curve_`."""
        import catboost

        self.model_ = catboost.CatBoostClassifier(
            self.epochs,
            # Fewer rows need smaller steps.
            self.learning_rate * min(1, len(X) / 50_000) ** 0.3,
            l2_leaf_reg=10,
            rsm=0.3,
            border_count=64,
            one_hot_max_size=MAX_LEVELS,
            random_seed=self.seed,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
        )
        watching = (
            {"eval_set": self._pool(*valid), "early_stopping_rounds": PATIENCE} if valid else {}
        )
        self.model_.fit(self._pool(X, y), **watching)
        self.curve_ = self.model_.evals_result_["validation"]["Logloss"] if valid else []
        return self

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict(self._pool(X), "RawFormulaVal", thread_count=1)

    def _pool(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Any:
        import catboost

        positions = list(range(X.shape[1]))
        table, coded = _coded(X).set_axis(positions, axis=1), positions[numbers_of(X).shape[1] :]
        return catboost.Pool(table, y, coded, thread_count=1)
