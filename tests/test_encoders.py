import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from category_encoders import HashingEncoder, WOEEncoder
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import estimator_checks

from kickbook.learn.splits import Splitter

from encoders.by_level import WeightOfEvidence, hashed
from encoders.choices import all_encoders
from encoders.embeddings import EmbeddingEncoder
from encoders.network import EmbeddingNetwork
from encoders.wrappers import CrossFitted, GapFiller

NAMES = list(all_encoders("corrected", 0))
OURS = [GapFiller(), CrossFitted(TargetEncoder(), Splitter(0)), EmbeddingEncoder(2)]


def encoder(name, protocol="corrected"):
    return all_encoders(protocol, 0)[name]


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix, dtype=float)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "size": np.where(random.random(120) < 0.1, np.nan, random.normal(size=120)),
            "colour": random.choice(["red", "green", "blue", None], 120),
            "town": random.choice(list("abcdefg"), 120),
            "single": "only",
            "empty": pd.Series([None] * 120, dtype="str"),
            "flat": 1.0,
        }
    ).set_axis(random.permutation(500)[:120])
    return rows, (rows["colour"].isna() | (random.random(120) < 0.2)).to_numpy(int)


@pytest.mark.parametrize("name", NAMES)
def test_clone_pickle_and_feature_names(name, table):
    rows, labels = table
    before = rows.copy()
    fitted = encoder(name).fit(rows, labels)
    expected = dense(fitted.transform(rows))
    assert np.array_equal(dense(pickle.loads(pickle.dumps(fitted)).transform(rows)), expected)
    with pytest.raises(NotFittedError):
        clone(fitted)[:-1].transform(rows)
    assert np.array_equal(dense(clone(fitted).fit(rows, labels).transform(rows)), expected)
    names = list(fitted.get_feature_names_out())
    assert len(set(names)) == len(names) == expected.shape[1]
    assert expected[:, names.index("flat")].tolist() == [1] * len(rows)
    assert list(fitted.feature_names_in_) == list(rows)
    pd.testing.assert_frame_equal(rows, before)


@pytest.mark.parametrize("name", NAMES)
def test_unseen_missing_and_single_levels(name, table):
    rows, labels = table
    fitted = encoder(name)
    assert np.isfinite(dense(fitted.fit_transform(rows, labels))).all()
    new = rows.head(3).assign(town=["z", None, "a"], single=["other", None, "only"], empty="x")
    new["size"] = np.nan
    together = dense(fitted.transform(new))
    assert np.isfinite(together).all()
    assert np.array_equal(dense(fitted.transform(new.iloc[[1]])), together[[1]])
    # Missing is a level of its own, and so is not treated as an unseen one.
    gap, unseen = dense(fitted.transform(rows.iloc[[0, 0]].assign(colour=[None, "pink"])))
    assert not np.array_equal(gap, unseen)


@pytest.mark.parametrize("ours", OURS, ids=lambda ours: type(ours).__name__)
def test_our_transformers_follow_the_conventions(ours, table):
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimator_cloneable,
    ):
        check(type(ours).__name__, ours)
    rows, labels = table[0][["colour", "town"]], table[1]
    with pytest.raises(NotFittedError):
        ours.get_feature_names_out()
    fitted = clone(ours).set_output(transform="pandas")
    output = fitted.fit_transform(rows, labels)
    assert list(output) == list(fitted.get_feature_names_out(list(rows)))
    assert output.index.equals(rows.index)
    with pytest.raises(ValueError, match="input_features"):
        fitted.get_feature_names_out(["town", "colour"])
    with pytest.raises(ValueError, match="feature names should match"):
        fitted.transform(rows[["town", "colour"]])


# Ten rows, four positive: b has 1 of 6, a has 2 of 3, and the gap has 1 of 1.
TEN = pd.DataFrame({"x": [*"bbbbbbaaa", None]}), np.array([1, 0, 0, 0, 0, 0, 1, 1, 0, 1])
NEW = pd.DataFrame({"x": ["a", "b", None, "unseen"]})
BY_HAND = {
    "target": [(2 + 2) / (3 + 5), (1 + 2) / (6 + 5), (1 + 2) / (1 + 5), 0.4],
    "ordinal": [1, 2, 0, -1],
    "count": [3, 6, 1, 0],
    "catboost": [2.4 / 4, 1.4 / 7, 0.4, 0.4],
    "weight_of_evidence": [np.log((3 / 6) / (2 / 8)), np.log((2 / 6) / (6 / 8)), 0, 0],
}


@pytest.mark.parametrize("name", BY_HAND)
def test_hand_worked_values(name):
    unscaled = encoder(name, "published")[:-1]
    assert unscaled.fit(*TEN).transform(NEW)[:, 0] == pytest.approx(BY_HAND[name])


def test_the_published_target_encoder_sees_its_own_labels():
    encoded = encoder("target", "published")[:-1].fit_transform(*TEN)
    assert encoded[:, 0] == pytest.approx([3 / 11] * 6 + [1 / 2] * 4)


def test_cross_fitting_matches_brute_force(table):
    rows, labels = table[0][["town"]], table[1]
    encoded = encoder("target")[:-1].fit_transform(rows, labels)[:, 0]
    town = rows["town"].to_numpy()
    for train, held_out in Splitter(0).folds(rows, labels, 5):
        for row in held_out:
            same = labels[train][town[train] == town[row]]
            by_hand = (same.sum() + 5 * labels[train].mean()) / (len(same) + 5)
            assert encoded[row] == pytest.approx(by_hand)


@pytest.mark.parametrize("name", ["target", "weight_of_evidence"])
def test_only_the_published_protocol_leaks(name):
    random = np.random.default_rng(1)
    noise = pd.DataFrame({"code": random.integers(700, size=2000).astype(str)})
    toss = random.integers(2, size=2000)
    assert roc_auc_score(toss, encoder(name, "published").fit_transform(noise, toss)) > 0.75
    assert abs(roc_auc_score(toss, encoder(name).fit_transform(noise, toss)) - 0.5) < 0.06


def test_one_hot_stays_sparse_and_is_zero_for_the_unseen(table):
    assert sparse.issparse(encoder("one_hot").fit_transform(*table))
    assert dense(encoder("one_hot").fit(*TEN).transform(NEW)).sum(axis=1).tolist() == [1, 1, 1, 0]


def test_hashing_and_weight_of_evidence_equal_the_librarys(table):
    rows, labels = table[0][["colour", "town"]].fillna("gap"), table[1]
    rows.iloc[0, 1] = "lonely"
    new = rows.replace("a", "unseen")
    named = new.apply(lambda column: f"{column.name}=" + column)
    assert np.array_equal(hashed(new), HashingEncoder(n_components=32).fit_transform(named))
    ours, theirs = (kind().fit(rows, labels) for kind in (WeightOfEvidence, WOEEncoder))
    assert ours.transform(new) == pytest.approx(theirs.transform(new).to_numpy())


def test_hashing_tells_columns_apart():
    rows = pd.DataFrame({"a": ["yes", "no"], "b": ["no", "yes"]})
    first, second = encoder("hashing").fit_transform(rows, [0, 1])
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(("limit", "sizes"), [(1, [1, 1, 1]), (2, [1, 2, 2]), (50, [1, 4, 50])])
def test_embedding_sizes(limit, sizes):
    rows = pd.DataFrame({f"has{n}": (np.arange(150) % n).astype(str) for n in (1, 7, 150)})
    fitted = EmbeddingEncoder(limit, epochs=1).fit(rows, np.arange(150) % 2)
    assert [table.shape for table in fitted.vectors_] == list(zip([2, 8, 151], sizes, strict=True))


def test_one_look_up_equals_one_for_each_table():
    network = EmbeddingNetwork([(3, 1), (9, 4), (5, 2)], 0)
    codes = torch.tensor([[0, 8, 4], [2, 3, 0], [1, 0, 1]])
    apart = [table[code] for table, code in zip(network.tables(network.flat), codes.T, strict=True)]
    assert torch.equal(network.look_up(codes), torch.cat(apart, dim=1))


def test_an_embedding_recovers_the_true_effects():
    random = np.random.default_rng(2)
    effects, level = random.normal(0, 1.5, 12), random.integers(12, size=5000)
    labels = random.logistic(size=5000) < effects[level]
    fitted = EmbeddingEncoder(1).fit(pd.DataFrame({"x": level.astype(str)}), labels)
    learnt = fitted.transform(pd.DataFrame({"x": np.arange(12).astype(str)}))[:, 0]
    assert abs(np.corrcoef(learnt, effects)[0, 1]) > 0.9
