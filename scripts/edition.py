"""The published edition: one render's results, frozen in `published/`, and put back to be rendered.

Quarto runs `python scripts/edition.py thaw`, and `make published` runs `refresh`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from kickbook.book.settings import current_profile
from kickbook.data import datasets, project
from kickbook.errors import BookError

PROFILE = "published"
MOST_BYTES = 15 * 10**6
FOOTER = """<p class="edition">Published edition: {budgets} on the real data,
run at commit <code>{commit}</code>. Each chapter ends with its parameters.</p>
"""
README = """# Generated files

`make published` wrote this folder from a render on the real data. Don't edit it.
`quarto render --profile published` builds the book from it.
"""


def _pages() -> list[Path]:
    """The book's pages that run code, from the root."""
    return [p for p in project.pages() if "```{python}" in (project.root() / p).read_text("utf-8")]


def _frozen(page: Path) -> Path:
    return Path("_freeze", page.with_suffix(""), "execute-results", "html.json")


def _replace(folder: Path, source: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder)


def thaw() -> None:
    """Put the frozen results where Quarto looks. It would execute any page that lacks them."""
    root = project.root()
    if budgets := current_profile():
        raise BookError(f"Choose one profile, not {budgets} and {PROFILE}.")
    if not os.environ.get("QUARTO_PROJECT_RENDER_ALL"):
        raise BookError(
            "The published edition renders only as a whole: quarto render --profile published. "
            "To rerun one chapter, use another profile."
        )
    for page in _pages():
        if not (root / PROFILE / _frozen(page)).exists():
            raise BookError(f"{page} has no frozen results. To make them, run: make published")
    _replace(root / "_freeze", root / PROFILE / "_freeze")
    for results in (root / PROFILE / "results").iterdir():
        _replace(root / "results" / results.name, results)


def freeze(commit: str, profile: str | None = None) -> None:
    """Replace `published/` with the last render's pages and the files that they link."""
    root = project.root()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, PROFILE)
        for frozen in map(_frozen, _pages()):
            (folder / frozen).parent.mkdir(parents=True)
            # The edition names its commit, so its pages need no stamp to tell their age by.
            text = re.sub(r"data-stamp=\\+.\w*\\+.", "", (root / frozen).read_text("utf-8"))
            (folder / frozen).write_text(text, "utf-8")
        # From the site, which holds no table with a line per data row.
        shutil.copytree(root / "_book" / "results", folder / "results")
        budgets = f"the <code>{profile}</code> profile" if profile else "default budgets"
        (folder / "footer.html").write_text(FOOTER.format(commit=commit, budgets=budgets))
        (folder / "README.md").write_text(README)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        if size > MOST_BYTES:
            raise BookError(f"The edition has {size:,} bytes, and may have {MOST_BYTES:,}.")
        _replace(root / PROFILE, folder)


def _git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=project.root(), text=True).strip()


def refresh() -> None:
    if changed := _git("status", "--porcelain", "--", ".", f":!{PROFILE}"):
        raise BookError(f"The pages will name this commit, so commit these first:\n{changed}")
    commit = _git("rev-parse", "--short=12", "HEAD")
    for dataset in datasets.catalogue().values():
        if not datasets.locate(dataset, required=True):
            raise BookError(f"The edition needs {dataset.path}. {dataset.how_to_get}")
    # The edition shows one run, and none of the publisher's earlier ones.
    for earlier in (project.root() / "_freeze", project.cache() / "history"):
        shutil.rmtree(earlier, ignore_errors=True)
    # Quarto takes any profile from QUARTO_PROFILE.
    render = ["quarto", "render", "-M", "freeze:true"]
    if subprocess.run(render, cwd=project.root()).returncode:
        raise BookError(f"The render failed, and {PROFILE}/ is as it was.")
    freeze(commit, current_profile())


if __name__ == "__main__":
    try:
        {"thaw": thaw, "refresh": refresh}[sys.argv[1]]()
    except BookError as error:
        sys.exit(str(error))
