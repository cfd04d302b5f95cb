"""The tables and figures that every tuning notebook shows."""

from typing import Any

import numpy as np
import optuna
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kickbook import Run, Training, bootstrap_of, listed, metrics, plots
from kickbook.models import Search

EDGE = 0.03
# How a trial can end, and its mark.
ENDINGS = {"checkpoint": "x", "first fold": "+", "all folds": "o"}


def _range(span: Any, best: Any) -> dict[str, Any]:
    if isinstance(span, optuna.distributions.CategoricalDistribution):
        low, high = span.choices[0], span.choices[-1]
        return {"low": low, "high": high, "scale": "choice", "best": best, "on_edge": None}
    scale = np.log if span.log else float
    low, high = scale(span.low), scale(span.high)
    position = (scale(best) - low) / (high - low) if high > low else 0.5
    edge = "lower" if position <= EDGE else "upper" if position >= 1 - EDGE else None
    kind = "log" if span.log else "linear"
    return {"low": span.low, "high": span.high, "scale": kind, "best": best, "on_edge": edge}


def space_table(search: Search) -> pd.DataFrame:
    """Each range, the best trial's value in it, and the edge on which that lies, if any."""
    best = search.best.params
    return pd.DataFrame({"setting": n} | _range(span, best[n]) for n, span in search.space.items())


def trial_table(search: Search) -> pd.DataFrame:
    """A line a trial. Only those that ran every fold have a mean."""
    trials, notes = search.trials(), pd.DataFrame(t.user_attrs for t in search.study.trials)
    is_complete = trials["state"] == "complete"
    ended = np.select([notes["stopped_early"], ~is_complete, is_complete], list(ENDINGS), "")
    scores = {
        "trial": trials.pop("trial"),
        "state": trials.pop("state"),
        "ended_after": ended,
        "first_fold": notes["first_fold"],
        "mean_of_folds": trials.pop("value").where(is_complete),
    }
    return pd.DataFrame(scores).join(trials)


def history(search: Search, colour: str) -> Figure:
    trials = trial_table(search)
    figure, ax = plots.canvas(height=3.4)
    for ending, marker in ENDINGS.items():
        shown = trials[trials["ended_after"] == ending]
        label = f"Pruned at {'a' if ending == 'checkpoint' else 'the end of the'} {ending}"
        look = {"color": colour, "label": "Ran all folds"} if marker == "o" else {"label": label}
        size = 40 if len(trials) <= 100 else 14
        look = {"color": plots.GREY, "marker": marker} | look
        ax.scatter(shown["trial"], shown["first_fold"], size, **look)
    winner = search.best.number, search.best.user_attrs["first_fold"]
    ax.scatter(*winner, 200, facecolors="none", edgecolors=plots.BLACK, label="Best mean")
    ax.set(xlabel="Trial", ylabel=f"{search.model.metric.capitalize()}, first fold")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    plots.legend_above(figure, ax, columns=2)
    return figure


def report_search(run: Run, search: Search, model: str) -> None:
    """The search's space, history and best trial."""
    trials, space = trial_table(search), space_table(search)
    run.save("search", search)
    run.table("space", space, default=".3g")
    run.row_table("trials", trials)
    run.figure("history", history(search, plots.style(model)["color"]))
    edges = space.dropna(subset="on_edge")
    on_edges = listed([f"{line.setting} ({line.on_edge} end)" for line in edges.itertuples()])
    first = f"The first trial scored {trials.loc[0, 'mean_of_folds']:.4f}"
    run.facts(
        metric=search.model.metric,
        n_trials=len(trials),
        trials=f"{len(trials):,} trial{'s' * (len(trials) > 1)}",
        progress=f"{first}, and the best, number {search.best.number}, {search.best.value:.4f}."
        if search.best.number
        else f"{first}, and no other did better.",
        edges=f"The best trial lies at the edge of the range for {on_edges}. Unless that edge is "
        "a natural or a deliberate limit, a wider range might do better."
        if on_edges
        else "No best value lies at the edge of its range.",
    )


def report_out_of_fold(
    run: Run, training: Training, held_out: pd.DataFrame, logistic: pd.DataFrame | None = None
) -> None:
    """The cross-fitted probabilities' scores, and how they compare with logistic regression's."""
    known = held_out["probability"].notna()
    y, risk = training.labels[known], held_out.loc[known, "probability"]
    bootstrap = bootstrap_of(run, training.rows[known])
    scores = metrics.score_all(bootstrap, y, risk)
    run.table("out_of_fold", pd.DataFrame([scores]))
    run.facts(
        scores={name: f"{score}" for name, score in scores.items()},
        base_rate=f"{bootstrap.mean(y).value:.3g}",
    )
    if logistic is not None:
        rival = metrics.log_loss(bootstrap, y, logistic.loc[known, "probability"])
        gap = scores["log_loss"] - rival
        answers = {"better": "Here, yes.", "tied": "Not clearly.", "worse": "Not here."}
        run.facts(
            answer=answers[gap.verdict(higher_is_better=False)],
            against_logistic=gap.phrase(higher_is_better=False),
            loss_gap=f"{gap:+.4f}",
        )
