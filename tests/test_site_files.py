"""What a site holds besides its pages: notebooks, source files and the search index."""

import html
import json
import re
import shutil

import nbformat
import pytest
from conftest import write_notebook

from kickbook import Run
from kickbook.book import runner, site_notebooks, site_search, site_sources
from kickbook.book.plan import Planner
from kickbook.book.settings import Settings

CODE = """import pandas as pd
from kickbook import Run, plots
from keys import PASSWORD
run = Run("peek", globals())
rows = pd.DataFrame({"name": [PASSWORD]})
print(rows, run.folder)
display(rows)
run.table("unshown", rows)
run.table("shown", pd.DataFrame({"rate": [0.125]}))
run.figure("line", plots.canvas()[0])
rows"""


def test_a_notebook_keeps_only_what_the_site_shows(book):
    (book / "notebooks/keys.py").write_text('PASSWORD = "SECRET"')
    write_notebook(book, "peek", CODE)
    runner.ensure(plan := Planner(Settings.load({"seed": 987654})).plan("peek"))
    assert "SECRET" in (plan.folder / "notebook.ipynb").read_text()
    edited = nbformat.read(book / "notebooks/peek.ipynb", 4)
    edited.cells.insert(0, nbformat.v4.new_markdown_cell("A later note on $x^2$."))
    edited.cells[-1].outputs = [nbformat.v4.new_output("stream", text="SECRET")]
    nbformat.write(edited, book / "notebooks/peek.ipynb")
    (results := book / "site/results/peek").mkdir(parents=True)
    for name in ("shown.csv", "line.png"):
        shutil.copy(plan.folder / name, results)
    (results / "unshown.csv").write_text("another run's table")

    site, address = book / "site", site_notebooks.address(plan)
    pages = site_notebooks.write_linked(site, [f'<a href="../{address}.html">'])
    site_sources.write_linked(site, pages)
    for path in site.rglob("*.*"):
        assert not re.findall(f"SECRET|987654|{book}".encode(), path.read_bytes()), path
    nbformat.validate(offered := nbformat.read(site / f"{address}.ipynb", 4))
    _, table, figure = (output.data for output in offered.cells[-1].outputs)
    assert "0.125" in table["text/markdown"] and figure["image/png"].startswith("iVBOR")
    assert all(part in pages[0] for part in ("A later note", "<math", "0.125", "peek/line.png"))

    file, line = re.search(r'<a href="[./]*([^"]+)#L(\d+)">Run<', pages[0]).groups()
    listing = html.unescape(re.sub("<.*?>", "", (site / file).read_text().split("<pre>")[1]))
    assert listing.splitlines()[int(line) - 1] == "class Run:"
    site_notebooks.write_linked(site, [])
    assert not list(site.rglob("*.ipynb"))


@pytest.mark.parametrize(
    "code", ['a = f"{{é<b>}} {x!r:>{n}}"  # </pre>\nb = """1\n& 2"""', "%time x = '<b>", "if (x"]
)
def test_highlighting_changes_no_character(book, code):
    marked = site_sources.highlighted(code, "")
    assert html.unescape(re.sub("</?span.*?>", "", marked)) == code and "<b>" not in marked


def test_a_notebook_run_by_hand_leaves_the_books_results(book):
    write_notebook(book, "peek", "")
    (books := book / "results/peek/facts.json").parent.mkdir(parents=True)
    books.write_text("the book's")
    Run("peek", {}).facts(n=1)
    assert books.read_text() == "the book's" and (book / "results/by-hand/peek/facts.json").exists()


def test_the_search_index_holds_prose_and_definitions(tmp_path):
    page = """<main><h1><span class="chapter-number">3</span> Losses</h1><p>1 &lt;b&gt; 2</p>
    <section id="a" class="level2"><h2 class="anchored">Scores</h2><pre>import numpy</pre>
    <img alt="a > b"><p>The <strong>log loss</strong> of <math><mi>p</mi>
    <annotation>\\hat p</annotation></math> is a mean.</p></section></main>"""
    site_search.write_index(tmp_path, {"p.html": page})
    entries = json.loads((tmp_path / "search.json").read_text())
    assert [(entry["href"], entry["section"], entry["text"]) for entry in entries] == [
        ("p.html#title-block-header", "", "1 &lt;b&gt; 2"),
        ("p.html#a", "Scores", "The log loss of p is a mean."),
        ("p.html#a", "Log loss", "The log loss of p is a mean."),
    ]
    assert {entry["title"] for entry in entries} == {"Losses"}
