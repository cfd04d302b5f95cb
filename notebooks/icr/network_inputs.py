"""The networks' inputs, prepared once for each fold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform
from scipy.stats import rankdata
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from kickbook import Splitter

from icr.bayes import GROUP

# The height at which each network cuts the tree of clusters.
CUTS = {"plain_net": 0.8, "mixture_net": 0.9}


@dataclass(frozen=True)
class Prepared:
    """The stopping rows are a part of the training fold, set aside."""

    fitted_on: np.ndarray
    stopping: np.ndarray
    # By network: every patient's inputs, with the group last.
    inputs: dict[str, np.ndarray]


def one_per_cluster(columns: np.ndarray) -> dict[str, np.ndarray]:
    """For each network, the first column of each cluster of similar columns."""
    spearman = np.corrcoef(rankdata(columns, axis=0), rowvar=False)
    tree, kept = ward(squareform(1 - np.abs(spearman), checks=False)), {}
    for name, cut in CUTS.items():
        _, firsts = np.unique(fcluster(tree, cut, "distance"), return_index=True)
        kept[name] = np.sort(firsts)
    return kept


def prepare_inputs(
    patients: pd.DataFrame, labels: pd.Series, seed: int, train: np.ndarray
) -> Prepared:
    parts = Splitter(seed).holdout(patients.iloc[train], labels.iloc[train])
    fitted_on, stopping = (train[part] for part in parts)
    measurements = patients.drop(columns=GROUP).to_numpy()
    expand = make_pipeline(
        SimpleImputer(strategy="median"),
        PolynomialFeatures(2, include_bias=False),
        VarianceThreshold(),
    )
    columns = expand.fit(measurements[fitted_on]).transform(measurements)
    scaled = StandardScaler().fit(columns[fitted_on]).transform(columns)
    inputs = {
        name: np.column_stack([scaled[:, kept], patients[GROUP]])
        for name, kept in one_per_cluster(columns[fitted_on]).items()
    }
    return Prepared(fitted_on, stopping, inputs)
