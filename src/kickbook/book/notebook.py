"""A notebook's view of its run: parameters and earlier results in, tables and figures out."""

import json
import os
import pickle
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from kickbook.book import runner
from kickbook.book.machines import check_machines
from kickbook.book.notebook_file import NotebookFile, section_of
from kickbook.book.plan import Plan, Planner
from kickbook.book.settings import Settings, given_in
from kickbook.compute import cache, own_code, parallel
from kickbook.data import datasets, project
from kickbook.show import names, plots, tables
from kickbook.show.names import Label
from kickbook.show.text import to_plain


class Run:
    """Start one at the top of a notebook: `run = Run("name", globals())`."""

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        if unfinished := os.environ.get(runner.RUN_VARIABLE):
            self.folder = Path(unfinished)
            self.plan: Plan = pickle.loads((self.folder / "plan.pkl").read_bytes())
        else:  # bare papermill or Jupyter
            datasets.forget_outages()
            # On a second run in one kernel, other variables may share a parameter's name.
            given = given_in(namespace, NotebookFile.read(name).parameters)
            self.plan = Planner(Settings.load(given)).plan(name)
            check_machines([self.plan])
            for needed in self.plan.upstream.values():
                runner.ensure(needed)
            self.folder = project.root() / "results" / "by-hand" / section_of(name)
            self.folder.mkdir(parents=True, exist_ok=True)
        # Only what the notebook declares is in its key, so only that can be read.
        self.params = SimpleNamespace(**self.plan.params)
        self.study, self.files = self.plan.study, self.plan.files
        self.upstream = list(self.plan.upstream)
        self._facts: dict[str, Any] = {}
        for plan in self.plan.lineage().values():
            own_code.install(plan.modules)
            facts = plan.facts()
            names.LABELS |= {key: Label(*label) for key, label in facts.get("labels", {}).items()}
            self.study = self.study.with_columns(facts.get("derived", {}))
        cache.keep_in(project.cache())
        parallel.send_to(self.plan.scheduler)
        plots.use_theme()

    def load(self, notebook: str, name: str) -> Any:
        """What an upstream notebook saved."""
        return self.plan.upstream[notebook].load(name)

    def save(self, name: str, value: Any = None, /, **fields: Any) -> None:
        """One value for later notebooks, or several under their names: `rows=…, labels=…`."""
        with (self.folder / f"{name}.pkl").open("wb") as file:
            own_code.pack(namedtuple("Saved", fields)(**fields) if fields else value, file)

    def label(self, **labels: Label) -> None:
        """What these models or columns are called, here and in every later notebook."""
        names.LABELS |= labels
        self.facts(labels=self._facts.get("labels", {}) | labels)

    def facts(self, **facts: Any) -> None:
        """Numbers and phrases for the chapter's prose; dicts and lists may nest."""
        self._facts |= facts
        (self.folder / "facts.json").write_text(json.dumps(self._facts, default=to_plain))

    def stand_in(self, what: str, dataset: str) -> None:
        """Record that `what` replaces a dataset, so that every later page says so."""
        self.facts(stand_in=[what, dataset])

    def table(
        self, name: str, frame: pd.DataFrame, show: list[str] | None = None, **formats: str
    ) -> None:
        """Show a table, or the columns in `show`, and write all of it as CSV.

        `formats` gives columns' format specifications, or "money".
        """
        tables.write_csv(frame, self.folder / f"{name}.csv")
        shown = tables.to_markdown(
            frame[show] if show else frame, formats, self.study.nouns.currency
        )
        display(Markdown(shown), metadata={"table": name})

    def row_table(self, name: str, frame: pd.DataFrame) -> None:
        """Write a table with a line per data row. No page shows or links it."""
        tables.write_csv(frame, self.folder / f"{name}.csv")

    def figure(self, name: str, figure: Figure) -> None:
        """Show a figure and write it as PNG."""
        path = self.folder / f"{name}.png"
        plots.save(figure, path)
        plt.close(figure)
        display(Image(path, width=720), metadata={"figure": name})
