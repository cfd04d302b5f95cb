"""The preprocessor for a table about which nothing is known but its columns' types."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from kickbook.learn.splits import Splitter
from kickbook.learn.target_encoding import HierarchicalTargetEncoder

MAX_ONE_HOT_LEVELS = 12


def table_preprocessor(
    types: Mapping[str, str], hierarchies: Sequence[Sequence[str]], splitter: Splitter
) -> Pipeline:
    """Numbers are filled and flagged; categories are both one-hot and target-encoded."""
    features = {column: kind for column, kind in types.items() if column not in splitter.columns}
    numbers = [column for column, kind in features.items() if kind == "number"]
    categories = [column for column, kind in features.items() if kind == "category"]
    nested = {column for hierarchy in hierarchies for column in hierarchy}
    paths = [*hierarchies, *([column] for column in categories if column not in nested)]
    fill = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(
        max_categories=MAX_ONE_HOT_LEVELS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
        dtype=np.float32,
    )
    rates = make_pipeline(
        HierarchicalTargetEncoder(paths, splitter),
        ColumnTransformer([("rate", "passthrough", categories)]),
    )
    columns = [
        ("number", fill, numbers),
        ("level", one_hot, categories),
        ("target", rates, list(types)),
    ]
    return make_pipeline(ColumnTransformer(columns), MinMaxScaler(clip=True))
