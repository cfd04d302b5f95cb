"""Four treatments of class imbalance, or none, applied alike to three kinds of model."""

from typing import Any, Self

import numpy as np
import torch
import xgboost
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator

from tuned.networks import NeuralNet, focal_loss

TREATMENTS = ["none", "class_weights", "focal_loss", "undersampling", "smote"]
FOCAL_GAMMA = 2.0
NET_STEPS = 800


class Treated(BaseEstimator):
    """All five minimise focal loss, which at gamma 0 is log loss with class weights alpha."""

    def __init__(self, model: str, treatment: str, seed: int) -> None:
        self.model = model
        self.treatment = treatment
        self.seed = seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if self.treatment == "undersampling":
            X, y = RandomUnderSampler(random_state=self.seed).fit_resample(X, y)
        elif self.treatment == "smote":
            neighbours = min(5, np.bincount(y).min() - 1)
            X, y = SMOTE(random_state=self.seed, k_neighbors=neighbours).fit_resample(X, y)
        self.alpha_ = 1 - float(y.mean()) if self.treatment == "class_weights" else 0.5
        self.gamma_ = FOCAL_GAMMA if self.treatment == "focal_loss" else 0.0
        fit = {"logistic": self._logistic, "xgboost": self._xgboost, "neural_net": self._net}
        self.fitted_: Any = fit[self.model](X, y)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        if self.model == "logistic":
            return X @ self.fitted_[1:] + self.fitted_[0]
        if self.model == "xgboost":
            return self.fitted_.inplace_predict(X, predict_type="margin").astype(float)
        return self.fitted_.decision_function(X)

    def _weights(self, y: Any) -> Any:
        return y * self.alpha_ + (1 - y) * (1 - self.alpha_)

    def _total_loss(self, logits: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        """Scaled so that the rows' class weights average 1."""
        return focal_loss(logits, y, self.alpha_, self.gamma_) * len(y) / self._weights(y).mean()

    def _logistic(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        # Centred columns take L-BFGS far fewer steps.
        center = X.mean(axis=0)
        rows, labels = torch.tensor(X - center), torch.tensor(y, dtype=torch.float32)
        weights = torch.zeros(X.shape[1] + 1, requires_grad=True)
        optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

        def penalised_loss() -> torch.Tensor:
            optimizer.zero_grad()
            loss = self._total_loss(rows @ weights[1:] + weights[0], labels)
            loss = (loss + weights[1:].square().sum() / 2) / len(y)
            loss.backward()
            return loss

        optimizer.step(penalised_loss)
        fitted = weights.detach().numpy().astype(float)
        return np.r_[fitted[0] - center @ fitted[1:], fitted[1:]]

    def _xgboost(self, X: np.ndarray, y: np.ndarray) -> xgboost.Booster:
        labels = torch.tensor(y, dtype=torch.float32)

        def derivatives(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            logits = torch.tensor(scores, requires_grad=True)
            loss = self._total_loss(logits, labels)
            (gradient,) = torch.autograd.grad(loss, logits, create_graph=True)
            (curvature,) = torch.autograd.grad(gradient.sum(), logits)
            # Focal loss is not convex everywhere, and a Newton step needs it to be.
            return gradient.detach().numpy(), curvature.clamp(min=1e-3).numpy()

        settings = {"learning_rate": 0.08, "max_depth": 4, "colsample_bytree": 0.5}
        settings |= {"max_bin": 64, "seed": self.seed}
        rows = xgboost.QuantileDMatrix(X, y, max_bin=64)
        if self.gamma_:
            return xgboost.train(settings | {"base_score": 0}, rows, 150, obj=derivatives)
        rows.set_weight(self._weights(y) / self._weights(y).mean())
        log_loss = {"objective": "binary:logistic", "base_score": 0.5}
        return xgboost.train(settings | log_loss, rows, 150)

    def _net(self, X: np.ndarray, y: np.ndarray) -> NeuralNet:
        # Resampling changes an epoch's length, so the number of steps is what is held equal.
        net = NeuralNet(focal_alpha=self.alpha_, focal_gamma=self.gamma_, seed=self.seed)
        net.set_params(learning_rate=2e-3, batch_size=min(1024, max(len(y) // 8, 8)))
        steps_an_epoch = -(-len(y) // net.batch_size)
        steps = NET_STEPS * net.batch_size // 1024
        return net.set_params(epochs=max(round(steps / steps_an_epoch), 10)).fit(X, y)
