"""The one tuning loop. Trials overlap without changing the result, and each one is stored."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

import optuna
import pandas as pd
from optuna.trial import FrozenTrial
from sklearn.base import clone

from kickbook.compute.cache import Shelf, fingerprint
from kickbook.compute.parallel import workers
from kickbook.compute.terminal import Progress
from kickbook.learn.folds import Fold
from kickbook.learn.models.adapter import adapted
from kickbook.learn.models.stepwise import Stepwise
from kickbook.learn.tuning.trials import Space, Start, outline, run_trial, study_of


@dataclass(frozen=True)
class Search:
    """A finished search: its `best` trial, `best_model()` and `trials()`."""

    model: Stepwise
    space: Space
    study: optuna.Study

    @property
    def best(self) -> FrozenTrial:
        return self.study.best_trial

    def best_model(self) -> Stepwise:
        """Unfitted, with the best settings and the median of the folds' best epochs."""
        epochs = self.best.user_attrs["epochs"]
        return self.model.with_settings(self.best.params).set_params(epochs=epochs)

    def trials(self) -> pd.DataFrame:
        """A line a trial. A pruned one's value is the best that its first fold had reached."""
        return pd.DataFrame(
            {
                "trial": trial.number,
                "state": trial.state.name.lower(),
                "value": trial.value
                if trial.state.name == "COMPLETE"
                else trial.user_attrs["first_fold"],
                "best_epoch": trial.user_attrs["epochs"],
                "epochs_run": sum(map(len, trial.user_attrs["curves"])),
                **trial.params,
            }
            for trial in self.study.get_trials(deepcopy=False)
        )


def known_to(number: int) -> range:
    """The trials that this one learns from: all before it, but for the latest fifth and one more.

    Those may still be running, so the result is the same whichever finishes first, on however
    many workers. The longer a search has run, the more of its trials can overlap.
    """
    return range(max(number - 1 - number // 5, 0))


def tune(
    model: Any,
    space: Space,
    folds: list[Fold],
    n_trials: int,
    seed: int,
    starts: Sequence[Start] = ({},),
) -> Search:
    """Search `space` for any scikit-learn classifier, beginning with its own settings or `starts`.

    Each start says how it differs from the model's own settings.
    Trials are stored without `n_trials`, so a larger budget carries on.
    """
    model = clone(adapted(model)).set_params(seed=seed)
    shelf, search = Shelf("studies"), fingerprint([model, space, folds, starts])
    keys = [f"{search}-{number}" for number in range(n_trials)]
    done = {number: shelf[key] for number, key in enumerate(keys) if key in shelf}
    if waiting := [number for number in range(n_trials) if number not in done]:
        progress = Progress("new trials", len(waiting))
        outlines = {number: outline(trial) for number, trial in done.items()}
        running: dict[Future[FrozenTrial], int] = {}
        with workers(model, space, folds) as submit:
            while waiting or running:
                while waiting and all(n in done for n in known_to(waiting[0])):
                    number = waiting.pop(0)
                    known = [outlines[n] for n in known_to(number)]
                    start = starts[number] if number < len(starts) else None
                    running[submit(run_trial, known, number, start)] = number
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    number = running.pop(future)
                    shelf[keys[number]] = done[number] = future.result()
                    outlines[number] = outline(done[number])
                    progress.step()
    return Search(model, space, study_of(model, [done[number] for number in range(n_trials)]))
