# Figures published by Ahmet Zamanis, "Imbalanced classification with deep learning: used cars
# problem" (2023), github.com/AhmetZamanis/UsedCarKicksClassification.

# Identifies the study's 14,414 test cars. Its figures are shown beside no others.
test_rows: 2d49f39adfce4b13
payoffs: {margin: 0.1, salvage: 0.2}

results:
  dummy: {average_precision: 0.1226, weighted_brier: 0.3925, brier_skill: 0, best_f1: 0.2184, precision: 0.1226, recall: 1, f1_threshold: 0.1226, best_profit: 24600, cars_bought: 300, profit_threshold: 0.13}
  logistic: {average_precision: 0.4166, weighted_brier: 0.1961, brier_skill: 0.5004, best_f1: 0.4060, precision: 0.3877, recall: 0.4261, f1_threshold: 0.5926, best_profit: 3261800, cars_bought: 10200, profit_threshold: 0.47}
  svm: {average_precision: 0.3445, weighted_brier: 0.2098, brier_skill: 0.4654, best_f1: 0.3694, precision: 0.3469, recall: 0.3950, f1_threshold: 0.6205, best_profit: 2754600, cars_bought: 10000, profit_threshold: 0.48}
  xgboost: {average_precision: 0.4704, weighted_brier: 0.1914, brier_skill: 0.5123, best_f1: 0.4318, precision: 0.4443, recall: 0.4199, f1_threshold: 0.6399, best_profit: 3329000, cars_bought: 8800, profit_threshold: 0.44}
  neural_net: {average_precision: 0.4376, weighted_brier: 0.2807, brier_skill: 0.2848, best_f1: 0.4094, precision: 0.4124, recall: 0.4063, f1_threshold: 0.2233, best_profit: 3244500, cars_bought: 9400, profit_threshold: 0.15}

# The best of 500 trials for each model.
settings:
  logistic: {alpha: 0.0028034, l1_ratio: 0.00029228, epochs: 20}
  svm: {alpha: 0.00037092, l1_ratio: 0.13296, epochs: 16}
  xgboost: {learning_rate: 0.22905, max_depth: 5, min_child_weight: 6, gamma: 0.00288, reg_alpha: 0.01342, reg_lambda: 1.6294, subsample: 0.9745, colsample_bytree: 0.4027, epochs: 22}
  neural_net: {n_layers: 3, log2_width: 3, learning_rate: 0.016709, weight_decay: 0.00031829, dropout: 0.023997, focal_alpha: 0.49216, focal_gamma: 0.14083, epochs: 17}

# Not from the study: reference runs of other tools on its split, made once for this book on 2
# cores, from the raw columns without the Current valuations. Profit is at a threshold of 1/9.
peers:
  - {tool: "AutoGluon 1.6.3: best_quality, 600 s, no stacking, trees only", average_precision: 0.497, auc: 0.787, log_loss: 0.290, profit: 3510000, fit_seconds: 634}
  - {tool: "CatBoost 1.2.10: defaults", average_precision: 0.496, auc: 0.787, log_loss: 0.290, profit: 3430000, fit_seconds: 112}
  - {tool: "mljar-supervised 1.3.2: Explain mode", average_precision: 0.273, auc: 0.720, log_loss: 0.338, profit: 2500000, fit_seconds: 79}
# With its default bagging; its blend weights were not cross-fitted.
autogluon_out_of_fold_log_loss: 0.2907
