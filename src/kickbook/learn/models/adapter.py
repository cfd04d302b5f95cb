"""Any scikit-learn classifier, in the form that tuning and calibration expect."""

from typing import Any, Self

import numpy as np
from scipy.special import logit
from sklearn.base import clone

from kickbook.learn.folds import Fold
from kickbook.learn.models.stepwise import Stepwise, Watch, calibrated_log_loss


class Adapted(Stepwise):
    """It trains in one epoch. Calibration comes later anyway, so trials are judged after it."""

    metric = "calibrated log loss"

    def __init__(self, estimator: Any, epochs: int = 1, seed: int = 0) -> None:
        self.estimator = estimator
        self.epochs = epochs
        self.seed = seed

    def settings(self) -> dict[str, Any]:
        return self.estimator.get_params()

    def with_settings(self, settings: dict[str, Any]) -> Self:
        return clone(self).set_params(estimator=clone(self.estimator).set_params(**settings))

    def train(self, fold: Fold, watch: Watch | None = None) -> Self:
        settings = self.settings()
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        self.fitted_ = clone(self.estimator).set_params(**dict.fromkeys(unseeded, self.seed))
        self.fitted_.fit(fold.X, fold.y)
        if watch:
            watch(calibrated_log_loss(self.decision_function(fold.X_valid), fold.y_valid))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        X = np.ascontiguousarray(X, dtype=np.float32)
        if hasattr(self.fitted_, "decision_function"):
            return self.fitted_.decision_function(X).astype(float)
        # A forest's or a neighbourhood's vote can be exactly 0 or 1.
        return logit(1e-3 + (1 - 2e-3) * self.fitted_.predict_proba(X)[:, 1].astype(float))


def adapted(model: Any) -> Stepwise:
    return model if isinstance(model, Stepwise) else Adapted(model)
