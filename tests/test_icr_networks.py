"""The ICR networks and baselines, and what they may learn from."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from icr.baselines import predict_baselines
from icr.network_inputs import one_per_cluster, prepare_inputs
from icr.networks import HalfDropout, MixtureNet, PlainNet
from icr.patients import stand_in_patients
from icr.training import train_network
from repeated import RepeatedFolds

PATIENTS, LABELS, _ = stand_in_patients()
TRAIN, HELD_OUT = RepeatedFolds(LABELS, 2, 1, 0).splits[0]


def trained(patients, labels, epochs, name, restart=0, split=(TRAIN, HELD_OUT)):
    prepared = prepare_inputs(patients, labels, 0, split[0])
    return train_network(labels, epochs, 0, "cpu", name, prepared, split[1], restart)


def test_one_column_of_each_cluster_is_kept():
    a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    X = np.column_stack([a, b, np.exp(a), -b, c])
    assert one_per_cluster(X)["plain_net"].tolist() == [0, 1, 4]


def test_dropout_silences_each_unit_half_the_time_and_by_itself():
    torch.manual_seed(0)
    ones = torch.ones(20_000, 16)
    kept = HalfDropout()(ones).numpy()
    assert np.unique(kept).tolist() == [0, 2]
    assert kept.mean(axis=0) == pytest.approx(1, abs=0.03)
    assert np.corrcoef(kept.T) == pytest.approx(np.eye(16), abs=0.03)
    assert torch.equal(HalfDropout().eval()(ones), ones)


def test_the_plain_penalty_matches_a_worked_example():
    # Squared lengths 5 and 25; the off-diagonal entries are 1 × 2 − 3 × 4.
    z = torch.tensor([[1.0, 2], [3, -4]])
    assert PlainNet(1).penalty(z, torch.tensor([0, 1])).item() == 15 + 10


@pytest.mark.parametrize(("y", "misfit"), [([0, 0, 1], (32 + 64) / 2), ([0, 0, 0], 352 / 3)])
def test_the_mixture_penalty_matches_a_worked_example(y, misfit):
    network = MixtureNet(1)
    with torch.no_grad():  # the means are 0 and 1, and the variances 1 and 2
        network.mixture.bias.zero_()
        network.mixture.weight[:64] = torch.tensor([0, 1])
        network.mixture.weight[64:] = torch.tensor([0, np.log(2)])
    z = torch.tensor([[1.0], [-1], [3]]).expand(3, 64)
    expected = (misfit + np.exp(-1) + 0.5) / 2
    assert network.penalty(z, torch.tensor(y)).item() == pytest.approx(expected)


def test_the_mixture_network_predicts_without_its_class_layer():
    network, X = MixtureNet(4).eval(), torch.linspace(-1, 1, 20).view(5, 4)
    before = network(X)
    del network.mixture
    assert torch.equal(network(X), before)


@pytest.mark.parametrize("name", ["plain_net", "mixture_net"])
def test_held_out_labels_and_other_held_out_rows_change_no_prediction(name):
    labels, patients = LABELS.copy(), PATIENTS.copy()
    labels.iloc[HELD_OUT] = 1 - labels.iloc[HELD_OUT]
    patients.iloc[HELD_OUT[10:], :-1] *= 50
    first = trained(PATIENTS, LABELS, 2, name)
    second = trained(patients, labels, 2, name)
    restarted = trained(PATIENTS, LABELS, 2, name, restart=1)
    assert np.array_equal(first.stopping_loss, second.stopping_loss)
    assert np.array_equal(first.risk[:, :10], second.risk[:, :10])
    assert not np.allclose(first.risk, restarted.risk)


def test_training_stops_when_patience_runs_out(monkeypatch):
    monkeypatch.setattr("icr.training.PATIENCE", 2)
    noise = pd.Series(np.random.default_rng(0).permutation(LABELS))
    history = trained(PATIENTS, noise, 200, "plain_net")
    assert len(history.risk) == history.best_epoch + 3 < 200


def out_of_fold_aucs(labels):
    folds, risks = RepeatedFolds(labels, 2, 1, 0), []
    for split in folds.splits:
        risks.append(predict_baselines(PATIENTS, labels, 0, *split))
        for name in ("plain_net", "mixture_net"):
            history = trained(PATIENTS, labels, 15, name, split=split)
            risks[-1][name] = history.risk[history.best_epoch]
    return folds.scores(roc_auc_score, risks).mean()


def test_shuffled_labels_score_no_better_than_chance_and_true_ones_do():
    shuffled = pd.Series(np.random.default_rng(0).permutation(LABELS))
    assert out_of_fold_aucs(shuffled).tolist() == pytest.approx([0.5] * 4, abs=0.08)
    assert out_of_fold_aucs(LABELS).min() > 0.85
