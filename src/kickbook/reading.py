"""From a file to typed rows."""

from pathlib import Path

import pandas as pd

from kickbook.study import Study


def read_study(path: Path, study: Study) -> tuple[pd.DataFrame, pd.Series]:
    """The study's columns, typed, and 0/1 labels, indexed by position among the data rows."""
    text = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=["", *study.file.missing])
    text.index.name = "row"
    rows = text[list(study.columns)]
    for column, kind in study.columns.items():
        if kind == "number":
            rows[column] = rows[column].astype(float)
        elif kind == "date" and rows[column].str.isdigit().all():
            rows[column] = pd.to_datetime(rows[column].astype(int), unit="s")
        elif kind == "date":
            rows[column] = pd.to_datetime(rows[column])
    return rows, (text[study.target] == study.positive).astype(int).rename("label")
