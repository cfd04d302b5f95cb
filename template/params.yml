# Lasting settings, for the whole book or for one chapter. Each page ends with those that it uses.
#
# seed: 7
# xgboost: {n_trials: 200}
# blend: {time_limit: 600}
