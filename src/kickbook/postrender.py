"""Quarto's post-render step: finish the site, and only then replace `_book/`.

Quarto empties its output folder before a render starts, so it is given `_build/` to work in.
"""

import html
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from kickbook.book import export, site_notebooks, site_search, site_sources
from kickbook.book.stamps import STAMP, mark_old_pages, read_stamp
from kickbook.data import project
from kickbook.errors import BookError, explaining_a_full_disk

BUILD, BOOK = "_build", "_book"
ASSETS = "site_libs/kickbook"
HEAD = '<link rel="stylesheet" href="{0}/site.css"><script defer src="{0}/site.js"></script></head>'
NOT_RENDERED = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Not rendered yet</title><link rel="icon" href="data:,">
<body style="font-family: sans-serif; max-width: 40rem; margin: 3rem auto; padding: 0 1rem">
<h1>Not rendered yet</h1>
<p>To make this page, run <code>quarto render {source}</code>; for the whole book, <code>quarto
render</code>. These pages are ready:</p>
<ul>{links}</ul></body></html>
"""


def fill_gaps(site: Path) -> None:
    """Every link leads somewhere. For a missing front page, Quarto writes a redirect to itself."""
    pages = {source: site / source.with_suffix(".html") for source in project.pages()}
    ready = [page for page in pages.values() if page.exists() and b"<main" in page.read_bytes()]
    for source, page in pages.items():
        if page not in ready:
            links = "".join(
                f'<li><a href="{html.escape(os.path.relpath(other, page.parent))}">'
                f"{html.escape(other.stem)}</a></li>"
                for other in ready
            )
            page.parent.mkdir(parents=True, exist_ok=True)
            text = NOT_RENDERED.format(source=html.escape(str(source)), links=links)
            page.write_text(text, "utf-8")


def finish(site: Path) -> None:
    """Add what Quarto doesn't: our script and font, notebooks, source files and a better index."""
    shutil.copytree(project.shipped() / "template/site", site / ASSETS, dirs_exist_ok=True)
    pages = {}
    for name in (source.with_suffix(".html") for source in project.pages()):
        pages[name.as_posix()] = text = (site / name).read_text("utf-8")
        head = HEAD.format("../" * len(name.parent.parts) + ASSETS)
        if head not in text:
            (site / name).write_text(text.replace("</head>", head, 1), "utf-8")
    site_search.write_index(site, pages)
    # The published edition has no stamps, and brings the files as they were at its commit.
    if stamped := [text for text in pages.values() if STAMP.search(text)]:
        notebooks = site_notebooks.write_linked(site, list(pages.values()))
        site_sources.write_linked(site, stamped + notebooks)


def _copy(source: Path, target: Path) -> None:
    """The target is whole at every moment but that between two renames."""
    with TemporaryDirectory(prefix=".kickbook-", dir=target.parent) as scratch:
        new = shutil.copytree(source, Path(scratch, "new"))
        if os.path.lexists(target):
            target.rename(Path(scratch, "old"))
        new.rename(target)


def restore() -> None:
    """Before one chapter is rendered, bring back the other pages if a failed render took them."""
    build, book = project.root() / BUILD, project.root() / BOOK
    is_alone = not os.environ.get("QUARTO_PROJECT_RENDER_ALL")
    is_emptied = _output() == build and not (build / "index.html").exists()
    # Pages without stamps could never be marked as old, so they are not brought back.
    if is_alone and is_emptied and any(map(read_stamp, book.rglob("*.html"))):
        _copy(book, build)


def _output() -> Path:
    return Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"]).resolve()


def note_on_the_model(rendered: list[Path]) -> str | None:
    """What to say if model/ holds something other than what these pages describe."""
    if not export.folder().exists():
        return None
    try:
        manifest = export.read_manifest()
        objection = export.objection_to(manifest)
    except BookError as error:
        objection = str(error)
    if objection:
        return f"This render kept the old model, and `kickbook score` will refuse it. {objection}"
    tested = {(read_stamp(page) or {}).get("keys", {}).get("testing") for page in rendered}
    if {export.file_of(key) for key in tested if key} - {manifest.file}:
        return (
            "This render kept the old model: one from `quick`, `-P` or a stand-in can't replace it."
        )
    return None


def main() -> None:
    root, site = project.root(), _output()
    rendered = [root / name for name in os.environ["QUARTO_PROJECT_OUTPUT_FILES"].splitlines()]
    pages = [page for page in rendered if page.suffix == ".html"]
    if pages:
        mark_old_pages(site)
        fill_gaps(site)
        finish(site)
        if note := note_on_the_model(pages):
            print(f"\n{note}\n", file=sys.stderr)
    if site == root / BUILD:
        _copy(site, root / BOOK)
        print(f"The book: {BOOK}/index.html", file=sys.stderr)


if __name__ == "__main__":
    try:
        with explaining_a_full_disk():
            main()
    except BookError as error:
        sys.exit(str(error))
