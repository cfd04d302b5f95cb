"""The finished model: one fitted pipeline from a raw row to a calibrated probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from kickbook.compute.parallel import fit_each
from kickbook.learn.calibration import Calibrator, cross_calibrate
from kickbook.learn.folds import Fold, Training, out_of_fold, preprocess_all, preprocess_folds
from kickbook.learn.models.adapter import adapted


@dataclass(frozen=True)
class RiskModel:
    """From raw rows to calibrated probabilities."""

    preprocessor: Any
    classifier: Any
    calibrator: Calibrator

    def decision_function(self, rows: pd.DataFrame) -> np.ndarray:
        """The classifier's own score, before calibration."""
        return self.classifier.decision_function(self.preprocessor.transform(rows))

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        risk = self.calibrator.predict(self.decision_function(rows))
        return np.column_stack([1 - risk, risk])

    def refitted(self, training: Training) -> "RiskModel":
        """The same settings, learnt from other rows."""
        return finish(clone(self.classifier), training)[0]

    def n_used(self, n_rows: int) -> int:
        """How many of the rows that it is given it learns from."""
        return n_rows


@dataclass(frozen=True)
class Fitted:
    classifier: Any
    # Of its scores on its own training rows.
    quantiles: np.ndarray
    held_out_scores: np.ndarray


def fit_fold(fold: Fold, classifier: Any) -> Fitted:
    """A copy of the classifier, fitted to one fold, with its held-out scores."""
    fitted = clone(classifier).fit(fold.X, fold.y)
    quantiles = np.quantile(fitted.decision_function(fold.X), np.linspace(0, 1, 201))
    held_out = fitted.decision_function(fold.X_valid) if len(fold.valid) else np.empty(0)
    return Fitted(fitted, quantiles, held_out)


def on_scale_of(reference: Fitted, fits: Sequence[Fitted]) -> list[np.ndarray]:
    """Each fit's held-out scores, on the scale of the reference's.

    Two fits can rank alike and still score on other scales, as networks often do. A calibrator
    would then suit the fold models and not the final one. Matching the quantiles of their
    training scores mends that, and reads no label.
    """
    return [np.interp(fit.held_out_scores, fit.quantiles, reference.quantiles) for fit in fits]


def finish(classifier: Any, training: Training) -> tuple[RiskModel, pd.DataFrame]:
    """Fit any classifier to every training row, and calibrate on out-of-fold scores.

    Also returns each training row's out-of-fold `score` and cross-fitted `probability`.
    """
    whole, folds = preprocess_all(training), preprocess_folds(training, training.judging_splits())
    final, *fits = fit_each(fit_fold, [(fold, adapted(classifier)) for fold in [whole, *folds]])
    scores = out_of_fold(len(whole.y), folds, on_scale_of(final, fits))
    calibrator = Calibrator(shift=training.weights.shift).fit(scores, training.labels)
    model = RiskModel(whole.preprocessor, final.classifier, calibrator)
    held_out = {"score": scores, "probability": cross_calibrate(scores, training)}
    return model, pd.DataFrame(held_out, index=training.rows.index)
