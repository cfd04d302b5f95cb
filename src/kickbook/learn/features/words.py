"""What free text says about a row's risk."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from kickbook.learn.features.binning import WORD
from kickbook.learn.splits import Split

TOKEN = WORD + "|[!?]"
MOST_CHARACTERS = 2000
MOST_TERMS = 50_000
N_TOPICS = 12
TOPIC_ROWS = 5000


class Words:
    """One score from the words and word pairs of every text column, and the texts' main topics.

    Words are hashed, so the model keeps none of them.
    """

    def fit_transform(
        self, texts: pd.DataFrame, y: np.ndarray, splits: Iterable[Split]
    ) -> dict[str, Any]:
        """A training row's score comes from the other folds."""
        counts = _counts(texts)
        n_rows = np.bincount(counts.indices, minlength=counts.shape[1])
        commonest = np.argsort(-n_rows, kind="stable")[:MOST_TERMS]
        self.terms = np.sort(commonest[: max((n_rows > 1).sum(), 1)])
        counts = counts[:, self.terms]
        self.weigh = TfidfTransformer(sublinear_tf=True).fit(counts)
        terms, scores = self.weigh.transform(counts), np.zeros(len(y))
        self.slopes = _slopes(terms, y)
        for train, held_out in splits:
            scores[held_out] = terms[held_out] @ _slopes(terms[train], y[train])
        sample = terms[:: len(y) // TOPIC_ROWS + 1]
        self.topics = randomized_svd(sample, N_TOPICS, n_iter=2, random_state=0)[2].T.copy()
        return self._features(texts, terms, scores)

    def transform(self, texts: pd.DataFrame) -> dict[str, Any]:
        terms = self.weigh.transform(_counts(texts)[:, self.terms])
        return self._features(texts, terms, terms @ self.slopes)

    def _features(self, texts: pd.DataFrame, terms: Any, scores: np.ndarray) -> dict[str, Any]:
        source = " and ".join(texts.columns[:2]) + " and others" * (texts.shape[1] > 2)
        return {
            f"{source} (words)": scores,
            **{f"{column} (length)": texts[column].str.len().astype(float) for column in texts},
            **{f"{source} (topic {n})": v for n, v in enumerate((terms @ self.topics).T, 1)},
        }


def _counts(texts: pd.DataFrame) -> Any:
    counter = HashingVectorizer(
        token_pattern=TOKEN,
        ngram_range=(1, 2),
        n_features=2**18,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    cut = (texts[column].fillna("").str[:MOST_CHARACTERS] for column in texts)
    return sparse.hstack([counter.transform(column) for column in cut], format="csr")


def _slopes(terms: Any, y: np.ndarray) -> np.ndarray:
    if y.min() == y.max():
        return np.zeros(terms.shape[1])
    return LogisticRegression(C=3, solver="liblinear", tol=1e-2).fit(terms, y).coef_[0]
