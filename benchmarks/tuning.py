"""Whether tuning pays, on the used cars and on the tables of `make arena`.

Run it in the book's folder. The parts are:
  models  each of the four models, tuned and untuned
  race    XGBoost against the clock: our search, FLAML's, and no search
  plain   the cars' four searches, beside the plain way to run them
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import xgboost
from measure import measured
from problems import MODELS, Problem, cars, final_of, problems, search_of
from scipy.stats import gmean
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline

from kickbook.book.params import BUILT_IN
from kickbook.compute import cache
from kickbook.models import finish
from kickbook.show.text import pipe_table

PARTS = ["models", "race", "plain"]
RESULTS = Path("results/bench")
# The libraries' own defaults. The network has none, so it is the search's first trial.
UNTUNED = {
    "logistic": LogisticRegression(max_iter=1000),
    "svm": make_pipeline(RBFSampler(gamma="scale"), SGDClassifier(class_weight="balanced")),
    "xgboost": xgboost.XGBClassifier(),
}


def tuned_and_untuned(problem: Problem, n_trials: int, seed: int) -> pd.DataFrame:
    """Both are finished as in the book: fitted to all the training rows, and calibrated."""
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        cache.keep_in(Path(folder))
        for name in MODELS:
            search = search_of(name, problem.training, n_trials, seed)
            first = final_of(search_of(name, problem.training, 1, seed))
            models = {"tuned": final_of(search), "untuned": UNTUNED.get(name, first)}
            losses = {k: problem.loss_of(finish(m, problem.training)[0]) for k, m in models.items()}
            lines.append({"table": problem.name, "model": name} | losses)
    cache.keep_in(None)
    return pd.DataFrame(lines)


def timed_search(way: str, name: str, n_trials: int, seed: int, folder: Path) -> None:
    """From the raw training rows to the best trial, so ours pays to start its workers."""
    training = cars(seed).training
    cache.keep_in(folder)
    if way == "plain":
        import plain

        started = time.perf_counter()
        study = plain.tune(name, training, n_trials, seed)
        found = study.best_params | study.best_trial.user_attrs | plain.FIXED.get(name, {})
    else:
        started = time.perf_counter()
        search_of(name, training, n_trials, seed)
        found = {}
    (folder / "result").write_text(json.dumps([time.perf_counter() - started, found]))


def beside_plain(ways: list[str], n_trials: int, seed: int) -> pd.DataFrame:
    """Each search has its own process. As in a render, ours share only the preprocessed folds.

    The loss is that of the settings found, once the book's own model has been finished with them.
    """
    problem, models, lines = cars(seed), {}, {name: {} for name in MODELS}
    with tempfile.TemporaryDirectory() as folder:
        cache.keep_in(Path(folder))
        for way in ways:
            for name, line in lines.items():
                command = [sys.executable, __file__, f"--trials={n_trials}", f"--seed={seed}"]
                cost = measured([*command, "--one", way, name, folder], stdout=subprocess.DEVNULL)
                line[f"{way}, s"], found = json.loads(Path(folder, "result").read_text())
                line[f"{way}, peak GB"] = cost.peak_mb / 1000
                print(name, way, f"{line[f'{way}, s']:.1f} s", file=sys.stderr)
                if way == "plain":
                    models[name, way] = MODELS[name](**found, seed=seed)
                else:
                    models[name, way] = final_of(search_of(name, problem.training, n_trials, seed))
        for (name, way), model in models.items():
            lines[name][f"{way} loss"] = problem.loss_of(finish(model, problem.training)[0])
    table = pd.DataFrame(lines).T.rename_axis("model")
    table.loc["all four"] = table.filter(like=", s").sum()
    if "plain" in ways:
        table["times as fast"] = table["plain, s"] / table["ours, s"]
    return table


def show(title: str, table: pd.DataFrame) -> None:
    def cell(column: str, value: float) -> str:
        digits = 1 if column.endswith((", s", "GB", "as fast")) else 4
        return "" if pd.isna(value) else f"{value:.{digits}f}"

    rows = [[name, *map(cell, table.columns, line)] for name, line in table.iterrows()]
    header = [table.index.name, *table.columns]
    print(f"\n{title}\n\n{pipe_table(header, rows, [False] + [True] * table.shape[1])}", flush=True)


def summarised(table: pd.DataFrame, ratios: list[str]) -> pd.DataFrame:
    summary = {"geometric mean": table[ratios].apply(gmean), "worst": table[ratios].max()}
    return pd.concat([table, pd.DataFrame(summary).T]).rename_axis("table")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tables", type=Path, metavar="FOLDER", help="without it, only the cars")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="tables, or cars")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--trials", type=int, default=BUILT_IN["n_trials"].default)
    parser.add_argument("--seconds", type=float, default=60, help="FLAML's; our search gets half")
    parser.add_argument("--seed", type=int, default=BUILT_IN["seed"].default)
    parser.add_argument(
        "--only-ours", action="store_true", help="time our searches, not plain ones"
    )
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    trials, seed, parts = options.trials, options.seed, set(options.parts)
    if options.one:
        way, name, folder = options.one
        return timed_search(way, name, trials, seed, Path(folder))
    if options.only_ours:
        parts = {"plain"}
    RESULTS.mkdir(parents=True, exist_ok=True)
    if "plain" in parts and ("cars" in options.only or not options.only):
        ways = ["ours"] if options.only_ours else ["ours", "plain"]
        show(f"The cars' searches, of {trials} trials each", beside_plain(ways, trials, seed))
    if not parts - {"plain"}:
        return
    if not (chosen := list(problems(options.tables, options.only, seed))):
        sys.exit("No table was found. Name their folder with --tables.")
    if "models" in parts:
        losses = pd.concat(tuned_and_untuned(problem, trials, seed) for problem in chosen)
        losses.to_csv(RESULTS / "models.csv", index=False)
        losses = losses.set_index(["table", "model"])
        ratios = (losses["tuned"] / losses["untuned"]).unstack(sort=False)
        show(f"Held-out log loss, tuned ({trials} trials) / untuned", summarised(ratios, [*MODELS]))
    if "race" in parts:
        from race import plot, race, standings

        points = pd.concat(race(problem, seed, options.seconds) for problem in chosen)
        points.to_csv(RESULTS / "race.csv", index=False)
        plot(points, RESULTS / "race.png")
        table = summarised(standings(points), ["ours / FLAML", "ours / untuned"])
        show("XGBoost's held-out log loss", table)
    print(f"\nThe details are in {RESULTS}/.")


if __name__ == "__main__":
    main()
