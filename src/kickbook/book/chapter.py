"""A chapter's view of its runs: it replays their tables and figures, and reads their facts."""

import shutil
from typing import Any

from kickbook.book import site_notebooks, site_sources
from kickbook.book.ahead import wait_for
from kickbook.book.export import export
from kickbook.book.history import History
from kickbook.book.page_parameters import PageParameters
from kickbook.book.plan import Plan, Planner
from kickbook.book.replay import Output, escape_inline_strings, outputs_in, show
from kickbook.book.settings import Settings, given_in
from kickbook.book.source import module_of, source_of
from kickbook.book.stamps import stamp
from kickbook.compute.terminal import say
from kickbook.data import datasets, project
from kickbook.errors import explaining_a_full_disk
from kickbook.show.text import escape, for_prose, listed


class Page:
    """Start one after the parameters cell: `page = Page("xgboost", ["tune_xgboost"], globals())`.

    Runs the notebooks unless their runs exist, and shows the stand-in banner if one is due.
    """

    def __init__(self, name: str, notebooks: list[str], namespace: dict[str, Any]) -> None:
        self.name = name
        escape_inline_strings(namespace)
        self.settings = Settings.load(given_in(namespace))
        planner = Planner(self.settings)
        self.study, self.nouns = planner.study, for_prose(planner.study.nouns.model_dump())
        self.plans = {notebook: planner.plan(notebook) for notebook in notebooks}
        self.lineage = {n: p for plan in self.plans.values() for n, p in plan.lineage().items()}
        self._parameters = PageParameters(self.settings, list(self.lineage.values()))
        for line in self._parameters.advice():
            say(line)
        wait_for(list(self.plans.values()), planner)
        facts = [plan.facts() for plan in self.lineage.values()]
        notices = {
            f"These results come from {what}, not from the real data. "
            + datasets.describe_dataset(dataset).how_to_get
            for what, dataset in (known["stand_in"] for known in facts if "stand_in" in known)
        }
        with explaining_a_full_disk():
            self._collect()
            if testing := self.lineage.get("testing"):
                export(testing, testing.facts()["export"], self.settings, stand_in=bool(notices))
                History(testing, self.settings).record()
        show(f"```{{=html}}\n{stamp(self.settings, self.lineage.values())}\n```")
        for notice in {known["sample"] for known in facts if "sample" in known}:
            show(f'::: {{.callout-note title="A sample"}}\n{escape(notice)}\n:::')
        for notice in notices:
            say(f"\n  Stand-in data. {notice}")
            show(f'::: {{.callout-warning title="Stand-in data"}}\n{escape(notice)}\n:::')

    def facts(self, notebook: str | None = None) -> Any:
        """What a notebook (by default the first) recorded with `run.facts`."""
        return for_prose(self.plans[notebook or next(iter(self.plans))].facts())

    def has(self, name: str) -> bool:
        """Whether the runs made this table or figure; some depend on the data at hand."""
        return ("table", name) in self._outputs or ("figure", name) in self._outputs

    def figure(self, name: str, caption: str, alt: str) -> None:
        """Show a figure that a run made, under its folded code."""
        attributes = f'#fig-{self.name}-{name.replace("_", "-")} fig-alt="{escape(alt)}"'
        image = f"![{escape(caption)}](/results/{self.name}/{name}.png){{{attributes}}}"
        show(self._folded("figure", name), image)

    def table(self, name: str, caption: str) -> None:
        """Show a table that a run made, with a link to its CSV."""
        label = f": {escape(caption)} {{#tbl-{self.name}-{name.replace('_', '-')}}}"
        link = f"[[{escape(name)}.csv](/results/{self.name}/{name}.csv)]{{.table-file}}"
        show(self._folded("table", name), self._outputs["table", name].table, label, link)

    def history(self, caption: str) -> None:
        """Show this run of `testing` beside the book's earlier ones."""
        if (runs := History(self.lineage["testing"], self.settings).compared()) is None:
            show("There is no earlier run to compare with yet.")
            return
        from kickbook.show.tables import to_markdown

        label = f": {escape(caption)} {{#tbl-{self.name}-history}}"
        link = f"[[history.py](/{site_sources.address(History.__module__)})]{{.table-file}}"
        show(to_markdown(runs, {"default": ".4f"}), label, link)

    def code(self, tag: str) -> None:
        """Show, unfolded, the notebook cell with this tag."""
        show(self._cell("code", tag))

    def source(self, address: str, start: str = "", until: str = "") -> None:
        """Show a function, class or constant, such as `tuned.linear:Logistic.fit`, from its file.

        For a piece of it, give text from its first line, and from the first line to leave out.
        """
        try:
            source = source_of(address, start, until)
        except LookupError as error:  # a reader's edit, or a later release, must cost no results
            say(notice := f"The page can't show {address}: {error}.")
            show(f"::: {{.missing-source}}\n{escape(notice)}\n:::")
            return
        whole = site_sources.address(module_of(source.file))
        link = f"[{escape(source.file.name)}](/{whole}#L{source.first_line})"
        show(_headed(f"`{address.partition(':')[2]}`, in {link}", source.code))

    def widget(self, path: str, data_id: str, data: str) -> None:
        """An HTML file of the project's, after a script element that holds JSON for it."""
        inert = data.replace("<", "\\u003c")
        script = f'<script type="application/json" id="{data_id}">{inert}</script>'
        show(f"```{{=html}}\n{script}\n{(project.root() / path).read_text()}```")

    def rerun(self) -> None:
        """The page's last section: its notebooks, its parameters, and how to make it again."""
        # Otherwise Quarto takes a notebook for a page's source, and misses it until post-render.
        download = "{download='' data-noresolveinput=''}"
        links = [
            f"[`{plan.name}.ipynb`](/{at}.html) ([download](/{at}.ipynb){download})"
            for plan in self.plans.values()
            for at in [site_notebooks.address(plan)]
        ]
        show(
            "## Rerun this page {.unnumbered}",
            f"The analysis is in {listed(links)}. From there, imports link to their source. "
            "Change a parameter for one run with `-P name:value`, or for good in `params.yml`.",
            f"```sh\n{self._parameters.command(self.name)}\n```",
            self._parameters.table(),
        )

    def _collect(self) -> None:
        """Copy the runs' files to results/, and index their outputs. The first notebook wins."""
        results = project.root() / "results" / self.name
        shutil.rmtree(results, ignore_errors=True)
        results.mkdir(parents=True)
        self._outputs: dict[tuple[str, str], Output] = {}
        self._makers: dict[tuple[str, str], Plan] = {}
        for plan in reversed(self.plans.values()):
            for path in [*plan.folder.glob("*.csv"), *plan.folder.glob("*.png")]:
                shutil.copy(path, results)
            self._outputs |= (outputs := outputs_in(plan.folder))
            self._makers |= dict.fromkeys(outputs, plan)

    def _cell(self, kind: str, name: str) -> str:
        """The cell's code, under a link to its place in the notebook."""
        plan = self._makers[kind, name]
        place = f"/{site_notebooks.address(plan)}.html#{site_notebooks.anchor(kind, name)}"
        return _headed(f"In [{escape(plan.name)}.ipynb]({place})", self._outputs[kind, name].code)

    def _folded(self, kind: str, name: str) -> str:
        return f"<details><summary>Code</summary>\n\n{self._cell(kind, name)}\n\n</details>"


def _headed(heading: str, code: str) -> str:
    return f"::: {{.source}}\n{heading}\n\n````python\n{code}\n````\n:::"
