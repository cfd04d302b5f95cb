"""The book's own Python files that a notebook uses, found without running it.

Importing this makes `notebooks/` importable, wherever in the book the kernel was started.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path

from kickbook.compute.own_code import Module
from kickbook.data import project
from kickbook.errors import BookError

MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)
RUN_MAGIC = re.compile(r"^\s*%run\s.*?(\S+\.py)", re.MULTILINE)
# Libraries are keyed by their versions, and this package by its own files.
INSTALLED = {"site-packages", "dist-packages"}
NOT_THE_BOOKS = {"kickbook", *sys.stdlib_module_names}


def _homes() -> list[Path]:
    return [project.root() / "notebooks", project.root()]


@cache
def _is_installed(folder: Path) -> bool:
    return bool(INSTALLED & set(folder.parts)) or any(folder.glob("*.dist-info"))


def own_modules(cells: Iterable[str]) -> dict[str, Module]:
    """What the cells import or `%run`, what those files import in turn, and so on."""
    root, found = project.root(), dict[str, Module]()
    folders = [*_homes(), *(root / entry for entry in sys.path if not _is_installed(root / entry))]

    def visit(source: str, package: str) -> frozenset[str]:
        paths = {name: [root / name] for name in RUN_MAGIC.findall(source)}
        with suppress(SyntaxError, ValueError, ImportError):  # which the run itself will report
            folders.extend(
                root / "/".join(strings) for strings in _calls(source, r"sys\.path\.\w+")
            )
            for name in _imported(source, package):
                endings = [name.replace(".", "/") + ending for ending in ("/__init__.py", ".py")]
                paths[name] = [folder / ending for folder in folders for ending in endings]
        for name, places in paths.items():
            if name not in found and (path := next(filter(Path.is_file, places), None)):
                found[name] = module = Module(str(path), path.read_bytes(), frozenset())
                within = name if path.name == "__init__.py" else name.rpartition(".")[0]
                uses = visit(module.source.decode("utf-8-sig", "replace"), within)
                found[name] = module._replace(uses=uses)
        return frozenset(paths.keys() & found)

    for cell in cells:
        visit(cell, "")
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. Every page asks, and `ast.walk` would go through each expression too."""
    for part in ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(node, part, []):
            yield statement
            yield from _statements(statement)


@cache
def _imported(source: str, package: str) -> list[str]:
    """Every name that may be a module: for `from a.b import c`, those are a, a.b and a.b.c."""
    names = [name for strings in _calls(source, "import_module") for name in strings[:1]]
    for node in _statements(ast.parse(MAGIC.sub(r"\1pass", source) if "import" in source else "")):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    paths = [name.split(".") for name in names if name.split(".")[0] not in NOT_THE_BOOKS]
    return [name for path in paths for name in accumulate(path, "{}.{}".format)]


def _calls(source: str, function: str) -> Iterator[list[str]]:
    """The strings that are written in each call of a function."""
    for arguments in re.findall(rf"{function}\((.*)", source):
        yield re.findall(r"""['"]([^'"]*)['"]""", arguments)


with suppress(BookError):
    sys.path += [str(folder) for folder in _homes() if str(folder) not in sys.path]
