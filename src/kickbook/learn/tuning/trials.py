"""One trial of a search: TPE proposes its settings, and Hyperband or its rivals may end it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from kickbook.learn.folds import Fold
from kickbook.learn.models.stepwise import Stepwise

type Space = dict[str, BaseDistribution]
type Start = dict[str, Any]
# Takes the best score so far and the checkpoint, and says whether the trial ends there.
type Checkpoint = Callable[[float, int], bool]

# Hyperband draws a trial's bracket from this name and the trial's number.
STUDY_NAME = "kickbook"
# TPE takes over from chance once this many trials are known.
N_BLIND_TRIALS = 5
# A fold that holds out fewer of the rarer class gives noisy scores.
FEW_RARE_ROWS = 100


class EarlyStopping:
    """Records one fold's validation scores, and ends it once they stall or the trial is pruned."""

    def __init__(
        self, model: Stepwise, is_pruned: Checkpoint | None = None, noisy: bool = False
    ) -> None:
        self.model, self.is_pruned = model, is_pruned
        self.patience = model.patience * (2 if noisy and not model.runs_until_settled else 1)
        self.checkpoint = model.pruning_range[0]
        self.scores: list[float] = []
        self.best_epoch, self.pruned = 0, False

    @property
    def best(self) -> float:
        return self.scores[self.best_epoch - 1]

    def __call__(self, score: float) -> bool:
        self.scores.append(score)
        epoch, pace = len(self.scores), self.model.pace
        gain = self.model.gain(score, self.best) if epoch > 1 else np.inf
        if (abs(gain) if self.model.runs_until_settled else gain) > self.model.tolerance:
            self.best_epoch = epoch
        if self.is_pruned and epoch * pace >= self.checkpoint:
            # The best so far, because the best epoch is the one that would be kept.
            self.pruned = self.is_pruned(self.best, self.checkpoint)
            self.checkpoint *= 3
        return self.pruned or (epoch - self.best_epoch) * pace >= self.patience


def study_of(model: Stepwise, trials: list[FrozenTrial], **settings: Any) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    direction: Any = "maximize" if model.maximize else "minimize"
    study = optuna.create_study(study_name=STUDY_NAME, direction=direction, **settings)
    study.add_trials(trials)
    return study


def outline(trial: FrozenTrial) -> FrozenTrial:
    """What later trials need of this one. Its curves would cost more to copy than to compute."""
    return optuna.trial.create_trial(
        state=trial.state,
        value=trial.value,
        params=trial.params,
        distributions=trial.distributions,
        system_attrs=trial.system_attrs,
        # At one step for all, so that TPE orders the pruned by their scores and not their lengths.
        intermediate_values={0: trial.user_attrs["first_fold"]},
    )


def rare_rows(fold: Fold) -> int:
    return int(np.bincount(fold.y_valid, minlength=2).min())


def is_contender(model: Stepwise, score: float, known: list[FrozenTrial], fold: Fold) -> bool:
    """Whether a score is among the best on the first fold. The noisier that is, the more are."""
    places = 2 + len(known) // np.clip(rare_rows(fold) // 20, 3, 25)
    ahead = sum(model.gain(rival.intermediate_values[0], score) >= 0 for rival in known)
    return ahead < places


def within(space: Space, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that `space` searches, each moved into its range. Any other is left out."""
    allowed = {}
    for name, span in space.items():
        value = settings.get(name, np.nan)
        if isinstance(span, FloatDistribution | IntDistribution):
            if isinstance(value, int | float) and not np.isnan(value):
                value = min(max(value, span.low), span.high)
                allowed[name] = value - (value - span.low) % span.step if span.step else value
        elif value in getattr(span, "choices", ()):
            allowed[name] = value
    return allowed


def propose(
    model: Stepwise, space: Space, known: list[FrozenTrial], number: int, start: Start | None
) -> optuna.Trial:
    """A trial in a study of its own, which holds only the trials that it may learn from."""
    in_flight = [optuna.trial.create_trial(state=TrialState.FAIL)] * (number - len(known))
    seed = int(np.random.SeedSequence([model.seed, number]).generate_state(1)[0])
    sampler = optuna.samplers.TPESampler(n_startup_trials=N_BLIND_TRIALS, seed=seed)
    study = study_of(model, known + in_flight, sampler=sampler)
    if start is not None:
        study.enqueue_trial(within(space, model.settings() | start))
    trial = study.ask(space)
    # Set after asking: under Hyperband, TPE would learn only from the trial's own bracket.
    study.pruner = optuna.pruners.HyperbandPruner(*model.pruning_range)
    return trial


def run_trial(
    model: Stepwise,
    space: Space,
    folds: list[Fold],
    known: list[FrozenTrial],
    number: int,
    start: Start | None = None,
) -> FrozenTrial:
    """Ask, train and tell. The outcome depends on these arguments alone. `known` are outlines."""
    trial = propose(model, space, known, number, start)

    def is_pruned(score: float, checkpoint: int) -> bool:
        trial.report(score, checkpoint)
        return trial.should_prune() and start is None

    def train(fold: Fold, is_pruned: Checkpoint | None = None) -> EarlyStopping:
        candidate = model.with_settings(trial.params)
        watch = EarlyStopping(candidate, is_pruned, noisy=rare_rows(fold) < FEW_RARE_ROWS)
        candidate.train(fold, watch)
        return watch

    first = train(folds[0], is_pruned)
    goes_on = not first.pruned and is_contender(model, first.best, known, folds[0])
    watches = [first, *(train(fold) for fold in folds[1:] if goes_on)]
    trial.set_user_attr("first_fold", first.best)
    trial.set_user_attr("stopped_early", first.pruned)
    trial.set_user_attr("curves", [np.array(watch.scores) for watch in watches])
    trial.set_user_attr("epochs", round(np.median([watch.best_epoch for watch in watches])))
    if goes_on:
        trial.study.tell(trial, float(np.mean([watch.best for watch in watches])))
    else:
        trial.study.tell(trial, state=TrialState.PRUNED)
    return trial.study.get_trials(deepcopy=False)[-1]
