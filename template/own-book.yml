# What a reader's own book takes from this one, besides the files that every book has.
parts:
  Your results: [data, testing, sensitivity, robustness]
  How it works: [probabilities, logistic, svm, xgboost, neural-net, tuning, ensembles, imbalance]
last: [glossary, references]
notebooks: [prepare_table, tune_logistic, tune_svm, tune_xgboost, tune_neural_net, blend, ensembles,
            testing, sensitivity, robustness, imbalance, report, probabilities, tuning]
modules: [baseline, blending/*, tuned/*, experiments, leaks, near_copies, purchases, treatments,
          worked_tree]
