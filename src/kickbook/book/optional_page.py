"""A chapter on data that can't be downloaded, which is marked as not run if nothing may stand in.

Such a chapter calls `optional_page` in its first cell and `end_optional` in its last, both with
`output: asis`. Quarto then drops whatever lies between.
"""

from typing import Any, Self

from kickbook.book.ahead import lacking
from kickbook.book.chapter import Page
from kickbook.book.settings import Settings, given_in
from kickbook.compute.terminal import say
from kickbook.show.text import escape

FENCE = ":" * 8


class _NotRun:
    """Quarto evaluates a hidden part's code too, so this answers for the page and its facts."""

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):  # IPython's questions about how to display it
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return ""


def optional_page(name: str, notebook: str, source: str, namespace: dict[str, Any]) -> Any:
    """The page of `notebook`. `source` is the notebook whose first dataset it can't do without."""
    if not (dataset := lacking(source, Settings.load(given_in(namespace)))):
        return Page(name, [notebook], namespace)
    notice = f"This chapter needs {dataset.path}. {dataset.how_to_get}"
    say(f"\n  Not run. {notice}")
    print(f'::: {{.callout-warning title="Not run"}}\n{escape(notice)}\n:::\n')
    print(f"{FENCE} {{.content-hidden}}\n")
    return _NotRun()


def end_optional(page: Any) -> None:
    """Closes the part that `optional_page` may have hidden."""
    if isinstance(page, _NotRun):
        print(f"\n{FENCE}\n")
