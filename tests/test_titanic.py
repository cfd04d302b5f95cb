"""The passengers' features, the nested searches and the side-by-side networks."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from torch import nn

from kickbook import Splitter

from repeated import RepeatedFolds
from titanic.baselines import GRIDS, baseline, features, search_baseline, with_derived
from titanic.network import HIDDEN, SideBySide
from titanic.passengers import read_passengers, simulate_passengers
from titanic.training import train_networks

RAW, LABELS = simulate_passengers()
PASSENGERS = with_derived(RAW)


def test_the_real_file_has_its_known_counts(real_file):
    passengers, y = read_passengers(real_file("titanic/train.csv"))
    assert (len(y), y.sum(), passengers["Age"].isna().sum()) == (891, 342, 177)
    assert passengers.dtypes.to_dict() == RAW.dtypes.to_dict()


def test_derived_columns():
    names = ["Doe, Mrs. Jane (J. Roe)", "Nobody"]
    rows = {"Name": names, "Cabin": ["C23 C25", None], "SibSp": [1.0, 0], "Parch": [2.0, 0]}
    derived = with_derived(pd.DataFrame(rows))[["Title", "Deck", "Cabins", "Family"]]
    assert derived.to_numpy().tolist() == [["Mrs", "C", 2, 4], ["None", "None", 0, 1]]


def test_a_gap_in_a_count_of_relatives_is_accepted():
    gapped = with_derived(RAW.assign(SibSp=RAW["SibSp"].mask(RAW.index < 3)))
    assert np.isfinite(features().fit_transform(gapped)).all()


def test_inputs_are_standardised_and_new_levels_are_accepted():
    inputs = features()
    X = inputs.fit_transform(PASSENGERS)
    assert X.mean(axis=0) == pytest.approx(0) and X.std(axis=0) == pytest.approx(1)
    assert np.isfinite(inputs.transform(PASSENGERS.assign(Deck="T", Age=np.nan))).all()


def test_the_search_equals_scikit_learns():
    train, held_out = RepeatedFolds(LABELS, 2, 1, 0).splits[0]
    rows, y = PASSENGERS.iloc[train], LABELS.iloc[train]
    theirs = GridSearchCV(
        make_pipeline(features(), baseline("logistic", 0)),
        {"logisticregression__C": GRIDS["logistic"]["C"]},
        cv=Splitter(0).folds(rows, y, 3),
    ).fit(rows, y)
    risk, inner_best = search_baseline(PASSENGERS, LABELS, 0, "logistic", train, held_out)
    assert inner_best == pytest.approx(theirs.best_score_)
    assert risk == pytest.approx(theirs.predict_proba(PASSENGERS.iloc[held_out])[:, 1])


def test_a_network_among_others_learns_as_it_would_alone():
    torch.manual_seed(0)
    together, X, y = SideBySide(3, 4), torch.randn(20, 3, 4), torch.rand(20, 3).round()
    present = torch.ones(20, 3)
    present[15:, 1] = 0
    alone = nn.Sequential(nn.Linear(4, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1), nn.Flatten(0))
    for own, stacked in zip(alone.parameters(), together.parameters(), strict=True):
        own.data = stacked.data[1].reshape(own.shape).clone()
    before = alone(X[:, 1]).detach()
    adams = (
        together.configure_optimizers(),
        torch.optim.Adam(alone.parameters(), 5e-5, weight_decay=0.002),
    )
    for _ in range(100):
        together.loss(X, y, present).backward()
        nn.BCEWithLogitsLoss()(alone(X[:15, 1]), y[:15, 1]).backward()
        for adam in adams:
            adam.step()
            adam.zero_grad()
    assert torch.allclose(together(X)[:, 1], alone(X[:, 1]), atol=1e-5)
    assert not torch.allclose(before, alone(X[:, 1]), atol=1e-2)


def out_of_fold_aucs(labels):
    folds = RepeatedFolds(labels, 2, 1, 0)
    networks = train_networks(PASSENGERS, labels, 80, 0, "cpu", folds.splits)
    risks = [
        {name: search_baseline(PASSENGERS, labels, 0, name, *split)[0] for name in GRIDS}
        | {"neural_net": network}
        for split, network in zip(folds.splits, networks, strict=True)
    ]
    return folds.scores(roc_auc_score, risks).mean()


def test_shuffled_labels_score_no_better_than_chance_and_true_ones_do():
    shuffled = pd.Series(np.random.default_rng(0).permutation(LABELS))
    assert out_of_fold_aucs(shuffled).tolist() == pytest.approx([0.5] * 5, abs=0.07)
    assert out_of_fold_aucs(LABELS).min() > 0.7
