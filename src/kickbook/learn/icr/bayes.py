"""Sampling a Bayesian regression on patients, and what its draws say."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from kickbook.learn.icr.bayes_terms import BentRanks, Products

GROUP = "group"
N_CHOSEN = 13
MOST_WARMUP, MOST_STORED, ENOUGH_FOR_HORSESHOE = 500, 2000, 900
PARAMETERS = ["intercept", "group_effect", "guess", "scales", "weights"]
R_HAT, BULK_ESS, DIVERGENT = 1.01, 400, 0.005


@dataclass(frozen=True)
class Budget:
    chains: int
    draws: int
    seed: int
    # How often a fit that has not converged may start again with twice the draws.
    doublings: int = 0


@dataclass(frozen=True)
class Diagnostics:
    """R-hat and effective sample size are those of the worst parameter."""

    r_hat: float
    bulk_ess: float
    divergent: float

    @property
    def converged(self) -> bool:
        return self.r_hat <= R_HAT and self.bulk_ess >= BULK_ESS and self.divergent < DIVERGENT


@dataclass(frozen=True)
class Posterior:
    terms: Products | BentRanks
    # The first axis runs through the draws of one chain, then those of the next.
    draws: dict[str, np.ndarray]
    diagnostics: Diagnostics
    chain_length: int

    def design(self, patients: pd.DataFrame) -> pd.DataFrame:
        return self.terms.transform(patients.drop(columns=GROUP))

    def risk(self, patients: pd.DataFrame) -> np.ndarray:
        """The chance of a positive label: draws × patients."""
        logit = self.draws["weights"] @ self.design(patients).to_numpy().T
        logit += self.draws["intercept"][:, None]
        logit += np.outer(self.draws["group_effect"], patients[GROUP])
        guess = self.draws["guess"][:, None]
        return guess / 2 + (1 - guess) * expit(logit)

    def guessed(self, patients: pd.DataFrame, y: pd.Series) -> np.ndarray:
        """The chance that each fitted label came from the coin and not from the measurements."""
        risk = self.risk(patients)
        of_label = np.where(y == 1, risk, 1 - risk)
        return (self.draws["guess"][:, None] / 2 / of_label).mean(axis=0)

    def influence(self, patients: pd.DataFrame) -> pd.Series:
        """How far each measurement's terms move the mean logit, largest first."""
        parts = self.design(patients) * self.draws["weights"].mean(axis=0)
        return parts.T.groupby(level=1).sum().std(axis=1).sort_values(ascending=False)


def sample(
    terms: Products | BentRanks, patients: pd.DataFrame, y: pd.Series | None, budget: Budget
) -> Posterior:
    """Fit `terms` and run NUTS. Without labels, the draws come from the prior."""
    # Slow to import, and only the workers need them.
    import arviz_stats
    import nutpie

    from kickbook.learn.icr.bayes_model import compiled

    measurements = patients.drop(columns=GROUP)
    X = terms.fit(measurements).transform(measurements)
    blocks = pd.get_dummies(X.columns.get_level_values(0))
    model = compiled(terms.prior, *blocks.shape)
    data: dict[str, Any] = {"X": X, "group": patients[GROUP], "y": y}
    if y is None:  # a label of one half is as likely under any weights
        data = {"X": X[:2], "group": patients[GROUP][:2], "y": [0.5, 0.5]}
    if isinstance(terms, Products):
        data |= {"blocks": blocks, "cap": [terms.cap]}
    trace = nutpie.sample(
        model.with_data(**data),
        chains=budget.chains,
        draws=budget.draws,
        tune=min(budget.draws, MOST_WARMUP),
        seed=budget.seed,
        target_accept=0.9 if terms.prior == "horseshoe" else 0.8,
        maxdepth=8,
        cores=1,
        progress_bar=False,
        save_warmup=False,
    )
    posterior = trace.posterior.to_dataset()[PARAMETERS]
    r_hat, bulk_ess = (
        np.concatenate([values.to_numpy().ravel() for values in check(posterior).values()])
        for check in (arviz_stats.rhat, arviz_stats.ess)
    )
    divergent = float(trace.sample_stats["diverging"].mean())
    diagnostics = Diagnostics(float(r_hat.max()), float(bulk_ess.min()), divergent)
    if budget.doublings and not diagnostics.converged:
        longer = replace(budget, draws=2 * budget.draws, doublings=budget.doublings - 1)
        return sample(terms, patients, y, longer)
    step = -(-budget.chains * budget.draws // MOST_STORED)
    draws = {name: np.concatenate(posterior[name].to_numpy()[:, ::step]) for name in PARAMETERS}
    return Posterior(terms, draws, diagnostics, budget.draws)


def sample_models(
    patients: pd.DataFrame, labels: pd.Series, budget: Budget, cap: float, train: np.ndarray
) -> dict[str, Posterior]:
    """The three regressions, from the `train` rows alone. The first picks the others' terms."""
    patients, y = patients.iloc[train], labels.iloc[train]
    # The horseshoe's chains mix quickly. Those with interactions mix slowly, but are cheap.
    shorter = replace(budget, draws=min(budget.draws, ENOUGH_FOR_HORSESHOE))
    longer = replace(budget, draws=budget.draws * 3 // 2)
    horseshoe = sample(BentRanks(), patients, y, shorter)
    chosen = list(horseshoe.influence(patients).index[:N_CHOSEN])
    return {
        "bayes_interactions": sample(Products(chosen, squares=False, cap=cap), patients, y, longer),
        "bayes_squares": sample(Products(chosen, squares=True, cap=cap), patients, y, budget),
        "bayes_horseshoe": horseshoe,
    }
