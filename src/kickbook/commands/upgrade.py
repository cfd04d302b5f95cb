"""`kickbook upgrade`: a book brought to the installed release, with its reader's edits."""

import gzip
import json
import re
from collections import defaultdict
from itertools import count
from pathlib import Path

import yaml
from packaging.version import Version

from kickbook import __version__
from kickbook.commands import books
from kickbook.commands.books import ORIGINALS, THEIRS, Files
from kickbook.commands.imports import Addresses
from kickbook.commands.merging import from_lines, keeping_imports, merge, merge_contents, to_lines
from kickbook.compute.cache import replacing
from kickbook.data import project
from kickbook.errors import BookError, explaining_a_full_disk

# Its books name no release and hold no originals, and they import from modules that have moved.
FIRST_RELEASE = "0.1.0"
REQUIREMENT = re.compile(r"kickbook(\s+@\s+|==)\S+")
WITH_IMPORTS = (".ipynb", ".py", ".qmd")


def _release() -> str:
    release = str(project.about().get("release", FIRST_RELEASE))
    if Version(release) > Version(__version__):
        raise BookError(
            f"This book is from kickbook {release}, and the older {__version__} is installed. "
            "Install the release that its environment.yml names."
        )
    return release


def check_release() -> str | None:
    """What to tell the reader of a book from an earlier release, if it can be rendered at all."""
    if (release := _release()) == __version__:
        return None
    note = f"This book is from kickbook {release}, not {__version__}. Run: kickbook upgrade"
    if release == FIRST_RELEASE:
        raise BookError(note)
    return note


def _originals(root: Path, release: str) -> Files:
    if (root / ORIGINALS).exists():
        return json.loads((root / ORIGINALS).read_bytes())
    stored = (project.shipped() / "template" / release).glob("*.json.gz")
    return _likest(
        root, [json.loads(gzip.decompress(path.read_bytes())) for path in stored] or [{}]
    )


def _likest(root: Path, kinds: list[Files]) -> Files:
    return max(kinds, key=lambda files: sum(2 * (root / name).exists() - 1 for name in files))


def _lines(name: str, text: str | None) -> list[str] | None:
    if text is None:
        return None
    if name == "environment.yml":  # where kickbook was installed from is nobody's edit
        text = REQUIREMENT.sub(lambda _: books.this_release(), text)
    return to_lines(name, text)


def _read(root: Path, name: str) -> str | None:
    try:
        text = (root / name).read_text("utf-8-sig") if (root / name).exists() else None
        _lines(name, text)
    except (ValueError, KeyError):
        raise BookError(
            f"Cannot read {name}. Mend it or move it away. Nothing was changed."
        ) from None
    return text


def _decide(
    name: str, original: str | None, text: str | None, new: str | None
) -> tuple[str, str | None]:
    """What happens to one file, and its text afterwards. None is a file that doesn't exist."""
    before, theirs, after = (_lines(name, version) for version in (original, text, new))
    if theirs == before:
        if before == after and name != "environment.yml":
            return "", text
        return "Added" if text is None else "Removed" if new is None else "Replaced", new
    if text is None or theirs is None or after is None or after in (before, theirs):
        return "", text
    combine = merge_contents if name == "_quarto.yml" else merge
    if before is None or (merged := combine(before, theirs, after)) is None:
        return "Set aside", new
    return "Merged", from_lines(name, keeping_imports(before, theirs, merged), text)


def upgrade_book() -> list[str]:
    """Everything is worked out before anything is written. Returns the lines of a report."""
    root, release = project.root(), _release()
    if root == project.shipped():
        raise BookError("This is kickbook's own checkout. Update it with git, then run: make env")
    originals = _originals(root, release)
    # With the title as it was written, a title of the reader's is an edit like any other.
    title = yaml.safe_load(originals.get("_quarto.yml", "book: {title: A study}"))["book"]["title"]
    own, example = books.own_book(title), books.example_book()
    # Only the example ships with descriptions of data.
    new = example if any(name.startswith("data/") for name in originals) else own
    new = new if originals else _likest(root, [own, example])
    code = [*root.glob("*"), *root.glob("notebooks/**/*"), *root.glob("chapters/**/*")]
    found = [p.relative_to(root).as_posix() for p in code if p.suffix in WITH_IMPORTS]
    names = {*originals, *new, *(name for name in found if "/." not in name)} - {*THEIRS}
    # _quarto.yml names the release, so with it last, an interrupted upgrade is still due.
    texts = {n: _read(root, n) for n in sorted(names, key=lambda n: (n == "_quarto.yml", n))}

    addresses, report, changes = Addresses(new), defaultdict(list), {}
    for name, text in texts.items():
        outcome, after = _decide(name, originals.get(name), text, new.get(name))
        if after and after != new.get(name) and name.endswith(WITH_IMPORTS):
            lines = to_lines(name, after)
            if (mended := addresses.rewritten("\n".join(lines)).split("\n")) != lines:
                outcome, after = outcome or "Imports rewritten in", from_lines(name, mended, after)
        if after != text:
            report[outcome].append(name)
            changes[name] = after

    beside = [_set_aside(root / name) for name in report.pop("Set aside", [])]
    with explaining_a_full_disk():
        for name, after in (changes | {ORIGINALS: books.record_of(new)}).items():
            _write(root / name, after)
    lines = [f"{outcome}: {', '.join(names)}" for outcome, names in sorted(report.items())]
    lines += [
        f"Not merged: you and the release changed the same lines of {path.stem}. Your version is "
        f"{path.relative_to(root)}, from which to redo your edit."
        for path in beside
    ]
    if addresses.lost:
        lines.append(
            f"Your code imports what kickbook no longer has: {', '.join(sorted(addresses.lost))}"
        )
    if not lines:
        return [f"This book is up to date with kickbook {__version__}."]
    return [*lines, f"Upgraded from kickbook {release} to {__version__}. Next: quarto render"]


def _set_aside(path: Path) -> Path:
    names = (f"{path.name}.yours{number or ''}" for number in count())
    copy = next(path.with_name(name) for name in names if not path.with_name(name).exists())
    copy.write_bytes(path.read_bytes())
    return copy


def _write(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as new:
        new.write_text(text, "utf-8")
