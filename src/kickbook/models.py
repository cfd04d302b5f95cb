"""What a model is built from, and how it is tuned and calibrated."""

from typing import TYPE_CHECKING

from kickbook import _lazily

if TYPE_CHECKING:
    from kickbook.learn.calibration import Calibrator, cross_calibrate, cross_fit, even_odds
    from kickbook.learn.final import RiskModel, finish, fit_fold, on_scale_of
    from kickbook.learn.models.adapter import adapted
    from kickbook.learn.models.minibatch import MinibatchModule, seeded, train
    from kickbook.learn.models.stepwise import (
        Classifier,
        Stepwise,
        Watch,
        calibrated_log_loss,
        class_weights,
        log_losses,
    )
    from kickbook.learn.tuning.search import Search, tune

__getattr__, __all__ = _lazily(__file__)
