# Lasting settings, for the whole book or for one chapter. docs/parameters.md lists them all.
#
# seed: 7
# xgboost: {n_trials: 200}
# sensitivity: {margin: 0.12, salvage: 0.3}
