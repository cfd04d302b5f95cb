"""`kickbook score`: new rows through the exported model. It never trains."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from kickbook import export, tables
from kickbook.decisions import Stakes
from kickbook.errors import BookError
from kickbook.learn.binning import DRIFTED
from kickbook.learn.cache import code_version, replacing
from kickbook.learn.scorer import N_REASONS, Scorer
from kickbook.names import in_sentence
from kickbook.reading import read_new_rows
from kickbook.study import FileFormat

CHUNK_ROWS = 12_000
MIN_ROWS_FOR_DRIFT = 200


def _current_manifest() -> export.Manifest:
    manifest = export.read_manifest()
    if manifest.code != code_version():
        raise BookError(
            f"The model was made with other versions of kickbook or its libraries. {export.REBUILD}"
        )
    return manifest


def _load(manifest: export.Manifest) -> Scorer:
    try:
        return pickle.loads((export.folder() / manifest.file).read_bytes())
    except (OSError, EOFError, pickle.UnpicklingError):
        raise BookError(f"The model's file is missing or damaged. {export.REBUILD}") from None


def _decide(
    rows: pd.DataFrame, risk: np.ndarray, manifest: export.Manifest, typical_amount: float
) -> dict[str, Any]:
    payoffs, amount = manifest.payoffs, manifest.study.amount
    if payoffs is None:
        decision = np.where(risk >= manifest.f1_threshold, "flag", "leave")
        return {"decision": decision, "expected_value": np.full(len(rows), np.nan)}
    stakes = Stakes.of(payoffs, rows.fillna({amount: typical_amount}), amount)
    accept = stakes.gain(risk) > 0
    unknown = rows[amount].isna() if amount else False
    return {
        "decision": pd.Categorical(np.where(accept, payoffs.low_risk.name, payoffs.high_risk.name)),
        "expected_value": np.where(unknown, np.nan, stakes.value(accept, risk)),
    }


def _findings(rows: pd.DataFrame, scorer: Scorer) -> list[str]:
    unseen = ", ".join(f"{c!r} ({n:,} rows)" for c, n in scorer.unseen(rows).items() if n)
    lines = [f"Levels not seen in training: {unseen or 'none'}."]
    if len(rows) < MIN_ROWS_FOR_DRIFT:
        return [*lines, f"Drift: not measured on fewer than {MIN_ROWS_FOR_DRIFT} rows."]
    drift = scorer.drift(rows).sort_values(ascending=False)
    drifted = ", ".join(f"{c!r} ({index:.2f})" for c, index in drift[drift > DRIFTED].items())
    return [*lines, f"Drift (stability index above {DRIFTED}): {drifted or 'none'}."]


def score_file(source: Path, out: Path, file: FileFormat) -> list[str]:
    """Write a line to `out` for each row of `source`. Returns the lines of a report."""
    manifest = _current_manifest()
    if out.exists() and source.exists() and out.samefile(source):
        raise BookError("--out names the file that is being scored. Choose another.")
    if out.is_dir() or not out.parent.is_dir():
        raise BookError(f"Cannot write {out}: --out must be a file in a folder that exists.")
    study = manifest.study
    priced = [study.amount] if manifest.payoffs and study.amount else []
    rows = read_new_rows(source, study, list(dict.fromkeys([*manifest.inputs, *priced])), file)
    # The memory that held the file's text is handed back before the model's libraries need theirs.
    pyarrow.system_memory_pool().release_unused()
    scorer = _load(manifest)
    chunks = [scorer.score(rows[at : at + CHUNK_ROWS]) for at in range(0, len(rows), CHUNK_ROWS)]
    risk, reasons = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    scores = pd.DataFrame(
        {
            "probability": risk,
            **_decide(rows, risk, manifest, scorer.typical_amount),
            **{
                f"approximate_reason_{n + 1}": pd.Categorical(reasons[:, n])
                for n in range(N_REASONS)
            },
        },
        rows.index,
    )
    if study.id and study.id in rows:
        taken = study.id in ("row", *scores.columns)
        scores.insert(0, "id" if taken else study.id, rows[study.id])
    with replacing(out) as path:
        tables.write_csv(scores, path)

    report = [f"Scored {len(rows):,} rows with {in_sentence(manifest.model)}, into {out}."]
    if manifest.provisional:
        report.append(f"This model is provisional: it was made with {manifest.provisional}.")
    return [*report, *_findings(rows, scorer)]
