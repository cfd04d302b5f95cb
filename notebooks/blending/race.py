"""The candidates on the folds. Two folds go first, and a candidate that is plainly losing stops."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from kickbook import Split, Training, fit_each, sample_by_class
from kickbook.features import Features
from kickbook.models import Calibrator, log_losses

from blending.member import HeldOut, Member
from blending.ratios import Ratios
from blending.stacking import combine

N_FIRST = 2
# In standard errors of the paired difference from the blend.
PLAINLY = 2


@dataclass(frozen=True)
class Entry:
    """A candidate after the race, with its stages fixed."""

    member: Member
    # For every training row; NaN where it was not scored.
    logits: np.ndarray
    seconds_a_fit: float
    preparing: float
    finished: bool


@dataclass(frozen=True)
class Allowance:
    """What one fold may use."""

    seconds: float = np.inf
    rows: int | None = None


@dataclass(frozen=True)
class Lap:
    """One candidate on one fold: the held-out rows' log odds after each stage."""

    stages: list[np.ndarray]
    seconds: float
    preparing: float

    def at(self, stage: int) -> np.ndarray:
        return self.stages[min(stage, len(self.stages) - 1)]


def logits_of(entries: Mapping[str, Entry]) -> pd.DataFrame:
    """Out of fold, for the candidates that finished, by each row's position."""
    return pd.DataFrame({name: entry.logits for name, entry in entries.items() if entry.finished})


def weighed(entries: Mapping[str, Entry], training: Training) -> tuple[pd.Series, Calibrator]:
    """The weights of the candidates that earn one, and the calibrator for their sum."""
    logits = logits_of(entries).dropna()
    weights, calibrator = combine(logits.to_numpy(), training.labels.to_numpy()[logits.index])
    return pd.Series(weights, logits.columns)[
        (weights > 0) | (weights == weights.max())
    ], calibrator


def prepare(
    training: Training, train: np.ndarray, most_rows: int | None = None
) -> tuple[Any, Features, np.ndarray]:
    """The rich preprocessor fitted to the `train` rows, their features and their labels."""
    train = train[sample_by_class(training.labels.iloc[train], most_rows or len(train))[0]]
    preprocessor = make_pipeline(clone(training.rich_preprocessor), Ratios(training.splitter.seed))
    y = training.labels.to_numpy()[train]
    return preprocessor, preprocessor.fit_transform(training.rows.iloc[train], y), y


def blend_fold(
    training: Training,
    allowance: Allowance,
    members: Mapping[str, Member],
    split: Split,
    is_first: bool,
    needs_one: bool,
) -> dict[str, Lap]:
    """The members in turn, while time lasts. If it `needs_one`, the first always gets a stage."""
    begun, laps = time.monotonic(), dict[str, Lap]()
    preprocessor, X, y = prepare(training, split[0], allowance.rows)
    X_valid, y_valid = training.rows.iloc[split[1]], training.labels.to_numpy()[split[1]]
    deadline = begun + allowance.seconds
    valid = HeldOut(preprocessor.transform(X_valid), y_valid if is_first else None, deadline)
    preparing = time.monotonic() - begun
    for name, member in members.items():
        if valid.is_late() and (laps or not needs_one):
            break
        started, stages, losses = time.monotonic(), [], []
        for scores in clone(member).grow(X, y, valid):
            stages.append(scores.astype(np.float32))
            losses.append(log_losses(scores, y_valid).sum())
            if is_first and len(losses) >= member.fewest_stages and min(losses) < min(losses[-2:]):
                break
        if stages:
            laps[name] = Lap(stages, time.monotonic() - started, preparing)
    return laps


def _entry(member: Member, laps: list[Lap], splits: list[Split], y: np.ndarray, n: int) -> Entry:
    """Each fold is scored at the stage that the other folds found best."""
    stages = range(max(len(lap.stages) for lap in laps))
    held_out = [held for _, held in splits[: len(laps)]]
    losses = np.array(
        [
            [log_losses(lap.at(stage), y[held]).sum() for stage in stages]
            for lap, held in zip(laps, held_out, strict=True)
        ],
        dtype=float,
    )
    logits, total = np.full(len(y), np.nan), losses.sum(axis=0)
    for lap, held, own in zip(laps, held_out, losses, strict=True):
        logits[held] = lap.at((total - own).argmin() if len(laps) > 1 else stages[-1])
    best = member.with_stages(int(total.argmin()) + 1)
    seconds, preparing = np.median([(lap.seconds, lap.preparing) for lap in laps], axis=0)
    return Entry(best, logits, seconds, preparing, finished=len(laps) == n)


def _losing(entries: Mapping[str, Entry], y: np.ndarray) -> set[str]:
    """Those with no weight, and a loss that is plainly above the blend's."""
    logits = np.column_stack([entry.logits for entry in entries.values()])
    known = ~np.isnan(logits).any(axis=1)
    logits, y = logits[known], y[known]
    weights, calibrator = combine(logits, y)
    blended = logit(calibrator.predict(logits @ weights).clip(1e-9, 1 - 1e-9))
    behind = log_losses(logits, y[:, None]) - log_losses(blended, y)[:, None]
    is_behind = behind.mean(axis=0) > PLAINLY * behind.std(axis=0) / np.sqrt(len(y))
    return {name for name, lost in zip(entries, is_behind & (weights == 0), strict=True) if lost}


def race(
    candidates: Mapping[str, Member],
    training: Training,
    splits: list[Split],
    allowance: Allowance,
    rivals: Mapping[str, Entry],
) -> dict[str, Entry]:
    """An entry for each candidate that there was time for. `rivals` have run already."""
    # Forward in time, the latest folds are the most like what is to come.
    splits, y = splits[::-1], training.labels.to_numpy()

    def run(members: Mapping[str, Member], folds: list[Split], is_first: bool) -> list[Any]:
        cases = [(members, split, is_first, not rivals) for split in folds]
        return fit_each(blend_fold, cases, shared=(training, allowance))

    def entries_of(by_fold: list[dict[str, Lap]]) -> dict[str, Entry]:
        return {
            name: _entry(member, [laps[name] for laps in by_fold], splits, y, len(splits))
            for name, member in candidates.items()
            if all(name in laps for laps in by_fold)
        }

    first = run(candidates, splits[:N_FIRST], is_first=True)
    if not (entries := entries_of(first)):
        return {}
    everyone = {**rivals, **entries}
    # The very first goes on regardless, so that there is always a model.
    losing = _losing(everyone, y) - {next(iter(everyone))}
    # The other folds stop where the first ones say, and never look at their own rows to do so.
    going_on = {
        name: entry.member.with_stages(max(entry.member.stages + 1, entry.member.fewest_stages))
        for name, entry in entries.items()
        if name not in losing
    }
    rest = run(going_on, splits[N_FIRST:], is_first=False) if going_on else []
    return entries | entries_of(first + rest)


def scores_on(
    members: Mapping[str, Member], training: Training, splits: list[Split], most_rows: int | None
) -> pd.DataFrame:
    """Out-of-fold log odds, from members whose stages are fixed."""
    cases = [(members, split, False, False) for split in splits]
    by_fold = fit_each(blend_fold, cases, shared=(training, Allowance(rows=most_rows)))
    scores = np.full((len(training.rows), len(members)), np.nan)
    for (_, held_out), laps in zip(splits, by_fold, strict=True):
        scores[held_out] = np.column_stack([lap.stages[-1] for lap in laps.values()])
    return pd.DataFrame(scores, columns=list(members))
