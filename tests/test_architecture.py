"""The package's shape: what it exports, what imports what, and what it must not know."""

import ast
import re
import subprocess
import sys

import pytest
import yaml
from conftest import REPOSITORY

import kickbook
import reference
from kickbook.book.notebook_file import NotebookFile, notebook_names
from kickbook.commands import books
from kickbook.commands.imports import public_names

PACKAGE = REPOSITORY / "src/kickbook"
LAYERS = ["commands", "book", "handover", "show", "evaluate", "data", "learn", "compute", "errors"]


def imports_in(code):
    """Each of kickbook's modules that is imported from, with the name taken."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            found = [(node.module, alias.name) for alias in node.names]
        else:
            found = [(a.name, None) for a in node.names] if isinstance(node, ast.Import) else []
        yield from (pair for pair in found if pair[0].split(".")[0] == "kickbook")


def code_of_the_book():
    for name in notebook_names(REPOSITORY):
        yield name, "\n".join(NotebookFile.read(name, REPOSITORY).code)
    for path in REPOSITORY.glob("notebooks/**/*.py"):
        yield path.name, path.read_text()
    for pattern in ("index.qmd", "template/*.qmd", "chapters/**/*.qmd"):
        for path in REPOSITORY.glob(pattern):
            yield (
                path.name,
                "\n".join(re.findall(r"(?ms)^```\{python\}(.*?)^```$", path.read_text())),
            )


def test_the_book_imports_only_public_names():
    public, seen = public_names(), set()
    for where, code in code_of_the_book():
        for module, name in imports_in(code):
            assert f"{module}.{name}" in public or name in public.get(module, []), (where, name)
            seen.add(module)
        for namespace, name in re.findall(r"(?<![\w.])(metrics|plots)\.(\w+)", code):
            assert name in public[f"kickbook.{namespace}"], (where, name)
    assert seen == {"kickbook", "kickbook.features", "kickbook.models"}


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_down(layer):
    imported = {
        module.split(".")[1] if "." in module else name
        for path in (PACKAGE / layer).rglob("*.py")
        for module, name in imports_in(path.read_text())
    }
    allowed = {*LAYERS[LAYERS.index(layer) :], "__version__", *[None] * (layer == "commands")}
    assert imported and imported <= allowed


def test_the_package_knows_no_study():
    studies = r"(?i)\b(cars?|kicks?|used.cars?|icr|patients?|titanic|passengers?|bayes\w*|kaggle)\b"
    found = {path.name: re.findall(studies, path.read_text()) for path in PACKAGE.rglob("*.py")}
    assert len(found) > 50 and not any(found.values()), [item for item in found.items() if item[1]]
    assert len(list(PACKAGE.glob("*.py"))) <= 8


def test_a_chapter_and_a_linear_model_import_nothing_that_they_do_not_need():
    script = """import sys
from kickbook import Page
assert not {"numpy", "pandas"} & set(sys.modules)
from kickbook.models import finish, tune
import tuned.linear, tuned.neural_net
assert not {"torch", "xgboost"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], cwd=REPOSITORY, check=True)


def test_the_manuals_generated_pages_are_current():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "run: python scripts/reference.py"


@pytest.mark.parametrize(
    "files", [books.own_book("Mine"), books.example_book()], ids=["own", "example"]
)
def test_a_book_names_this_release(files):
    assert yaml.safe_load(files["_quarto.yml"])["kickbook"]["release"] == kickbook.__version__
    assert f"## {kickbook.__version__}" in (REPOSITORY / "CHANGELOG.md").read_text()
