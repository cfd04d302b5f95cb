"""The files of a book, as this release writes them."""

import json
import re

import yaml

from kickbook import __version__
from kickbook.book.export import this_release
from kickbook.data.project import read_yaml, shipped

type Files = dict[str, str]

# Kept in the book, so that an upgrade can tell the reader's edits from the release's text.
ORIGINALS = ".kickbook-originals.json"
# These are the reader's from the start.
THEIRS = ("study.yml", "params.yml")
EVERY_BOOK = [
    "_environment",
    "_quarto-quick.yml",
    "_quarto-full.yml",
    "chapters/*.scss",
    "chapters/references.*",
    "chapters/_report.qmd",
]
SHARED_INCLUDE = re.compile(r"\{\{< include (_\S+) >")
# What a chapter includes from a folder belongs to one study.
STUDY_INCLUDE = re.compile(r"^\{\{< include \w+/.*>\}\}\n\n?", re.MULTILINE)


def _read(*patterns: str) -> Files:
    paths = [path for pattern in patterns for path in shipped().glob(pattern) if path.is_file()]
    return {path.relative_to(shipped()).as_posix(): path.read_text("utf-8") for path in paths}


def _template(name: str) -> str:
    return (shipped() / "template" / name).read_text("utf-8")


def _frame() -> Files:
    environment = read_yaml(shipped() / "environment.yml")
    environment["dependencies"][-1] = {"pip": [this_release()]}
    return _read(*EVERY_BOOK) | {
        "environment.yml": yaml.safe_dump(environment, sort_keys=False, width=10_000),
        "README.md": _template("README.md"),
        "params.yml": _template("params.yml"),
        ".gitignore": _template("gitignore"),
    }


def example_book() -> Files:
    pages, data = ["_quarto.yml", "index.qmd", "chapters/**/*"], ["data/*.yml", "data/published/*"]
    files = _frame() | _read(*pages, *data, "notebooks/*.ipynb", "notebooks/**/*.py")
    study = yaml.safe_load(files["_quarto.yml"])["kickbook"]["study"]
    return files | {"README.md": files["README.md"].replace("study.yml", study)}


def _chapters(names: list[str]) -> list[str]:
    return [f"chapters/{name}.qmd" for name in names]


def own_book(title: str) -> Files:
    """All but its study.yml."""
    taken, quarto = yaml.safe_load(_template("own-book.yml")), read_yaml(shipped() / "_quarto.yml")
    parts = [{"part": part, "chapters": _chapters(names)} for part, names in taken["parts"].items()]
    last = _chapters(taken["last"])
    quarto["kickbook"] = {"release": __version__}
    quarto["book"] = {"title": title, "chapters": ["index.qmd", *parts, *last]}
    prose = _read(*(name for part in parts for name in part["chapters"]), *last)
    included = SHARED_INCLUDE.findall("".join(prose.values()))
    prose |= _read(*(f"chapters/{name}" for name in included))
    return {
        **_frame(),
        **{name: STUDY_INCLUDE.sub("", text) for name, text in prose.items()},
        **_read(*(f"notebooks/{name}.ipynb" for name in taken["notebooks"])),
        **_read(*(f"notebooks/{name}.py" for name in taken["modules"])),
        "index.qmd": _template("index.qmd"),
        "_quarto.yml": yaml.safe_dump(quarto, sort_keys=False, allow_unicode=True),
    }


def record_of(files: Files) -> str:
    return json.dumps({name: files[name] for name in sorted(files) if name not in THEIRS}, indent=1)
