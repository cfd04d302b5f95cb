"""A chapter's view of its runs: it replays their tables and figures, and reads their facts."""

import json
import shlex
import shutil
from collections import defaultdict
from typing import Any

from IPython.display import Markdown, display

from kickbook import project, runner
from kickbook.export import export
from kickbook.notebook_file import section_of
from kickbook.params import Params, option
from kickbook.plan import Plan, Planner
from kickbook.settings import Settings, given_in, inline_yaml
from kickbook.text import escape, for_prose, pipe_table


def _facts(plan: Plan) -> dict[str, Any]:
    path = plan.folder / "facts.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _escape_inline_strings(shell: Any) -> None:
    """Quarto's own escaping lets `@name` through, and it prints the code for an empty result."""
    markdown = shell.display_formatter.formatters["text/markdown"]
    markdown.for_type(str, lambda text: escape(text) or "[]{}")


class Page:
    """Start one after the parameters cell: `page = Page("xgboost", ["tune_xgboost"], globals())`.

    Runs the notebooks unless their runs exist, and shows the stand-in banner if one is due.
    """

    def __init__(self, name: str, notebooks: list[str], namespace: dict[str, Any]) -> None:
        self.name = name
        _escape_inline_strings(namespace["get_ipython"]())
        self.settings = Settings.load(given_in(namespace))
        planner = Planner(self.settings)
        self.study, self.nouns = planner.study, for_prose(planner.study.nouns.model_dump())
        self.plans = {notebook: planner.plan(notebook) for notebook in notebooks}
        self.lineage = {n: p for plan in self.plans.values() for n, p in plan.lineage().items()}
        self._say_how_to_keep()
        for plan in self.plans.values():
            runner.ensure(plan)
        self._collect()
        notices = {_facts(plan).get("stand_in") for plan in self.lineage.values()} - {None}
        if testing := self.lineage.get("testing"):
            export(testing, _facts(testing)["export"], self.settings, stand_in=bool(notices))
        for notice in notices:
            runner.say(f"\n  Stand-in data. {notice}")
            self._show(f'::: {{.callout-warning title="Stand-in data"}}\n{escape(notice)}\n:::')

    def facts(self, notebook: str | None = None) -> Any:
        """What a notebook (by default the first) recorded with `run.facts`."""
        return for_prose(_facts(self.plans[notebook or next(iter(self.plans))]))

    def has(self, name: str) -> bool:
        """Whether the runs made this table or figure; some depend on the data at hand."""
        return ("table", name) in self._outputs or ("figure", name) in self._outputs

    def figure(self, name: str, caption: str, alt: str) -> None:
        code, _ = self._outputs["figure", name]
        attributes = f'#fig-{self.name}-{name.replace("_", "-")} fig-alt="{escape(alt)}"'
        image = f"![{escape(caption)}](/results/{self.name}/{name}.png){{{attributes}}}"
        self._show(self._folded(code), image)

    def table(self, name: str, caption: str) -> None:
        code, output = self._outputs["table", name]
        table = "".join(output["data"]["text/markdown"])
        label = f": {escape(caption)} {{#tbl-{self.name}-{name.replace('_', '-')}}}"
        link = f"[[{escape(name)}.csv](/results/{self.name}/{name}.csv)]{{.table-file}}"
        self._show(self._folded(code), table, label, link)

    def code(self, tag: str) -> None:
        """Show, unfolded, the notebook cell with this tag."""
        code, _ = self._outputs["code", tag]
        self._shown.add(code)
        self._show(f"```python\n{code}\n```")

    def widget(self, path: str, data_id: str, data: str) -> None:
        """An HTML file of the project's, after a script element that holds JSON for it."""
        inert = data.replace("<", "\\u003c")
        script = f'<script type="application/json" id="{data_id}">{inert}</script>'
        self._show(f"```{{=html}}\n{script}\n{(project.root() / path).read_text()}```")

    def rerun(self) -> None:
        """The page's last section: its parameters, and the command that makes it again."""
        rows = []
        for name, by_section in self._values().items():
            field = Params.model_fields[name]
            values = {s: "not set" if v is None else inline_yaml(v) for s, v in by_section.items()}
            if len(set(values.values())) == 1:
                shown = escape(next(iter(values.values())))
            else:
                shown = escape(", ".join(f"{value} ({s})" for s, value in values.items()))
            if any(value != field.default for value in by_section.values()):
                shown = f"**{shown}** (changed)"
            rows.append([f"`{name}`", shown, escape(field.description)])
        words = ["quarto", "render"]
        words.append("index.qmd" if self.name == "index" else f"chapters/{self.name}.qmd")
        if self.settings.profile:
            words += ["--profile", self.settings.profile]
        for name, value in self.settings.one_off.items():
            words += ["-P", f"{name}:{inline_yaml(value)}"]
        links = [f"[`{p.name}.ipynb`](/notebooks/{p.name}.ipynb)" for p in self.plans.values()]
        self._show(
            "## Rerun this page {.unnumbered}",
            f"The analysis is in {', '.join(links)}. Change a parameter for one run with "
            "`-P name:value`, or for good in `params.yml`.",
            f"```sh\n{shlex.join(words)}\n```",
            pipe_table(["Parameter", "Value", "Meaning"], rows, [False] * 3),
        )

    def _values(self) -> dict[str, dict[str, Any]]:
        """For each parameter that this page depends on, its value in each chapter."""
        values: dict[str, dict[str, Any]] = defaultdict(dict)
        for plan in reversed(self.lineage.values()):
            for name, value in plan.params.items():
                values[name][section_of(plan.name)] = value
        return values

    def _say_how_to_keep(self) -> None:
        used, book, sections = self._values(), [], defaultdict(list)
        for name, value in self.settings.one_off.items():
            line = f"{name}: {inline_yaml(value)}"
            if name not in used:
                runner.say(f"\n  This chapter does not depend on '{name}'.")
            elif option(name, "book_wide") or len(used[name]) > 1:
                book.append(line)
            else:
                sections[next(iter(used[name]))].append(line)
        lines = book + [f"{section}: {{{', '.join(kept)}}}" for section, kept in sections.items()]
        if lines:
            runner.say("\n  -P lasts for this run. To keep it, put this in params.yml:")
            runner.say("\n".join(f"    {line}" for line in lines))

    def _collect(self) -> None:
        """Copy the runs' files to results/, and index their outputs. The first notebook wins."""
        results = project.root() / "results" / self.name
        shutil.rmtree(results, ignore_errors=True)
        results.mkdir(parents=True)
        self._outputs: dict[tuple[str, str], tuple[str, Any]] = {}
        self._shown: set[str] = set()
        for plan in reversed(self.plans.values()):
            for path in [*plan.folder.glob("*.csv"), *plan.folder.glob("*.png")]:
                shutil.copy(path, results)
            for cell in json.loads((plan.folder / "notebook.ipynb").read_bytes())["cells"]:
                code = "".join(cell["source"])
                for tag in cell["metadata"].get("tags", []):
                    self._outputs["code", tag] = code, None
                for output in cell.get("outputs", []):
                    for kind in {"table", "figure"} & set(output.get("metadata", {})):
                        self._outputs[kind, output["metadata"][kind]] = code, output

    def _folded(self, code: str) -> str:
        if code in self._shown:
            return ""
        self._shown.add(code)
        return f"<details><summary>Code</summary>\n\n```python\n{code}\n```\n\n</details>"

    @staticmethod
    def _show(*blocks: str) -> None:
        display(Markdown("\n\n".join(blocks) + "\n"))
