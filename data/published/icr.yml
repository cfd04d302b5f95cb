# Figures published by Bao Quan in notes on Kaggle's ICR competition (2023),
# github.com/beekill95/age_related_conditions. Losses are balanced log losses.

# The measurements that the study multiplied together, picked from a posterior on all patients.
chosen: [BQ, CR, DI, DU, CD, CH, DN, DL, EE, EP, FI, GE, GF]

# The cross-validated figures choose the epoch, and the best of 10 restarts, on the scored fold.
results:
  bayes_interactions: {public_leaderboard: 0.25, private_leaderboard: 0.45}
  bayes_squares: {public_leaderboard: 0.24, private_leaderboard: 0.47}
  plain_net: {cv_f1: 0.91, cv_loss: 0.27, public_leaderboard: 0.29, private_leaderboard: 0.56}
  mixture_net: {cv_f1: 0.91, cv_loss: 0.30, public_leaderboard: 0.35, private_leaderboard: 0.54}

# The competition's winning score on the private leaderboard.
winner: 0.306
