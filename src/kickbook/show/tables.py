"""A result table as Markdown for the page and as CSV for programs."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from kickbook.evaluate.intervals import Estimate
from kickbook.show.names import readable
from kickbook.show.text import escape, pipe_table

# These columns hold the book's own keys: the CSV keeps them, the page shows their names.
KEY_COLUMNS = {"model", "against", "metric", "treatment"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def money(amount: float | Estimate, currency: str, scale: float | None = None) -> str:
    """ "$3.44M". `scale`, by default the amount's own size, chooses the unit."""
    write = _in_one_unit(amount, currency, scale)
    return amount.written(write) if isinstance(amount, Estimate) else write(amount)


def _in_one_unit(
    amount: float | Estimate, currency: str, scale: float | None = None
) -> Callable[[float], str]:
    ends = [amount.low, amount.high] if isinstance(amount, Estimate) else [amount]
    scale = scale or max(map(abs, ends))
    unit, suffix, digits = (1e6, "M", 2) if scale >= 1e6 else (1e3, "k", 0)
    if scale < 1e4:
        unit, suffix, digits = 1, "", 0 if scale >= 100 or scale == 0 else 2
    specification = f",.{digits}f"
    if isinstance(amount, Estimate):
        specification = amount.scaled(1 / unit).telling(specification)

    def write(number: float) -> str:
        size = format(abs(number) / unit, specification)
        return f"{'−' if number < 0 and size.strip('0.') else ''}{currency}{size}{suffix}"

    return write


def _number(value: Any, specification: str | None) -> str:
    size = abs(value)
    if specification is None and (isinstance(value, Integral) or size >= 1000):
        specification = ",.0f"
    text = format(value, specification or (".3f" if size >= 0.01 or size == 0 else ".2g"))
    # A value that rounds to zero has no sign.
    return text.replace("-", "−") if text.strip("+-0.%") else text.lstrip("+-")


def _cell(value: Any, column: str, specification: str | None, currency: str) -> str:
    if isinstance(value, Estimate):
        write = (
            _in_one_unit(value, currency)
            if specification == "money"
            else partial(_number, specification=value.telling(specification or ".3f"))
        )
        point, low, high = (escape(write(end)) for end in (value.value, value.low, value.high))
        return f"{point} [({low} to {high})]{{.interval}}"
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Real):
        is_money = specification == "money"
        return escape(money(float(value), currency) if is_money else _number(value, specification))
    return escape(readable(value) if column in KEY_COLUMNS else value)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index is data; an unnamed one is not."""
    return frame.reset_index(drop=not any(frame.index.names))


def to_markdown(frame: pd.DataFrame, formats: dict[str, str], currency: str = "") -> str:
    """`formats` maps a column, or "default", to a format specification or "money"."""
    frame = _with_index(frame)
    cells, right = [], []
    for column, values in frame.items():
        default = None if values.dtype.kind in "iu" else formats.get("default")
        specification = formats.get(column, default)
        cells.append([_cell(value, column, specification, currency) for value in values])
        right.append(any(isinstance(value, Real | Estimate) for value in values.dropna()))
    header = [escape(readable(str(column))) for column in frame]
    return pipe_table(header, [list(row) for row in zip(*cells, strict=True)], right)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def write_csv(frame: pd.DataFrame, path: Path | TextIO) -> None:
    """An estimate becomes three columns: `name`, `name_low` and `name_high`."""
    columns = {}
    for column, values in _with_index(frame).items():
        name = _inert(column)
        if values.dtype.kind != "O":
            columns[name] = values
        elif values.dtype == "str":  # a million scores can't wait for `map`
            columns[name] = values.mask(values.str.startswith(FORMULA_STARTS), "'" + values)
        elif any(isinstance(value, Estimate) for value in values):
            columns[name] = [getattr(value, "value", value) for value in values]
            for end in ("low", "high"):
                columns[f"{name}_{end}"] = [getattr(value, end, None) for value in values]
        else:
            columns[name] = values.map(_inert)
    pd.DataFrame(columns).to_csv(path, index=False)
