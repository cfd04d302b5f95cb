# Accuracies published in github.com/morleythomas/NNforTitanic (2022).

# The best of a grid search, by 5-fold cross-validation.
baselines: {naive_bayes: 0.71, logistic: 0.80, forest: 0.83}

# On the one split that also chose the architecture.
network: {correct: 155, passengers: 179}
