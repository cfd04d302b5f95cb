"""What the pages of one render share: a private folder and a server, while Quarto lasts."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from kickbook.compute.processes import SERVER_VARIABLE, import_ahead, start_server

RENDER_VARIABLE = "KICKBOOK_RENDER"
# For every page: a kernel's, those of Quarto's hidden first cell, and `Page`'s.
PAGE_LIBRARIES = [
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "matplotlib.pyplot",
    "pandas",
    "plotly.io._renderers",
    "plotly.graph_objs.layout._template",
    "packaging.requirements",
    "pydantic.fields",
    "pydantic.type_adapter",
    "yaml",
]


class Render(NamedTuple):
    folder: Path
    quarto: int
    # The sources of the pages that it will make, in order.
    pages: list[str]

    @classmethod
    def current(cls) -> Self | None:
        with suppress(KeyError, OSError):
            folder = Path(os.environ[RENDER_VARIABLE])
            return cls(folder, *json.loads((folder / "render.json").read_bytes()))
        return None


def _pointer(root: Path) -> Path:
    """Quarto is the parent both of the pre-render step and of what starts each page's kernel."""
    return root / ".quarto" / "kickbook" / str(os.getppid())


def begin(root: Path) -> None:
    """For the pre-render step. If this fails, each page runs its notebooks in turn by itself."""
    pointer, pages = _pointer(root), os.environ.get("QUARTO_PROJECT_INPUT_FILES", "").splitlines()
    with suppress(OSError):
        if earlier := _folder_at(pointer):  # under `quarto preview`; its server then ends
            shutil.rmtree(earlier)
        for old in pointer.parent.glob("*"):
            if not _folder_at(old):
                old.unlink(missing_ok=True)
        # Not in the book, since a socket's path must be short.
        folder = Path(tempfile.mkdtemp(prefix="kickbook-"))
        start_server(folder, os.getppid())
        (folder / "render.json").write_text(json.dumps([os.getppid(), pages]))
        pointer.parent.mkdir(parents=True, exist_ok=True)
        pointer.write_text(str(folder))
        os.environ.setdefault(SERVER_VARIABLE, str(folder))
        import_ahead(PAGE_LIBRARIES)


def _folder_at(pointer: Path) -> Path | None:
    with suppress(OSError):
        folder = Path(pointer.read_text())
        if folder.lstat().st_uid == os.getuid() and (folder / "render.json").exists():
            return folder
    return None


def variables() -> dict[str, str]:
    """What tells a page's kernel, and all that it starts, which render it belongs to."""
    root = os.environ.get("QUARTO_PROJECT_ROOT")
    folder = root and _folder_at(_pointer(Path(root)))
    return dict.fromkeys([RENDER_VARIABLE, SERVER_VARIABLE], str(folder)) if folder else {}
