"""Source files as pages of the site, in which each imported name links to where it is written."""

import hashlib
import html
import io
import keyword
import re
import shutil
import tokenize
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path

from kickbook.book import source
from kickbook.compute.cache import hash_files, replacing
from kickbook.data import project

FOLDER = "results/source-files"
LINK = re.compile(rf'<a href="[./]*{FOLDER}/([\w.]+)\.html')
PAGE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><link rel="icon" href="data:,">
<link rel="stylesheet" href="{home}site_libs/kickbook/site.css">
<script defer src="{home}site_libs/kickbook/site.js"></script>
<body class="listing"><nav><a href="{home}index.html">The book</a></nav>
<main><h1>{title}</h1>{body}</main></body></html>
"""
COLOURED = {"COMMENT": "co", "STRING": "st", "FSTRING": "st", "NUMBER": "dv"}


def address(module: str) -> str:
    return f"{FOLDER}/{module}.html"


@cache
def _conversions(root: Path) -> Path:
    """A folder for as long as no module changes, since a link names a line of another file."""
    modules = [*Path(__file__).parents[1].rglob("*.py"), *root.glob("notebooks/**/*.py")]
    folder = project.cache() / "converted" / hash_files(modules)
    if not folder.exists():
        shutil.rmtree(folder.parent, ignore_errors=True)
        folder.mkdir(parents=True)
    return folder


def once(convert: Callable[..., str]) -> Callable[..., str]:
    """So that an unchanged book converts nothing."""

    @wraps(convert)
    def remembered(*texts: str) -> str:
        kept = _conversions(project.root()) / hashlib.sha256(repr(texts).encode()).hexdigest()
        if not kept.exists():
            with replacing(kept) as new:
                new.write_text(convert(*texts), "utf-8")
        return kept.read_text("utf-8")

    return remembered


def _is_ours(file: Path) -> bool:
    """A module that the reader added may hold a password, so only a page can publish it."""
    own = project.root() / "notebooks"
    return (
        not file.is_relative_to(own)
        or (project.shipped() / "notebooks" / file.relative_to(own)).is_file()
    )


def _place(module: str, name: str) -> str | None:
    """Where an imported name is written, from the site's root. None for another library's."""
    with suppress(LookupError, SyntaxError):
        try:
            file, line = source.file_of(f"{module}.{name}"), 1
        except LookupError:
            file, node = source.find(module, [name])
            line = node.lineno
        if _is_ours(file):
            return f"{address(source.module_of(file))}#L{line}"
    return None


@once
def highlighted(code: str, home: str) -> str:
    """The code as HTML. `home` leads from its page to the site's root."""
    try:
        imports = dict(source.parsed(code)[1])
        tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    except SyntaxError:  # a cell with a magic
        return html.escape(code, quote=False)
    starts = [0, *(newline.end() for newline in re.finditer("\n", code))]
    parts, done, is_import = [], 0, False
    for token in tokens:
        kind, text = tokenize.tok_name[token.type].split("_")[0], token.string
        is_import = text == "import" or (is_import and kind != "NEWLINE")
        if is_import and text in imports and (place := _place(*imports.pop(text))):
            opening, closing = f'<a href="{home}{place}">', "</a>"
        elif colour := COLOURED.get(kind, "kw" if keyword.iskeyword(text) else ""):
            opening, closing = f'<span class="{colour}">', "</span>"
        else:
            continue
        start, end = (starts[line - 1] + column for line, column in (token.start, token.end))
        before, own = (html.escape(part, False) for part in (code[done:start], code[start:end]))
        parts += [before, opening, own, closing]
        done = end
    return "".join(parts) + html.escape(code[done:], quote=False)


def _page(file: Path) -> str:
    code = file.read_text("utf-8-sig").rstrip()
    lines = "\n".join(f'<span id="L{n}">{n}</span>' for n in range(1, code.count("\n") + 2))
    body = f'<pre aria-hidden="true">{lines}</pre><pre>{highlighted(code, "../../")}</pre>'
    title = source.module_of(file)
    return PAGE.format(title=title, home="../../", body=f'<div class="numbered">{body}</div>')


def write_linked(site: Path, pages: list[str]) -> None:
    """The files that these pages link, and those that they import in turn."""
    waiting, seen = {module for page in pages for module in LINK.findall(page)}, set()
    (site / FOLDER).mkdir(parents=True, exist_ok=True)
    while waiting:
        seen.add(module := waiting.pop())
        with suppress(LookupError):  # gone since an older page was made
            (site / address(module)).write_text(page := _page(source.file_of(module)), "utf-8")
            waiting |= set(LINK.findall(page)) - seen
