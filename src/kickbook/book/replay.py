"""An executed notebook's tables and figures, for a page to show."""

import base64
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from kickbook.show.text import escape, for_prose

# Tells a handout's kernel which finished run it shows, and what to warn of.
HANDOUT_VARIABLE = "KICKBOOK_HANDOUT"


def escape_inline_strings(namespace: dict[str, Any]) -> None:
    """Quarto's own escaping lets `@name` through, and it prints the code for an empty result."""
    markdown = namespace["get_ipython"]().display_formatter.formatters["text/markdown"]
    markdown.for_type(str, lambda text: escape(text) or "[]{}")


class Output(NamedTuple):
    # Of the cell that made it.
    code: str
    table: str = ""


def cells_in(notebook: Path) -> list[dict[str, Any]]:
    """Without the one that papermill adds, whose values may be paths."""
    cells = json.loads(notebook.read_bytes())["cells"]
    return [cell for cell in cells if "injected-parameters" not in cell["metadata"].get("tags", [])]


def results_of(cell: dict[str, Any]) -> dict[tuple[str, str], str]:
    """By kind and name, what `Run.table` and `Run.figure` displayed, with a table's Markdown."""
    return {
        (kind, output["metadata"][kind]): "".join(output["data"].get("text/markdown", ""))
        for output in cell.get("outputs", [])
        for kind in {"table", "figure"} & set(output.get("metadata", {}))
    }


def outputs_in(folder: Path) -> dict[tuple[str, str], Output]:
    """By kind and name, each table, figure and tagged cell."""
    outputs: dict[tuple[str, str], Output] = {}
    for cell in cells_in(folder / "notebook.ipynb"):
        code = "".join(cell["source"])
        outputs |= {("code", tag): Output(code) for tag in cell["metadata"].get("tags", [])}
        outputs |= {key: Output(code, table) for key, table in results_of(cell).items()}
    return outputs


def show(*blocks: str) -> None:
    from IPython.display import Markdown, display  # which Quarto's two hooks can do without

    display(Markdown("\n\n".join(blocks) + "\n"))


class Handout:
    """The `Page` of a document that stands alone, with no code and no link to another file."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        escape_inline_strings(namespace)
        folder, self.cautions = json.loads(os.environ[HANDOUT_VARIABLE])
        self._folder = Path(folder)
        self._outputs = outputs_in(self._folder)
        self.facts = for_prose(json.loads((self._folder / "facts.json").read_bytes()))

    def has(self, name: str) -> bool:
        return ("table", name) in self._outputs or ("figure", name) in self._outputs

    def figure(self, name: str, caption: str, alt: str) -> None:
        image = base64.b64encode((self._folder / f"{name}.png").read_bytes()).decode()
        show(f'![{escape(caption)}](data:image/png;base64,{image}){{fig-alt="{escape(alt)}"}}')

    def table(self, name: str, caption: str) -> None:
        show(self._outputs["table", name].table, f": {escape(caption)}")

    def points(self, sentences: list[str]) -> None:
        show("\n".join(f"- {escape(sentence)}" for sentence in sentences))
