"""The passengers' features, and the baselines with their grid searches."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from kickbook import Splitter
from kickbook.features import HierarchicalTargetEncoder

INNER_FOLDS = 3
NUMBERS = ["Pclass", "Fare", "SibSp", "Parch", "Age", "Cabins"]
CATEGORIES = ["Deck", "Sex", "Embarked"]
GRIDS: dict[str, dict[str, Any]] = {
    "naive_bayes": {"var_smoothing": [1e-9, 1e-3, 0.1, 1]},
    "logistic": {"C": [0.01, 0.1, 1, 10]},
    "forest": {"max_depth": [5, 10], "min_samples_leaf": [1, 3]},
    "forest_plus": {"max_depth": [5, 10], "min_samples_leaf": [1, 3]},
}


def with_derived(passengers: pd.DataFrame) -> pd.DataFrame:
    """Columns that follow from a passenger's own row, and so can't leak."""
    return passengers.assign(
        Cabins=passengers["Cabin"].str.count(r"\S+").fillna(0).astype(int),
        Deck=passengers["Cabin"].str[0].fillna("None"),
        Title=passengers["Name"].str.extract(r", ([^.]+)\.", expand=False).fillna("None"),
        Family=passengers[["SibSp", "Parch"]].sum(axis=1).astype(int) + 1,
    )


def features(plus: Splitter | None = None) -> Pipeline:
    """The study's inputs. A splitter adds title, family size and the ticket's cross-fitted fate."""
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    parts = [(SimpleImputer(), NUMBERS), (one_hot, CATEGORIES)]
    if plus:
        titles = OneHotEncoder(
            handle_unknown="infrequent_if_exist", min_frequency=10, sparse_output=False
        )
        fate = HierarchicalTargetEncoder([["Ticket"]], plus, n_folds=10, min_rows=1, smoothing=1)
        parts += [(titles, ["Title"]), ("passthrough", ["Family"]), (fate, ["Ticket"])]
    return make_pipeline(make_column_transformer(*parts), StandardScaler())


def baseline(name: str, seed: int) -> Any:
    forest = RandomForestClassifier(random_state=seed)
    models = {"naive_bayes": GaussianNB(), "logistic": LogisticRegression(max_iter=1000)}
    return models.get(name, forest)


def search_baseline(
    passengers: pd.DataFrame,
    labels: pd.Series,
    seed: int,
    name: str,
    train: np.ndarray,
    held_out: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Held-out probabilities from a search on the `train` rows, and the search's own best score."""
    rows, y, splitter = passengers.iloc[train], labels.to_numpy()[train], Splitter(seed)
    inputs = features(splitter if name == "forest_plus" else None)
    candidates = [baseline(name, seed).set_params(**each) for each in ParameterGrid(GRIDS[name])]

    scores = []
    for inner, scored in splitter.folds(rows, y, INNER_FOLDS):
        X = inputs.fit_transform(rows.iloc[inner], y[inner])
        X_scored = inputs.transform(rows.iloc[scored])
        scores.append([model.fit(X, y[inner]).score(X_scored, y[scored]) for model in candidates])
    means = np.mean(scores, axis=0)

    winner = candidates[means.argmax()].fit(inputs.fit_transform(rows, y), y)
    return winner.predict_proba(inputs.transform(passengers.iloc[held_out]))[:, 1], means.max()
