"""The `testing` notebook's last step: its favourite, with all that `model/` will say about it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kickbook.book.judging import weights_of
from kickbook.book.notebook import Run
from kickbook.book.plan import PREPARE
from kickbook.data.reading.frames import read_frame
from kickbook.evaluate.intervals import Estimate
from kickbook.handover.manifest import Probe, Promise
from kickbook.handover.probe import made_up_rows
from kickbook.handover.scorer import Scorer
from kickbook.handover.sketch import Sketch
from kickbook.learn.final import RiskModel
from kickbook.learn.inputs import KnownColumn
from kickbook.show.names import in_sentence


def _promise(run: Run, risk: pd.Series, scores: Mapping[str, Estimate]) -> Promise:
    labels, weights = run.load(PREPARE, "test").labels, weights_of(run, risk)
    deciles = np.quantile(risk, np.arange(1, 10) / 10, weights=weights, method="inverted_cdf")
    edges = np.unique(deciles)
    shares = np.bincount(edges.searchsorted(risk), weights, len(edges) + 1) / weights.sum()
    return Promise(
        n_rows=len(labels),
        rate=np.average(labels, weights=weights),
        scores={name: (score.value, score.low, score.high) for name, score in scores.items()},
        risk_edges=edges.tolist(),
        risk_shares=shares.tolist(),
    )


def hand_over(
    run: Run,
    name: str,
    model: RiskModel,
    rows: pd.DataFrame,
    threshold: float,
    test_risk: pd.Series,
    test_scores: Mapping[str, Estimate],
) -> Scorer:
    """Make this the model that a render exports. `rows` are those that it has learnt from."""
    inputs, plans = run.load(PREPARE, "inputs"), run.plan.lineage().values()
    derivation = next((p.load("derivation") for p in plans if "derived" in p.facts()), None)
    study = run.plan.study.model_copy(update={"file": inputs.file, "set_aside": {}})
    wanted = [*inputs.columns, *(derivation.reads if derivation else [])]
    read = {column: study.columns[column] for column in wanted if column in study.columns}
    sketch = Sketch.of(
        model, rows, {column: run.study.columns[column] for column in inputs.columns}
    )
    known = {column: KnownColumn.of(rows[column], kind) for column, kind in read.items()}
    if (time := run.load(PREPARE, "training").splitter.time) in known:
        known[time] = known[time].without_range()
    run.save("scorer", scorer := Scorer(model, derivation, sketch, known))

    made_up = made_up_rows(rows, read)
    typed = scorer.completed(read_frame(pd.DataFrame(made_up), study, list(read)), study)
    run.facts(
        export={
            "model": name,
            "in_words": in_sentence(name),
            "n_learnt_from": model.n_used(len(rows)),
            "refitted": test_risk.index.isin(rows.index).any(),
            "inputs": list(read),
            "derived": derivation.types if derivation else {},
            "f1_threshold": threshold,
            "typical_amount": run.load(PREPARE, "typical_amount"),
            "study": study.model_dump(),
            "promise": _promise(run, test_risk, test_scores).model_dump(),
            "probe": Probe(rows=made_up, probabilities=scorer.risk(typed).tolist()).model_dump(),
        }
    )
    return scorer
