"""The preprocessors for a table about which nothing is known but its columns' types."""

from collections.abc import Mapping, Sequence

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

from kickbook.learn.features.calendar import Calendar, cycles_of
from kickbook.learn.features.encoder import LevelEncoder
from kickbook.learn.features.extremes import Squash
from kickbook.learn.features.levels import numbers_of
from kickbook.learn.splits import Splitter


def scaled_numbers() -> Pipeline:
    """From a `LevelEncoder`'s output to numbers from 0 to 1, with gaps filled and flagged."""
    fill = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    steps = [s.set_output(transform="pandas") for s in (fill, Squash(), MinMaxScaler(clip=True))]
    return make_pipeline(FunctionTransformer(numbers_of), *steps)


def inputs_of(rows: pd.DataFrame, types: Mapping[str, str], splitter: Splitter) -> dict[str, str]:
    """The columns to learn from. Not the group; and the time only for its calendar and waits."""
    unused = splitter.columns
    if splitter.time and types[splitter.time] == "date":
        n_dates = list(types.values()).count("date")
        if n_dates > 1 or cycles_of(rows[splitter.time]):
            unused.remove(splitter.time)
    return {column: kind for column, kind in types.items() if column not in unused}


def table_preprocessors(
    types: Mapping[str, str], hierarchies: Sequence[Sequence[str]], splitter: Splitter
) -> tuple[Pipeline, Pipeline]:
    """The plain one, which gives scaled numbers; and the rich one, for the blend."""
    categories, dates, clocks, texts = (
        [column for column, kind in types.items() if kind == wanted]
        for wanted in ("category", "date", "time", "text")
    )
    paths = [[column for column in hierarchy if column in categories] for hierarchy in hierarchies]
    rich = make_pipeline(
        Calendar(dates, clocks, splitter.time),
        LevelEncoder(categories, paths, splitter, texts=texts, explores=True),
    )
    return Pipeline([*rich.steps, *scaled_numbers().steps]), rich
