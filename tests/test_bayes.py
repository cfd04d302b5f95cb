"""The Bayesian regressions: their terms, their summaries and the sampler."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from kickbook.learn.icr.balanced import draw_labels, optimal_prediction
from kickbook.learn.icr.bayes import GROUP, Budget, Diagnostics, Posterior, sample, sample_models
from kickbook.learn.icr.bayes_terms import BentRanks, Products
from kickbook.patients import stand_in_patients
from kickbook.repeated import RepeatedFolds


def normal_table(n_rows, n_columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    return pd.DataFrame(values).add_prefix("m")


@pytest.mark.parametrize(
    ("squares", "blocks"),
    [(False, {"main": 13, "product": 78}), (True, {"main": 55, "product": 78, "square": 13})],
)
def test_the_variants_have_the_studys_terms(squares, blocks):
    table = normal_table(30, 55)
    design = Products(table.columns[:13], squares, 3).fit(table).transform(table)
    assert design.columns.get_level_values(0).value_counts().to_dict() == blocks


def test_new_rows_are_filled_and_scaled_by_the_training_rows():
    terms = Products(["a", "b"], True, 3).fit(pd.DataFrame({"a": [0, 2.0], "b": [0, 4.0]}))
    design = terms.transform(pd.DataFrame({"a": [3, np.nan], "b": [8, 8.0]}))
    assert design.to_numpy().tolist() == [[2, 3, 6, 4, 9], [0, 3, 0, 0, 9]]


def test_ranks_ignore_an_outliers_size_and_put_a_gap_lowest():
    terms = BentRanks().fit(normal_table(200, 1))
    new = pd.DataFrame({"m0": [10, 1e9, -10, np.nan]})
    high, huge, low, gap = terms.transform(new).to_numpy().tolist()
    assert high == huge
    assert gap == low
    assert high[0] > low[0] and high[1] > low[1]


def test_risk_and_guesses_match_a_worked_example():
    patients = pd.DataFrame({"a": [-1, 1.0], "b": [-1, 1.0], GROUP: [0, 1.0]})
    terms = Products(["a", "b"], False, 3).fit(patients[["a", "b"]])
    draws = {"weights": [[np.log(3), 0, 0]], "intercept": [0], "group_effect": [np.log(3)]}
    draws = {name: np.array(value) for name, value in (draws | {"guess": [0.2]}).items()}
    posterior = Posterior(terms, draws, Diagnostics(1, 1000, 0), 1)
    # The odds are 1/3 and 9.
    assert posterior.risk(patients)[0] == pytest.approx([0.1 + 0.8 * 0.25, 0.1 + 0.8 * 0.9])
    assert posterior.guessed(patients, pd.Series([0, 0])) == pytest.approx([0.1 / 0.7, 0.1 / 0.18])


@pytest.mark.parametrize(
    ("checks", "converged"),
    [
        ((1.01, 400, 0.004), True),
        ((1.011, 400, 0), False),
        ((1.0, 399, 0), False),
        ((1.0, 400, 0.005), False),
        ((np.nan, np.nan, 0), False),
    ],
)
def test_any_failed_check_means_no_convergence(checks, converged):
    assert Diagnostics(*checks).converged is converged


@pytest.mark.slow
def test_the_sampler_recovers_known_weights_and_a_known_guess_rate():
    random, table = np.random.default_rng(1), normal_table(4000, 3)
    patients = table.assign(**{GROUP: random.integers(2, size=len(table)).astype(float)})
    logit = -1 + 0.8 * patients[GROUP] + 2 * table.m0 - 1.5 * table.m1 + table.m0 * table.m2
    tossed = random.random(len(table)) < 0.2
    y = pd.Series(random.binomial(1, np.where(tossed, 0.5, expit(logit))))
    posterior = sample(Products(table.columns, False, 10), patients, y, Budget(4, 1600, 1))

    truth = {"weights": [2, -1.5, 0, 0, 1, 0], "intercept": -1, "group_effect": 0.8, "guess": 0.2}
    for name, value in truth.items():
        mean, spread = posterior.draws[name].mean(axis=0), posterior.draws[name].std(axis=0)
        assert np.all(np.abs(mean - value) < 3 * spread), name
        assert np.all(spread < (0.03 if name == "guess" else 0.25)), name
    assert posterior.diagnostics.converged
    assert posterior.guessed(patients, y).mean() == pytest.approx(tossed.mean(), abs=0.05)


@pytest.mark.slow
def test_chains_double_until_they_converge_or_may_not_double_again():
    patients, terms = (
        normal_table(50, 3).assign(**{GROUP: 0.0}),
        Products(["m0", "m1", "m2"], False, 3),
    )
    limited, free = (sample(terms, patients, None, Budget(4, 25, 1, n)) for n in (1, 8))
    assert (limited.chain_length, limited.diagnostics.converged) == (50, False)
    assert free.diagnostics.converged and 100 <= free.chain_length < 25 * 2**8


@pytest.mark.slow
def test_without_a_cap_the_prior_is_student_t_with_a_gamma_scale():
    patients = normal_table(50, 3).assign(**{GROUP: 0.0})
    prior = sample(Products(["m0", "m1", "m2"], False, np.inf), patients, None, Budget(4, 2000, 1))
    for size in (0.1, 1, 10):
        below, _ = integrate.quad(lambda s, w: np.exp(-s) * np.arctan(w / s), 0, 50, args=(size,))
        observed = (np.abs(prior.draws["weights"]) < size).mean()
        assert observed == pytest.approx(below * 2 / np.pi, abs=0.025)


@pytest.mark.slow
def test_shuffled_labels_score_no_better_than_chance_and_true_ones_do():
    patients, y, _ = stand_in_patients()
    shuffled = pd.Series(np.random.default_rng(0).permutation(y))

    def aucs(labels):
        folds, risks = RepeatedFolds(labels, 2, 1, 0), []
        for train, held_out in folds.splits:
            fits = sample_models(patients, labels, Budget(2, 100, 0), 3.0, train)
            drawn = {name: fit.risk(patients.iloc[held_out]) for name, fit in fits.items()}
            risks.append({name: optimal_prediction(draw_labels(p, 0)) for name, p in drawn.items()})
            assert not any(fit.diagnostics.converged for fit in fits.values())  # too few draws
        return folds.scores(roc_auc_score, risks).mean()

    assert aucs(shuffled).tolist() == pytest.approx([0.5] * 3, abs=0.08)
    assert aucs(y).min() > 0.95
