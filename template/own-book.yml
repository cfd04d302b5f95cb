# What a reader's own book takes from this one, besides the files that every book has.
chapters: [data, probabilities, logistic, svm, xgboost, neural-net, ensembles, testing, sensitivity, robustness,
           imbalance, glossary, references]
notebooks: [prepare_table, tune_logistic, tune_svm, tune_xgboost, tune_neural_net, blend, ensembles,
            testing, sensitivity, robustness, imbalance, probabilities, report]
modules: [baseline, blending/*, tuned/*, experiments, leaks, near_copies, purchases, treatments,
          worked_tree]
