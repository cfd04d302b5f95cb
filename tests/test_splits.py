import numpy as np
import pandas as pd
import pytest

from kickbook.learn.splits import Splitter


def table(seed):
    random = np.random.default_rng(seed)
    days = pd.to_timedelta(random.integers(200, size=600), "D")
    rows = pd.DataFrame(
        {"day": pd.Timestamp("2020-01-01") + days, "shop": random.integers(400, size=600)}
    )
    rows.loc[:9, "day"] = pd.NaT
    return rows, (random.random(600) < 0.2).astype(int)


def all_splits(splitter, rows, y):
    return [splitter.holdout(rows, y), *splitter.folds(rows, y, 4)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gap", [0, 14])
def test_no_window_trains_on_its_future(seed, gap):
    rows, y = table(seed)
    splits = all_splits(Splitter(seed, time="day", gap=pd.Timedelta(days=gap)), rows, y)
    assert len(splits) == 5
    for train, held_out in splits:
        assert (rows["day"][held_out].min() - rows["day"][train].max()).days > gap
        assert rows["day"][held_out].notna().all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("time", [None, "day"])
def test_groups_stay_whole(seed, time):
    rows, y = table(seed)
    for train, held_out in all_splits(Splitter(seed, time=time, group="shop"), rows, y):
        assert len(held_out) > 0
        assert not set(rows["shop"][train]) & set(rows["shop"][held_out])


def test_stratified_folds_hold_out_each_row_once_and_follow_the_seed():
    rows, y = table(0)
    held_out = [part for _, part in Splitter(0).folds(rows, y, 4)]
    assert sorted(np.concatenate(held_out)) == list(range(600))
    assert np.ptp([y[part].sum() for part in held_out]) <= 1
    assert set(held_out[0]) != set(Splitter(1).folds(rows, y, 4)[0][1])
