"""How models and columns are called on a page."""

NAMES = {
    "dummy": "Dummy",
    "logistic": "Logistic regression",
    "svm": "SVM",
    "xgboost": "XGBoost",
    "neural_net": "Neural net",
    "blend": "Blend",
    "embedding_net": "Embedding net",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "bayes_interactions": "Bayes, interactions",
    "bayes_squares": "Bayes, with squares",
    "bayes_horseshoe": "Bayes, horseshoe",
    "plain_net": "Plain network",
    "mixture_net": "Mixture network",
    "naive_bayes": "Naive Bayes",
    "forest": "Random forest",
    "forest_plus": "Forest with titles and tickets",
    "cv_f1": "CV F1",
    "cv_loss": "CV loss",
    "r_hat": "R-hat",
    "bulk_ess": "Bulk ESS",
    "none": "No treatment",
    "smote": "SMOTE",
    "mape": "MAPE",
    "rmse": "RMSE",
    "r2": "R²",
    "cpu_seconds": "CPU seconds",
    "knn": "KNN",
    "one_hot": "One-hot",
    "embedding_single": "1-d embedding",
    "embedding_max2": "2-d embedding",
    "embedding_max50": "50-d embedding",
    "auc": "AUC",
    "f1": "F1",
    "l1_ratio": "L1 ratio",
    "brier": "Brier",
    "sd": "SD",
}


def readable(key: str) -> str:
    """ "best_f1" as "Best F1". Only for the book's own keys, never for text from data."""
    if key in NAMES:
        return NAMES[key]
    text = " ".join(
        NAMES[word] if word in ("auc", "brier", "f1", "sd", "xgboost") else word
        for word in key.split("_")
    )
    return text[:1].upper() + text[1:]


def in_sentence(key: str) -> str:
    """A model's name in the middle of a sentence."""
    plain = {"logistic": "logistic regression", "svm": "the SVM"}
    plain |= {
        "bayes_interactions": "the Bayesian model with interactions",
        "bayes_squares": "the Bayesian model with squares",
        "bayes_horseshoe": "the horseshoe model",
        "plain_net": "the plain network",
        "mixture_net": "the mixture network",
        "naive_bayes": "naive Bayes",
        "forest": "the random forest",
        "forest_plus": "the forest with titles and tickets",
    }
    if key in ("dummy", "neural_net", "embedding_net", "blend"):
        return f"the {readable(key).lower()}"
    return plain.get(key) or NAMES.get(key) or key.replace("_", " ")
