"""The encoders and classifiers of the benchmark.

They are outside `learn`, so that adding one leaves the others' cached results valid.
"""

from typing import Any

from category_encoders import CatBoostEncoder
from feature_engine.encoding import CountFrequencyEncoder
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from kickbook import Splitter

from encoders.by_level import WeightOfEvidence, bucket_names, hashed
from encoders.classifiers import BinnedForest, Neighbours
from encoders.embeddings import EmbeddingEncoder
from encoders.wrappers import CrossFitted, on_categories, prepared


def all_encoders(protocol: str, seed: int) -> dict[str, Pipeline]:
    """Simplest first, which is how the chapter's advice breaks ties."""
    inner = Splitter(seed) if protocol == "corrected" else None
    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    by_column = {
        "ordinal": ordinal,
        "one_hot": OneHotEncoder(handle_unknown="ignore"),
        "count": CountFrequencyEncoder(unseen="encode", ignore_format=True),
        "hashing": FunctionTransformer(hashed, feature_names_out=bucket_names),
        "target": CrossFitted(TargetEncoder(smooth=5, target_type="binary"), inner),
        "weight_of_evidence": CrossFitted(WeightOfEvidence(), inner),
        "catboost": CatBoostEncoder(),
    }
    sizes = {"embedding_single": 1, "embedding_max2": 2, "embedding_max50": 50}
    return (
        {"native": prepared(on_categories(ordinal), scale=False)}
        | {name: prepared(on_categories(encoder)) for name, encoder in by_column.items()}
        | {name: prepared(EmbeddingEncoder(size, seed=seed)) for name, size in sizes.items()}
    )


def all_classifiers(n_trees: int, seed: int) -> dict[str, Any]:
    return {
        "logistic": LogisticRegression(max_iter=500),
        "knn": Neighbours(10),
        "random_forest": BinnedForest(n_trees, max_depth=10, seed=seed),
        "lightgbm": LGBMClassifier(n_estimators=n_trees, random_state=seed, n_jobs=1, verbose=-1),
    }
