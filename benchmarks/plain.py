"""The plain way to tune the four models, as the used-car study describes it.

Every trial preprocesses its folds again, trials run one at a time, and Lightning reads rows through
a DataLoader. The libraries keep their own defaults, so they may use every core.
"""

import logging
import warnings
from collections.abc import Callable
from functools import partial

import lightning
import numpy as np
import optuna
import torch
import xgboost
from lightning.pytorch.plugins.environments import LightningEnvironment
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.base import clone
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import hinge_loss, log_loss
from sklearn.utils.class_weight import compute_sample_weight
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import BinaryAveragePrecision

from tuned.networks import focal_loss, selu_layers

balanced = partial(compute_sample_weight, "balanced")

PENALTY = {"alpha": FloatDistribution(5e-5, 0.5, log=True), "l1_ratio": FloatDistribution(0, 1)}
# The study's own. The book's spaces contain them.
SPACES = {
    "logistic": PENALTY,
    "svm": PENALTY,
    "xgboost": {
        "learning_rate": FloatDistribution(0.05, 0.3),
        "max_depth": IntDistribution(2, 20),
        "min_child_weight": IntDistribution(1, 20, log=True),
        "gamma": FloatDistribution(5e-5, 0.5, log=True),
        "reg_alpha": FloatDistribution(5e-5, 1, log=True),
        "reg_lambda": FloatDistribution(0, 2),
        "subsample": FloatDistribution(0.5, 1),
        "colsample_bytree": FloatDistribution(0.25, 1),
    },
    "neural_net": {
        "n_layers": IntDistribution(1, 3),
        "log2_width": IntDistribution(1, 6),
        "learning_rate": FloatDistribution(5e-4, 5e-2),
        "weight_decay": FloatDistribution(5e-5, 1e-2, log=True),
        "dropout": FloatDistribution(1e-3, 0.25, log=True),
        "focal_alpha": FloatDistribution(0, 1),
        "focal_gamma": FloatDistribution(0, 4),
    },
}
# What else the book's models need, to be fitted as a plain trial was.
FIXED = {
    "logistic": {"balanced": True},
    "xgboost": {"max_bin": 256},
    "neural_net": {"averaging": 0},
}


class Stopper:
    """Keeps a fold's best score, reports each to the pruner, and says when patience runs out."""

    def __init__(self, trial, patience: int, tolerance: float, sign: int) -> None:
        self.trial, self.patience, self.tolerance, self.sign = trial, patience, tolerance, sign
        self.best, self.epoch, self.stalled = -sign * np.inf, 0, 0

    def __call__(self, score: float) -> bool:
        improved = self.sign * (score - self.best) > self.tolerance
        self.best, self.stalled = (score, 0) if improved else (self.best, self.stalled + 1)
        if self.trial:
            self.trial.report(score, self.epoch)
            if self.trial.should_prune():
                raise optuna.TrialPruned
        self.epoch += 1
        return self.stalled >= self.patience


def sgd(loss: str, params, X, y, X_valid, y_valid, stop: Stopper, seed: int) -> None:
    if loss == "hinge":
        basis = RBFSampler(gamma="scale", n_components=100, random_state=seed)
        X, X_valid = basis.fit_transform(X), basis.transform(X_valid)
    model = SGDClassifier(loss, penalty="elasticnet", random_state=seed, **params)
    weights, valid_weights = balanced(y), balanced(y_valid)
    for _ in range(1000):
        model.partial_fit(X, y, [0, 1], weights)
        if loss == "hinge":
            score = hinge_loss(
                y_valid, model.decision_function(X_valid), sample_weight=valid_weights
            )
        else:
            score = log_loss(y_valid, model.predict_proba(X_valid), sample_weight=valid_weights)
        if stop(score):
            return


def boosted(params, X, y, X_valid, y_valid, stop: Stopper, seed: int) -> None:
    class Watch(xgboost.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log) -> bool:
            return stop(evals_log["validation_0"]["logloss"][-1])

    model = xgboost.XGBClassifier(
        n_estimators=5000, random_state=seed, callbacks=[Watch()], **params
    )
    watched = {"eval_set": [(X_valid, y_valid)], "sample_weight_eval_set": [balanced(y_valid)]}
    model.fit(X, y, sample_weight=balanced(y), verbose=False, **watched)


class Network(lightning.LightningModule):
    def __init__(self, n_inputs: int, params, stop: Stopper) -> None:
        super().__init__()
        self.params, self.stop, self.precision = params, stop, BinaryAveragePrecision()
        shape = params["n_layers"], 2 ** params["log2_width"], params["dropout"]
        self.layers = selu_layers(n_inputs, *shape)

    def training_step(self, batch):
        X, y = batch
        return focal_loss(self.layers(X), y, self.params["focal_alpha"], self.params["focal_gamma"])

    def validation_step(self, batch) -> None:
        X, y = batch
        self.precision.update(self.layers(X).sigmoid(), y.long())

    def on_validation_epoch_end(self) -> None:
        self.trainer.should_stop = self.stop(self.precision.compute().item())
        self.precision.reset()

    def configure_optimizers(self):
        rate = self.params["learning_rate"]
        adam = torch.optim.Adam(self.parameters(), rate, weight_decay=self.params["weight_decay"])
        cycle = torch.optim.lr_scheduler.CyclicLR(
            adam, rate, 5 * rate, 200, mode="exp_range", gamma=0.99995, cycle_momentum=False
        )
        return [adam], [{"scheduler": cycle, "interval": "step"}]


def network(params, X, y, X_valid, y_valid, stop: Stopper, seed: int) -> None:
    def loader(*arrays, shuffle: bool) -> DataLoader:
        rows = TensorDataset(*(torch.tensor(np.array(a), dtype=torch.float32) for a in arrays))
        return DataLoader(rows, batch_size=1024, shuffle=shuffle)

    torch.manual_seed(seed)
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*does not have many workers|.*LeafSpec")
        alone = [LightningEnvironment()]
        lightning.Trainer(accelerator="cpu", max_epochs=100, barebones=True, plugins=alone).fit(
            Network(X.shape[1], params, stop),
            loader(X, y, shuffle=True),
            loader(X_valid, y_valid, shuffle=False),
        )


# The function that trains one fold, then patience, tolerance, and 1 if higher is better.
MODELS: dict[str, tuple[Callable[..., None], int, float, int]] = {
    "logistic": (partial(sgd, "log_loss"), 10, 1e-4, -1),
    "svm": (partial(sgd, "hinge"), 10, 1e-4, -1),
    "xgboost": (boosted, 50, 0.0, -1),
    "neural_net": (network, 10, 1e-4, 1),
}


def tune(name: str, training, n_trials: int, seed: int) -> optuna.Study:
    train_fold, *stopping = MODELS[name]
    rows, y = training.rows, training.labels.to_numpy()

    def objective(trial: optuna.Trial) -> float:
        scores, epochs = [], []
        for train, valid in training.splits():
            preprocessor = clone(training.preprocessor)
            X = preprocessor.fit_transform(rows.iloc[train], y[train])
            X_valid = preprocessor.transform(rows.iloc[valid])
            stop = Stopper(None if scores else trial, *stopping)
            train_fold(trial.params, X, y[train], X_valid, y[valid], stop, seed)
            scores.append(stop.best)
            epochs.append(stop.epoch - stop.stalled)
        trial.set_user_attr("epochs", round(np.median(epochs)))
        return float(np.mean(scores))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        study_name=name,
        direction="maximize" if stopping[-1] > 0 else "minimize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.HyperbandPruner(),
    )
    for _ in range(n_trials):
        trial = study.ask(SPACES[name])
        try:
            study.tell(trial, objective(trial))
        except optuna.TrialPruned:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    return study
