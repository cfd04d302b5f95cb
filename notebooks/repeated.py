"""Repeated cross-validation: its folds, and intervals that allow for their overlap."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from kickbook import BookError, Estimate, Split, Splitter, error_across_folds, in_sentence

# Of the rarer class: one for each of the most folds that may be asked for.
FEWEST = 20


def fresh_splitters(seed: int, count: int) -> list[Splitter]:
    """Splitters that those of a neighbouring seed don't share."""
    return [Splitter(int(own)) for own in np.random.SeedSequence(seed).generate_state(count)]


@dataclass(frozen=True)
class RepeatedFolds:
    labels: pd.Series
    n_folds: int
    n_repeats: int
    seed: int

    @property
    def splits(self) -> list[Split]:
        """The folds of the first repeat, then those of the next."""
        if (rarer := np.bincount(self.labels, minlength=2).min()) < FEWEST:
            raise BookError(f"The rarer class has {rarer} rows, and at least {FEWEST} are needed.")
        return [
            split
            for splitter in fresh_splitters(self.seed, self.n_repeats)
            for split in splitter.folds(self.labels.to_frame(), self.labels, self.n_folds)
        ]

    @property
    def how_often(self) -> str:
        return {1: "once", 2: "twice"}.get(self.n_repeats, f"{self.n_repeats} times")

    def scores(self, metric: Callable, risks: Sequence[Mapping[str, np.ndarray]]) -> pd.DataFrame:
        """Folds × models, from each fold's held-out probabilities by model."""
        return pd.DataFrame(
            {name: float(metric(self.labels.iloc[held_out], risk)) for name, risk in fold.items()}
            for (_, held_out), fold in zip(self.splits, risks, strict=True)
        )

    def estimate(self, scores: ArrayLike, least: float = -np.inf, most: float = np.inf) -> Estimate:
        """The mean of folds' scores or differences, with Nadeau and Bengio's 95% interval."""
        scores = np.asarray(scores)
        error = scores.std(ddof=1) * error_across_folds(len(scores), self.n_folds)
        mean, reach = scores.mean(), stats.t.ppf(0.975, len(scores) - 1) * error
        return Estimate(*(mean + np.array([0, -reach, reach])).clip(least, most).tolist())

    def estimates(self, scores: pd.DataFrame, most: float = np.inf) -> pd.Series:
        """Of each model's score, which lies between 0 and `most`."""
        return pd.Series({name: self.estimate(scores[name], 0, most) for name in scores})

    def summary(self, scores: pd.DataFrame, reference: str, higher: bool) -> pd.DataFrame:
        """Each model's score, best first, and its paired difference from the `reference`.

        A score that is better when `higher` is a share, and so at most 1.
        """
        order = scores.mean().sort_values(ascending=not higher).index.rename("model")
        gaps = {n: self.estimate(scores[n] - scores[reference]) for n in order.drop(reference)}
        columns = {
            "score": self.estimates(scores, 1 if higher else np.inf),
            "difference": gaps,
            "verdict": {name: gap.verdict(higher) for name, gap in gaps.items()},
        }
        return pd.DataFrame(columns, order)

    def compare(self, scores: pd.DataFrame, first: str, second: str, higher: bool) -> str:
        """What follows "the first is" in prose: the verdict, the second's name and the gap."""
        gap = self.estimate(scores[first] - scores[second])
        return f"{gap.phrase(higher)} {in_sentence(second)}, with a difference of {gap}"

    def predictions(self, risks: Sequence[Mapping[str, np.ndarray]]) -> pd.DataFrame:
        """Each row's label and out-of-fold probabilities, from the first repeat."""
        first = zip(self.splits[: self.n_folds], risks, strict=False)
        parts = [pd.DataFrame(fold, self.labels.index[held_out]) for (_, held_out), fold in first]
        return pd.concat([self.labels, pd.concat(parts)], axis=1)
