"""One look for every figure, with each model in one colour."""

import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import wcwidth
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ticker import FuncFormatter, NullFormatter
from PIL import Image

from kickbook.evaluate.intervals import Estimate
from kickbook.show.names import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    colour_of,
    readable,
)

WIDTH = 7.0
# In widths of a Latin letter. A longer tick label takes two lines of smaller type.
LONGEST_LABEL = 44
# For letters that matplotlib's own font lacks: conda-forge's, then those of macOS and Windows.
FALLBACK_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


@cache
def _fonts() -> list[str]:
    # matplotlib does not look in a conda environment. This file has all three scripts. `addfont`
    # would list it as thin, and every figure would then log that no normal weight was found.
    for path in Path(sys.prefix, "fonts").glob("NotoSansCJKjp*"):
        fontManager.ttflist.append(FontEntry(str(path), name=FALLBACK_FONTS[0], size="scalable"))
    installed = fontManager.get_font_names()
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]


def use_theme() -> None:
    plt.rcParams.update(
        {
            "axes.prop_cycle": plt.cycler(color=[BLUE, ORANGE, GREEN, PURPLE, RED, SKY, BLACK]),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "axes.axisbelow": True,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "font.family": _fonts(),
            "font.size": 10.5,
            "grid.color": "#e8e8e8",
            "legend.frameon": False,
            "legend.fontsize": 9.5,
            # Two pixels to each of the page's, as most screens have.
            "savefig.dpi": 200,
            # Labels may come from data, where `$` is not the start of a formula.
            "text.parse_math": False,
        }
    )


def canvas(rows: int = 1, columns: int = 1, height: float = 3.8, **sharing: Any) -> Any:
    """A figure as wide as the page, and its axes."""
    return plt.subplots(rows, columns, figsize=(WIDTH, height), **sharing)


def panels(titles: list[str], columns: int = 3, height: float = 2.5, **sharing: Any) -> Any:
    """A figure with one titled panel for each title, and the list of their axes."""
    columns = 2 if len(titles) == 4 else min(columns, len(titles))
    rows = -(-len(titles) // columns)
    figure, grid = canvas(rows, columns, height * rows + 0.4, squeeze=False, **sharing)
    axes = list(grid.flat)
    for position in range(len(titles), len(axes)):
        axes[position].remove()
        axes[position - columns].tick_params(labelbottom=True)
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title)
    return figure, axes[: len(titles)]


def style(model: str) -> dict[str, Any]:
    """A model's colour and legend entry."""
    return {"color": colour_of(model) or BLUE, "label": readable(model)}


def legend_above(figure: Figure, ax: Axes, columns: int = 3) -> None:
    """One legend for the whole figure, from the entries of `ax`."""
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=columns)


def intervals(
    ax: Axes, estimates: Mapping[str, Estimate], zero: bool = False, model: str = ""
) -> None:
    """A dot and a bar for each estimate, from the top down.

    Models get their colour and name. Other lines get the colour of the `model` they describe.
    """
    for position, (name, estimate) in enumerate(estimates.items()):
        colour = colour_of(name) or style(model)["color"]
        ax.hlines(position, estimate.low, estimate.high, color=colour, linewidth=2)
        ax.plot(estimate.value, position, "o", color=colour)
    labels = [readable(name) if colour_of(name) else name for name in estimates]
    ax.set(yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.5, -0.5))
    if zero:
        ax.axvline(0, color=GREY, linewidth=1)


def largest(values: pd.Series, label: str, n: int = 15, model: str = "") -> Figure:
    """Bars for the values furthest from zero. With both signs, each has its own colour."""
    shown = values.iloc[np.argsort(-values.abs().to_numpy(), kind="stable")[:n][::-1]]
    colours = np.where(shown > 0, RED, BLUE) if values.min() < 0 else style(model)["color"]
    figure, ax = canvas(height=1 + 0.23 * max(len(shown), 3))
    ax.barh(shown.index, shown, color=colours)
    ax.set_xlabel(label)
    return figure


def _folded(write: Callable[[Any, Any], str], value: Any, position: Any) -> str:
    """A tick's label in at most two lines. Names often differ at the end, so the middle goes."""
    label = " ".join(write(value, position).split())
    lines = wcwidth.wrap(label, LONGEST_LABEL)
    if len(lines) > 2:
        lines = [lines[0], "… " + wcwidth.wrap(label[::-1], LONGEST_LABEL - 2)[0][::-1]]
    return "\n".join(lines)


def _fold_long_labels(ax: Axes) -> None:
    lines = [line for tick in ax.get_yticklabels() for line in tick.get_text().splitlines()]
    if max(map(wcwidth.width, lines), default=0) > LONGEST_LABEL:
        ax.yaxis.set_major_formatter(
            FuncFormatter(partial(_folded, ax.yaxis.get_major_formatter()))
        )
        ax.tick_params("y", labelsize=8)


def _with_palette(image: Image.Image, size: int = 128) -> Image.Image:
    """Its file is a third as large. Each entry is its commonest colour, so that greys stay grey."""
    reduced = image.quantize(size, Image.Quantize.MAXCOVERAGE)
    pixels, entries = np.asarray(image).reshape(-1, 3), np.asarray(reduced).ravel()
    _, first, count = np.unique(pixels @ [65536, 256, 1], return_index=True, return_counts=True)
    commonest_last, palette = first[count.argsort(kind="stable")], np.zeros((size, 3), np.uint8)
    palette[entries[commonest_last]] = pixels[commonest_last]
    reduced.putpalette(palette.tobytes())
    return reduced


def save(figure: Figure, path: Path) -> None:
    for ax in figure.axes:
        _fold_long_labels(ax)
        for axis in (ax.xaxis, ax.yaxis):
            if axis.get_scale() == "log":  # its default labels are formulas, which are off
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
                axis.set_minor_formatter(NullFormatter())
    figure.savefig(drawn := BytesIO(), format="png", pil_kwargs={"compress_level": 0})
    _with_palette(Image.open(drawn).convert("RGB")).save(path)
