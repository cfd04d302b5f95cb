"""The code of a function or class as it stands in its file, read without importing it."""

import ast
import textwrap
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kickbook.data import project


class Source(NamedTuple):
    file: Path
    first_line: int
    code: str


def source_of(address: str, start: str = "", until: str = "") -> Source:
    """`address` is like `tuned.linear:Logistic.fit`. Raises LookupError if there is no such code.

    The piece runs from the first line that holds `start`, to just before the next with `until`.
    """
    module, _, name = address.partition(":")
    file, node = find(module, name.split("."))
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    lines = file.read_text("utf-8").split("\n")[first - 1 : node.end_lineno]
    top = _line_with(start, lines)
    end = top + 1 + _line_with(until, lines[top + 1 :]) if until else None
    return Source(file, first + top, textwrap.dedent("\n".join(lines[top:end])).strip("\n"))


def _line_with(text: str, lines: list[str]) -> int:
    for number, line in enumerate(lines):
        if text in line:
            return number
    raise LookupError(f"no line holds {text!r}")


def find(module: str, names: list[str]) -> tuple[Path, ast.stmt]:
    """Imports are followed, so that a public name leads to where it is written."""
    file = file_of(module)
    body, imports = parsed(file.read_text("utf-8-sig"))
    if names[0] in imports:
        module, name = imports[names[0]]
        return find(module, [name, *names[1:]])
    for name in names:
        if not (node := next((part for part in body if name in _defined_by(part)), None)):
            raise LookupError(f"{file.name} defines no {name!r}")
        body = getattr(node, "body", [])
    assert node
    return file, node


@cache
def parsed(code: str) -> tuple[list[ast.stmt], dict[str, tuple[str, str]]]:
    """The statements, and for each name that `from` imports, its module and its name there."""
    tree = ast.parse(code)
    return tree.body, {
        alias.asname or alias.name: (str(statement.module), alias.name)
        for statement in ast.walk(tree)
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.AnnAssign):
        return [ast.unparse(statement.target)]
    return [ast.unparse(target) for target in getattr(statement, "targets", [])]


def module_of(file: Path) -> str:
    is_own = file.is_relative_to(own := project.root() / "notebooks")
    path = file.relative_to(own if is_own else Path(__file__).parents[2])
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def file_of(module: str) -> Path:
    in_package = module.split(".")[0] == "kickbook"
    folder = Path(__file__).parents[2] if in_package else project.root() / "notebooks"
    path = folder.joinpath(*module.split("."))
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        if file.is_file():
            return file
    raise LookupError(f"there is no module {module!r}")
