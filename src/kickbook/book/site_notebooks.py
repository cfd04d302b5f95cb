"""Executed notebooks for the site, to read and to download.

One is built anew from its cells' text, and from the tables and figures whose files the site holds
already. Nothing else of a run is copied, so no printed row, warning or path can come along.
"""

import base64
import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from kickbook.book import site_sources
from kickbook.book.plan import Plan
from kickbook.book.replay import cells_in, results_of
from kickbook.data import project
from kickbook.show.text import escape

type Cell = dict[str, Any]

FOLDER, HOME = "results/notebooks", "../../../"
LINK = re.compile(rf'<a href="[./]*{FOLDER}/(\w+)/([^"/#]+)\.(?:html|ipynb)')
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
FORMAT = {"metadata": {"kernelspec": KERNEL}, "nbformat": 4, "nbformat_minor": 5}
PREFACE = """As run for the book, with the tables and figures that the book shows.
[Download it](<{name}.ipynb>){{download=''}}, and run it from the book's `notebooks` folder."""


def address(plan: Plan) -> str:
    """Without its ending. The key keeps apart the runs of pages with different parameters."""
    return f"{FOLDER}/{plan.key}/{plan.name}"


def anchor(kind: str, name: str) -> str:
    return re.sub(r"\W", "-", f"{kind}-{name}")


def _cells(name: str, run: Path) -> list[Cell]:
    """The run's cells among today's notes, since an edit to a note reruns nothing."""

    def code_in(cells: list[Cell]) -> list[str]:
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]

    executed = cells_in(run / "notebook.ipynb")
    with suppress(OSError, ValueError, KeyError):
        today = cells_in(project.root() / "notebooks" / f"{name}.ipynb")
        if code_in(today) == code_in(executed):
            ran = (cell for cell in executed if cell["cell_type"] == "code")
            return [next(ran) if cell["cell_type"] == "code" else cell for cell in today]
    return executed


def _on_site(file: Path, site: Path) -> Path | None:
    copies = (folder / file.name for folder in sorted(site.glob("results/*")))
    return next((c for c in copies if c.is_file() and c.read_bytes() == file.read_bytes()), None)


def _outputs(cell: Cell, run: Path, site: Path) -> list[tuple[dict[str, Any], str]]:
    """Each as Jupyter stores it, and as Markdown for the page."""
    outputs = []
    for (kind, name), table in results_of(cell).items():
        copy = _on_site(run / f"{name}.{'csv' if kind == 'table' else 'png'}", site)
        if copy and kind == "figure":
            data = {"image/png": base64.b64encode(copy.read_bytes()).decode()}
            shown = f"![{escape(name)}](<{HOME}{copy.relative_to(site).as_posix()}>){{.figure-img}}"
        else:
            shown = table if copy else f"*The book doesn't show this {kind}.*"
            # Jupyter's Markdown has no spans.
            data = {"text/markdown": re.sub(r"\[(.*?)\]\{\.interval\}", r"\1", shown)}
        size = {"image/png": {"width": 720}} if "image/png" in data else {}
        outputs.append(({"output_type": "display_data", "data": data, "metadata": size}, shown))
    return outputs


@site_sources.once
def _html(markdown: str) -> str:
    """By Quarto's own pandoc, which starts sooner without Quarto."""
    quarto = shutil.which("quarto", path=os.environ.get("QUARTO_BIN_PATH")) or "quarto"
    pandoc = [own] if (own := os.environ.get("QUARTO_PANDOC")) else [quarto, "pandoc"]
    reader = "markdown-implicit_figures-citations-yaml_metadata_block"
    options = ["--from", reader, "--mathml", "--columns=9999", "--shift-heading-level-by=1"]
    return subprocess.check_output([*pandoc, *options], input=markdown, encoding="utf-8")


def _write(name: str, run: Path, site: Path, folder: Path) -> str:
    cells, blocks, count = [], [PREFACE.format(name=name)], 0
    for number, cell in enumerate(_cells(name, run)):
        text, tags = "".join(cell["source"]), cell["metadata"].get("tags", [])
        new = {"cell_type": cell["cell_type"], "id": f"cell-{number}", "source": text}
        new["metadata"] = {"tags": tags}
        if cell["cell_type"] == "code":
            outputs, count = _outputs(cell, run, site), count + 1
            new |= {"execution_count": count, "outputs": [stored for stored, _ in outputs]}
            names = [*results_of(cell), *(("code", tag) for tag in tags)]
            marks = "".join(f'<span id="{anchor(*each)}"></span>' for each in names)
            code = f"<pre>{marks}{site_sources.highlighted(text, HOME)}</pre>"
            blocks += [f"````{{=html}}\n{code}\n````", *(shown for _, shown in outputs)]
        else:
            blocks.append(text)
        cells.append(new)
    notebook = {"cells": cells, **FORMAT}
    body = _html("\n\n".join(blocks))
    page = site_sources.PAGE.format(title=f"{escape(name)}.ipynb", home=HOME, body=body)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.ipynb").write_text(json.dumps(notebook, indent=1), "utf-8")
    (folder / f"{name}.html").write_text(page, "utf-8")
    return page


def write_linked(site: Path, pages: list[str]) -> list[str]:
    """Write the notebooks that these pages link, and delete the others. Returns the new pages."""
    linked = dict(link for page in pages for link in LINK.findall(page))
    for folder in (site / FOLDER).glob("*"):
        if folder.name not in linked:
            shutil.rmtree(folder)
    runs = {key: project.cache() / "runs" / f"{name}-{key}" for key, name in linked.items()}
    return [
        _write(linked[key], run, site, site / FOLDER / key)
        for key, run in runs.items()
        if run.exists()
    ]
