"""A three-way merge of a reader's edits and a release's, for text and for notebooks."""

import json
import re
from difflib import SequenceMatcher
from itertools import filterfalse
from typing import Any, NamedTuple

CELL = "\0"
IMPORT = re.compile(r"(import \S.*|from \S+ import [^(]*)?")
FROM_IMPORT = re.compile(r"(?m)^from ([\w.]+) import (\([\w,\s]*\)|[\w, ]+)")
# A line of _quarto.yml that lists a page, or did until it was made a comment.
PAGE = re.compile(r"[\s#]*- (\S+\.qmd).*")


class Edit(NamedTuple):
    """Replaces the original's lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]


def _edits(original: list[str], changed: list[str]) -> list[Edit]:
    steps = SequenceMatcher(None, original, changed, autojunk=False).get_opcodes()
    return [Edit(a, b, changed[c:d]) for kind, a, b, c, d in steps if kind != "equal"]


def merge(original: list[str], theirs: list[str], new: list[str]) -> list[str] | None:
    """None where both changed the same lines."""
    released, kept = _edits(original, new), []
    for edit in _edits(original, theirs):
        clashes = [other for other in released if edit.start < other.end and other.start < edit.end]
        if edit in released:
            continue
        if clashes:
            if not all(map(IMPORT.fullmatch, original[edit.start : edit.end] + edit.lines)):
                return None
            # Imports can't contradict each other, so theirs follow the release's.
            end = max(edit.end, clashes[-1].end)
            edit = Edit(end, end, edit.lines)
        kept.append(edit)
    merged, position = [], 0
    for edit in sorted(released + kept, key=lambda edit: edit[:2]):
        merged += original[position : edit.start] + edit.lines
        position = max(position, edit.end)
    return merged + original[position:]


def _pages(lines: list[str]) -> dict[str, int]:
    return {found[1]: n for n, line in enumerate(lines) if (found := PAGE.fullmatch(line))}


def merge_contents(original: list[str], theirs: list[str], new: list[str]) -> list[str] | None:
    """For _quarto.yml. Pages that the reader added or removed stay so, though the others move.

    An order or parts of the reader's own are merged like any other lines.
    """
    before, kept = _pages(original), _pages(theirs)
    common = [name for name in kept if name in before]
    if not common or common != [name for name in before if name in kept]:
        return merge(original, theirs, new)
    old, own = (slice(min(at.values()), max(at.values()) + 1) for at in (before, kept))
    parts = [[*filterfalse(PAGE.fullmatch, lines)] for lines in (original[old], theirs[own])]
    undone = theirs[: own.start] + original[old] + theirs[own.stop :]
    if parts[0] != parts[1] or (merged := merge(original, undone, new)) is None:
        return merge(original, theirs, new)

    def beside(line: str, name: str) -> str:
        return line.removesuffix(line.lstrip()) + theirs[kept[name]].lstrip()

    previous = "index.qmd"
    for name in kept:
        places = _pages(merged)
        if name in places:
            merged[places[name]] = beside(merged[places[name]], name)
        elif name not in before:
            at = places.get(previous, max(places.values()))
            merged.insert(at + 1, beside(merged[at], name))
        previous = name if name in _pages(merged) else previous
    gone = {n for name, n in _pages(merged).items() if name in before and name not in kept}
    return [line for n, line in enumerate(merged) if n not in gone]


def _imports(lines: list[str]) -> dict[str, str]:
    """A statement of its own for each name that is imported from a module."""
    return {
        alias.split()[-1]: f"from {module} import {alias.strip()}"
        for module, aliases in FROM_IMPORT.findall("\n".join(lines))
        for alias in aliases.strip("()").split(",")
        if alias.strip()
    }


def keeping_imports(original: list[str], theirs: list[str], merged: list[str]) -> list[str]:
    """The reader's lines may use a name that the release no longer imports."""
    used, kept = set(re.findall(r"\w+", " ".join(set(theirs) - set(original)))), _imports(merged)
    lost = [line for name, line in _imports(theirs).items() if name in used and name not in kept]
    # Just above the first import from kickbook, a statement can't land inside another.
    at = next((n for n, line in enumerate(merged) if line.startswith("from kickbook")), None)
    return merged if at is None else merged[:at] + lost + merged[at:]


def to_lines(name: str, text: str) -> list[str]:
    """A notebook's are its cells' lines, without what Jupyter adds when it runs and saves one."""
    if not name.endswith(".ipynb"):
        return text.split("\n")
    lines = []
    for cell in json.loads(text)["cells"]:
        head = {key: cell[key] for key in ("cell_type", "attachments") if cell.get(key)}
        head["metadata"] = {"tags": tags} if (tags := cell["metadata"].get("tags")) else {}
        lines += [CELL + json.dumps(head), *"".join(cell["source"]).split("\n")]
    return lines


def from_lines(name: str, lines: list[str], like: str) -> str:
    """A notebook keeps the settings of the one that it is `like`, and unchanged cells' outputs."""
    if not name.endswith(".ipynb"):
        return "\n".join(lines)
    notebook, cells = json.loads(like), []
    as_saved = {(cell["cell_type"], "".join(cell["source"])): cell for cell in notebook["cells"]}
    for number, block in enumerate(("\n" + "\n".join(lines)).split(f"\n{CELL}")[1:]):
        head, _, source = block.partition("\n")
        cell = json.loads(head) | {"id": f"cell-{number}", "source": source.splitlines(True)}
        unrun: Any = {"execution_count": None, "outputs": []} if cell["cell_type"] == "code" else {}
        cells.append(unrun | as_saved.get((cell["cell_type"], source), {}) | cell)
    notebook |= {"cells": cells, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True) + "\n"
