"""The finished model: one fitted pipeline from a raw row to a calibrated probability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from kickbook.learn.calibration import Calibrator, cross_calibrate
from kickbook.learn.folds import Fold, Training, out_of_fold, preprocess_all, preprocess_folds
from kickbook.learn.parallel import fit_each


@dataclass(frozen=True)
class RiskModel:
    preprocessor: Any
    classifier: Any
    calibrator: Calibrator

    def decision_function(self, rows: pd.DataFrame) -> np.ndarray:
        """The classifier's own score, before calibration."""
        return self.classifier.decision_function(self.preprocessor.transform(rows))

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        risk = self.calibrator.predict(self.decision_function(rows))
        return np.column_stack([1 - risk, risk])


def fit_fold(classifier: Any, fold: Fold) -> Any:
    return clone(classifier).fit(fold.X, fold.y)


def finish(classifier: Any, training: Training) -> tuple[RiskModel, pd.DataFrame]:
    """Fit to every training row, and calibrate on out-of-fold scores.

    Also returns each training row's out-of-fold `score` and cross-fitted `probability`.
    """
    whole, folds = preprocess_all(training), preprocess_folds(training)
    final, *fitted = fit_each(fit_fold, [(fold,) for fold in [whole, *folds]], (classifier,))
    by_fold = [m.decision_function(fold.X_valid) for m, fold in zip(fitted, folds, strict=True)]
    scores = out_of_fold(len(training.rows), folds, by_fold)
    model = RiskModel(whole.preprocessor, final, Calibrator().fit(scores, training.labels))
    held_out = {"score": scores, "probability": cross_calibrate(scores, training)}
    return model, pd.DataFrame(held_out, index=training.rows.index)
