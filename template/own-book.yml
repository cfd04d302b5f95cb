# What a reader's own book takes from this one, besides the files that every book has.
chapters: [data, logistic, svm, xgboost, neural-net, tuning, ensembles, testing, sensitivity,
           robustness, imbalance, references]
notebooks: [prepare_table, tune_logistic, tune_svm, tune_xgboost, tune_neural_net, blend, ensembles,
            testing, sensitivity, robustness, imbalance, report, tuning]
modules: [baseline, blending/*, tuned/*, experiments, leaks, near_copies, purchases, treatments,
          worked_tree]
