"""The error that readers see as one line instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class BookError(Exception):
    """A problem that the reader can fix; the message says how."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of the traceback.
        return [str(self)]


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or the valid names if none is near."""
    by_folded = {option.casefold(): option for option in valid}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    options = list(by_folded.values())
    return f"Choose from: {', '.join(options[:30])}{', …' if len(options) > 30 else '.'}"


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
