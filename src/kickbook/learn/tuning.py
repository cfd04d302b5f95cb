"""The one tuning loop: TPE proposes, Hyperband prunes, and every finished trial is stored."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState
from sklearn.base import clone

from kickbook.learn.cache import Shelf, fingerprint
from kickbook.learn.folds import Fold
from kickbook.learn.parallel import Progress, share, workers
from kickbook.learn.stepwise import Stepwise

type Space = dict[str, BaseDistribution]

# Hyperband draws a trial's bracket from this name and the trial's number.
STUDY_NAME = "kickbook"
# Trial n learns from trials up to n − LAG. That many can overlap, and the result is the same
# whichever finishes first, on however many cores.
LAG = 4


class EarlyStopping:
    """Records one fold's validation scores, and ends it once they stall or the trial is pruned."""

    def __init__(self, model: Stepwise, trial: optuna.Trial | None = None) -> None:
        self.model, self.trial = model, trial
        self.scores: list[float] = []
        self.best_epoch, self.pruned = 0, False

    @property
    def best(self) -> float:
        return self.scores[self.best_epoch - 1]

    def __call__(self, score: float) -> bool:
        self.scores.append(score)
        epoch, sign = len(self.scores), 1 if self.model.maximize else -1
        if epoch == 1 or sign * (score - self.best) > self.model.tolerance:
            self.best_epoch = epoch
        if self.trial:
            # The best so far, because the best epoch is the one that would be kept.
            self.trial.report(self.best, epoch)
            self.pruned = self.trial.should_prune()
        return self.pruned or epoch - self.best_epoch >= self.model.patience


def _study(model: Stepwise, trials: list[FrozenTrial], **settings: Any) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    direction: Any = "maximize" if model.maximize else "minimize"
    study = optuna.create_study(study_name=STUDY_NAME, direction=direction, **settings)
    study.add_trials(trials)
    return study


def run_trial(
    model: Stepwise, space: Space, folds: list[Fold], known: list[FrozenTrial], number: int
) -> FrozenTrial:
    """Ask, train and tell. The outcome depends on these arguments alone."""
    in_flight = [optuna.trial.create_trial(state=TrialState.FAIL)] * (number - len(known))
    seed = int(np.random.SeedSequence([model.seed, number]).generate_state(1)[0])
    study = _study(model, known + in_flight, sampler=optuna.samplers.TPESampler(seed=seed))
    trial = study.ask(space)
    # Set after asking: under Hyperband, TPE would learn only from the trial's own bracket.
    study.pruner = optuna.pruners.HyperbandPruner(*model.pruning_range)

    watches: list[EarlyStopping] = []
    for fold in folds:
        watches.append(EarlyStopping(model, None if watches else trial))
        clone(model).set_params(**trial.params).train(fold, watches[-1])
        if watches[-1].pruned:
            break
    trial.set_user_attr("curves", [np.array(watch.scores) for watch in watches])
    trial.set_user_attr("epochs", round(np.median([watch.best_epoch for watch in watches])))
    if watches[0].pruned:
        study.tell(trial, state=TrialState.PRUNED)
    else:
        study.tell(trial, float(np.mean([watch.best for watch in watches])))
    return study.get_trials(deepcopy=False)[-1]


@dataclass(frozen=True)
class Search:
    model: Stepwise
    space: Space
    study: optuna.Study

    @property
    def best(self) -> FrozenTrial:
        return self.study.best_trial

    def best_model(self) -> Stepwise:
        """Unfitted, with the best settings and the median of the folds' best epochs."""
        epochs = self.best.user_attrs["epochs"]
        return clone(self.model).set_params(**self.best.params, epochs=epochs)

    def trials(self) -> pd.DataFrame:
        """A line a trial. A pruned one's value is the best that its first fold had reached."""
        return pd.DataFrame(
            {
                "trial": trial.number,
                "state": trial.state.name.lower(),
                "value": trial.value,
                "best_epoch": trial.user_attrs["epochs"],
                "epochs_run": sum(map(len, trial.user_attrs["curves"])),
                **trial.params,
            }
            for trial in self.study.get_trials(deepcopy=False)
        )


def tune(model: Stepwise, space: Space, folds: list[Fold], n_trials: int, seed: int) -> Search:
    """Search `space`. Trials are stored without `n_trials`, so a larger budget carries on."""
    model = clone(model).set_params(seed=seed)
    shelf, search = Shelf("studies"), fingerprint([model, space, folds])
    keys = [f"{search}-{number}" for number in range(n_trials)]
    done: dict[int, FrozenTrial] = {}

    def known_to(number: int) -> range:
        return range(max(number - LAG + 1, 0))

    def trial_here(number: int) -> FrozenTrial:
        return run_trial(model, space, folds, [done[n] for n in known_to(number)], number)

    waiting = [number for number in range(n_trials) if keys[number] not in shelf]
    for number in sorted(set(range(n_trials)) - set(waiting)):
        done[number] = shelf.get(keys[number], partial(trial_here, number))

    progress = Progress("new trials", len(waiting))
    running: dict[Future[FrozenTrial], int] = {}
    with share(folds if waiting else None) as shared, workers() as pool:
        while waiting or running:
            while waiting and all(n in done for n in known_to(waiting[0])):
                number = waiting.pop(0)
                known = [done[n] for n in known_to(number)]
                running[pool.submit(run_trial, model, space, shared, known, number)] = number
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number = running.pop(future)
                done[number] = shelf.get(keys[number], future.result)
                progress.step()
    return Search(model, space, _study(model, [done[number] for number in range(n_trials)]))
