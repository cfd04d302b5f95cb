"""What the models get to see of each kind of column."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from kickbook import Splitter
from kickbook.features import LevelEncoder, Squash, numbers_of, table_preprocessors
from kickbook.learn.features.agreement import Agreement
from kickbook.learn.features.calendar import Calendar
from kickbook.learn.features.crosses import cross
from kickbook.learn.features.extremes import sentinels_of
from kickbook.learn.features.levels import patterns_of

N = 3000


@pytest.fixture
def random():
    return np.random.default_rng(0)


def drawn(log_odds):
    return (np.random.default_rng(1).random(len(log_odds)) < expit(np.asarray(log_odds))) * 1


def auc_lost(rows, types, log_odds):
    """How far a plain linear model on the plain features falls short of the truth, on new rows."""
    y, (plain, _) = drawn(log_odds), table_preprocessors(types, [], Splitter(0))
    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(plain.fit_transform(rows[:2000], y[:2000]), y[:2000])
    scores = model.decision_function(plain.transform(rows[2000:]))
    return roc_auc_score(y[2000:], log_odds[2000:]) - roc_auc_score(y[2000:], scores)


def moments(random, days=700):
    seconds = random.integers(days * 86400, size=N)
    return pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(seconds, "s"))


def test_the_hour_the_weekday_and_a_wait_are_learnt(random):
    rows = pd.DataFrame({"paid": moments(random), "clock": random.integers(86400, size=N) * 1.0})
    rows["sent"] = rows["paid"] + pd.to_timedelta(wait := random.integers(20, size=N), "D")
    types = {"paid": "date", "sent": "date", "clock": "time"}
    for cause in (
        3 * (rows["paid"].dt.hour < 5),
        3 * (rows["paid"].dt.day_of_week == 2),
        3 * ((rows["clock"] + 7200) % 86400 < 14400),
        wait / 5,
    ):
        assert auc_lost(rows, types, cause - 2.5) < 0.03


def test_calendar_parts_by_hand(random):
    calendar = Calendar(["a", "b"], time="b").fit(
        pd.DataFrame(dict.fromkeys("ab", moments(random)))
    )
    row = pd.DataFrame({"a": [pd.Timestamp("2000-02-03 18:00")], "b": [pd.Timestamp("2000-02-01")]})
    made = calendar.transform(row).iloc[0]
    assert made[["a", "a − b (days)", "a (hour)", "a (day of week)"]].tolist() == [
        33.75,
        2.75,
        18,
        3,
    ]
    assert (made["a (month)"], made["a (morning)"], made["b"]) == (2, -1, row["b"][0])


def test_a_short_or_sparse_history_gives_no_part_that_would_name_its_periods():
    months = pd.DataFrame({"month": pd.date_range("2023-01-01", periods=10, freq="MS").repeat(50)})
    assert Calendar(["month"]).fit(months).parts_ == []


def test_words_are_learnt_and_their_score_is_cross_fitted(random):
    words, angry = [f"w{n}" for n in range(3000)], random.random(N) < 0.3
    notes = [" ".join([*random.choice(words, 6), "解約 Cancel" if a else "ok"]) for a in angry]
    rows = pd.DataFrame({"note": notes}).mask(random.random((N, 1)) < 0.02)
    assert auc_lost(rows, {"note": "text"}, 3 * angry - 2.5) < 0.04
    noise, rich = drawn(np.zeros(N)), table_preprocessors({"note": "text"}, [], Splitter(0))[1]
    assert roc_auc_score(noise, numbers_of(rich.fit_transform(rows, noise))["note (words)"]) < 0.55


@pytest.mark.parametrize("odd", [999_999_999, -999_999, 1e39, 1e300])
def test_a_sentinel_or_an_extreme_costs_a_linear_model_nothing(random, odd):
    z = random.normal(size=N)
    rows = pd.DataFrame({"income": (50_000 + 12_000 * z).round()})
    rows.iloc[::100] = odd
    assert auc_lost(rows, {"income": "number"}, 2 * z - 2.5) < 0.015


def test_sentinels_are_told_from_tails_and_from_zeros(random):
    ages = random.integers(18, 90, size=N) * 1.0
    assert sentinels_of(np.r_[ages, [999] * 30, [-999] * 5]).tolist() == [-999, 999]
    for values in (ages, random.lognormal(0, 2, N).round(), np.r_[ages, np.zeros(N)]):
        assert len(sentinels_of(values)) == 0


def test_squashing_keeps_the_order_and_silences_a_constant(random):
    X = np.c_[np.sort(random.standard_cauchy(N)), np.ones(N)].astype(np.float32)
    squash = Squash().fit(X)
    z = squash.transform(np.r_[X, [[1e18, 7], [np.nan, np.nan]]].astype(np.float32))
    assert (np.diff(z[:-1, 0]) > -1e-6).all() and np.abs(z).max() <= 3 and not z[:, 1].any()


def test_agreement_equals_its_sum_over_pairs(random):
    levels, residuals = random.integers(5, size=40), random.normal(size=40)
    pairs = [
        residuals[i] * residuals[j] for i in range(40) for j in range(i) if levels[i] == levels[j]
    ]
    assert Agreement.within(levels, residuals) == pytest.approx(
        (np.mean(pairs), np.linalg.norm(pairs) / len(pairs))
    )


def test_codes_are_offered_as_levels_and_quantities_are_not(random):
    rows = pd.DataFrame(random.integers(60, size=(N, 2)) * 1.0, columns=["shop", "age"])
    log_odds = random.normal(0, 1.2, 60)[rows["shop"].astype(int)] + rows["age"] / 30 - 2
    types = dict.fromkeys(rows, "number")
    features = table_preprocessors(types, [], Splitter(0))[1].fit_transform(rows, drawn(log_odds))
    assert list(features.level_rows) == ["shop"] and auc_lost(rows, types, log_odds) < 0.04


def test_only_a_telling_pair_is_crossed(random):
    codes = random.integers(6, size=(N, 4))
    rows = pd.DataFrame(codes, columns=list("abcd")).astype("str")
    log_odds, types = 2.0 * ((codes[:, 0] + codes[:, 2]) % 2) - 2, dict.fromkeys(rows, "category")
    features = table_preprocessors(types, [], Splitter(0))[1].fit_transform(rows, drawn(log_odds))
    assert list(features.level_rows)[4:] == ["a × c"] and auc_lost(rows, types, log_odds) < 0.03


def test_a_number_with_few_values_is_crossed_and_only_once(random):
    month, year, other = random.integers([12, 3, 5], size=(N, 3)).T
    rows = pd.DataFrame({"month": month.astype(str), "year": year + 1994.5, "other": other * 1.0})
    effects = random.normal(0, 1.5, (12, 3))
    log_odds = (effects - effects.mean(axis=0))[month, year] - 1
    rows["season"] = rows["year"] - 1
    types = dict.fromkeys(rows, "number") | {"month": "category"}
    encoder = table_preprocessors(types, [], Splitter(0))[1].fit(rows, drawn(log_odds))[-1]
    assert [set(pair) for pair in encoder.pairs_.values()] == [{"month", "year"}]
    assert auc_lost(rows, types, log_odds) < 0.03


def test_a_cross_tells_values_apart_but_not_zeros_or_gaps():
    first, second = np.array([[0, -0.0, np.nan, -np.nan, 1, 2], [1, 1, 2, 2, 2, 1]])
    assert pd.factorize(cross(first, second))[0].tolist() == [0, 0, 1, 1, 2, 3]


def test_rare_values_are_judged_by_their_pattern(random):
    is_pair = random.random(N) < 0.3
    names = ["".join(random.choice(list("abcdéf"), 9)) for _ in range(N)]
    rows = pd.DataFrame(
        {"name": [n + " & Co" * int(p) for n, p in zip(names, is_pair, strict=True)]}
    )
    assert auc_lost(rows, {"name": "category"}, 3.0 * is_pair - 2) < 0.03
    patterns = patterns_of(pd.Series(["KL1203", "kl7", "Zoë & Bo", None]))
    assert patterns.fillna("gap").tolist() == ["a9", "a9", "a & a", "gap"]


def test_a_count_is_of_other_rows_and_rare_levels_are_unseen():
    towns = ["big"] * 15 + ["BIG"] * 15 + [None] * 11 + [f"small {n}" for n in range(20)]
    encoder = LevelEncoder(["town"], [], Splitter(0))
    fitted = encoder.fit_transform(pd.DataFrame({"town": towns}), np.arange(61) % 2)[[0, -1]]
    new = encoder.transform(pd.DataFrame({"town": ["Big", "small 3", "new", None]}))
    counts = [numbers_of(features)["town (count)"].tolist() for features in (fitted, new)]
    assert counts == [[29, 0], [30, 1, 0, 11]]
    assert new.common_codes(10)[0].ravel().tolist() == [1, 0, 0, 2]
