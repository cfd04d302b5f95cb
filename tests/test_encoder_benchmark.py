import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import REPOSITORY
from scipy import sparse, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from kickbook.book.notebook_file import all_parameters
from kickbook.book.settings import check
from kickbook.compute import cache
from kickbook.data import datasets
from kickbook.errors import BookError
from kickbook.evaluate.intervals import Estimate

from encoders import grid as encoder_grid
from encoders.choices import all_classifiers, all_encoders
from encoders.classifiers import BinnedForest, Neighbours
from encoders.fold_draws import draw_means, mean_ranks
from encoders.grid import score_grid
from encoders.tasks import choose, described_tasks, folds, sample

METRICS = ["accuracy", "f1", "auc"]
PETS = "Name,Age,Kind,Speed\nRex,3,dog,0\nNo Name yet,,cat,4\n,5,,2\nTom,1,cat,\n"
TASK = {
    "dataset": "titanic",
    "target": "Speed",
    "positive": [0, 2],
    "numbers": ["Age"],
    "categories": ["Kind"],
}


def picked(catalogue, *names):
    return {name: catalogue[name] for name in names}


def grid(task, encoders, classifiers, protocol="corrected", n_trees=10):
    return score_grid(
        *task,
        folds("task", task[1], protocol, 0),
        picked(all_encoders(protocol, 0), *encoders),
        picked(all_classifiers(n_trees, 0), *classifiers),
    )


@pytest.fixture
def towns():
    random = np.random.default_rng(0)
    town, size = random.integers(20, size=1000), random.normal(size=1000)
    rows = pd.DataFrame({"size": size, "town": [f"{number:02}" for number in town]})
    return rows, pd.Series(random.logistic(size=1000) < 6 * (town % 2) - 4 + size).astype(int)


@pytest.fixture
def computed(monkeypatch):
    """Does the grid's work in this process, and records how many models each encoding served."""
    served = []

    def here(function, cases, shared):
        served.extend(len(models) for _, _, models, _ in cases)
        return [function(*shared, *case) for case in cases]

    monkeypatch.setattr(encoder_grid, "fit_each", here)
    return served


def test_the_grid_equals_one_cross_validation_for_each_cell(towns):
    results = grid(towns, ["one_hot", "target"], ["logistic", "lightgbm"])
    assert len(results) == 2 * 2 * 5
    for (name, model), cell in results.groupby(["encoder", "classifier"]):
        pipeline = make_pipeline(all_encoders("corrected", 0)[name], all_classifiers(10, 0)[model])
        scoring = {"accuracy": "accuracy", "f1": "f1", "auc": "roc_auc"}
        splits = folds("task", towns[1], "corrected", 0)
        plain = cross_validate(pipeline, *towns, cv=splits, scoring=scoring)
        for metric in METRICS:
            assert cell[metric].to_numpy() == pytest.approx(plain[f"test_{metric}"])
        assert set(cell["width"]) == {21 if name == "one_hot" else 2}


def test_only_new_cells_are_computed(towns, computed, tmp_path):
    cache.keep_in(tmp_path)
    first = grid(towns, ["ordinal"], ["logistic", "knn"])
    assert computed == [2] * 5
    second = grid(towns, ["count", "ordinal"], ["logistic", "knn"])
    assert computed == [2] * 10
    pd.testing.assert_frame_equal(second.loc[["ordinal"]], first)
    grid(towns, ["ordinal"], ["knn", "lightgbm"])
    assert computed[10:] == [1] * 5
    grid((towns[0], 1 - towns[1]), ["ordinal"], ["knn"])
    assert computed[15:] == [1] * 5


def test_native_categories_reach_lightgbm_alone(towns, computed):
    stump = {"lightgbm": all_classifiers(1, 0)["lightgbm"].set_params(num_leaves=2)}
    encoders = picked(all_encoders("corrected", 0), "native", "ordinal")
    models = stump | picked(all_classifiers(1, 0), "knn")
    auc = score_grid(*towns, folds("task", towns[1], "corrected", 0), encoders, models)["auc"]
    # Odd towns against even ones is one cut for categories, and many for codes.
    means = auc.groupby(["encoder", "classifier"]).mean()
    assert means["native", "lightgbm"] > 0.8 > means["ordinal", "lightgbm"]
    assert set(auc.xs("native").index.unique("classifier")) == {"lightgbm"}


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("n", "width"), [(300, 12), (300, 400), (11, 12)])
def test_neighbours_match_scikit_learn(stored, n, width):
    random, shape = np.random.default_rng(0), (n + 70, width)
    X = random.normal(size=shape) * (random.random(shape) < [1] + [0.3] * (width - 1))
    y = random.integers(2, size=n)
    ours = Neighbours(10).fit(stored(X[:n]), y).predict_proba(stored(X[n:]))
    assert ours == pytest.approx(KNeighborsClassifier(10).fit(X[:n], y).predict_proba(X[n:]))


def test_the_forest_predicts_like_scikit_learns():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 9))
    y = (random.logistic(size=4000) < 2 * X[:, 0] * X[:, 1] + 2 * X[:, 2] - 1).astype(int)
    ours, theirs = (
        forest.fit(X[:2000], y[:2000]).predict_proba(X[2000:])[:, 1]
        for forest in (BinnedForest(), RandomForestClassifier(max_depth=10, random_state=0))
    )
    assert np.abs(ours - theirs).mean() < 0.05
    assert roc_auc_score(y[2000:], ours) == pytest.approx(roc_auc_score(y[2000:], theirs), abs=0.01)


def test_a_difference_of_draws_has_the_corrected_t_interval():
    by_fold = pd.DataFrame([[0.80, 0.70, 0.90, 0.75, 0.85], [0.79, 0.66, 0.90, 0.72, 0.83]])
    first, second = draw_means(by_fold, 200_000, np.random.default_rng(0)).to_numpy()
    gap = Estimate.of(first - second)
    # The differences 0.01, 0.04, 0, 0.03 and 0.02 have mean 0.02 and variance 0.00025.
    half = stats.t.ppf(0.975, 4) * np.sqrt(0.00025 * (1 / 5 + 1 / 4))
    assert [gap.low, gap.value, gap.high] == pytest.approx(
        [0.02 - half, 0.02, 0.02 + half], abs=6e-4
    )


def test_mean_ranks_by_hand():
    cells = pd.MultiIndex.from_product([["s", "t"], ["a", "b", "c"]], names=["task", "encoder"])
    certain = np.repeat([[0.9], [0.8], [0.7], [0.999999], [1], [0.7]], 401, axis=1)
    ranks = mean_ranks(pd.DataFrame(certain, cells), np.random.default_rng(0))
    a, b, c = (Estimate.of(line) for line in ranks.to_numpy())
    assert (a, b, c) == (Estimate(1.25, 1, 1.5), Estimate(1.75, 1.5, 2), Estimate(3, 3, 3))


def test_the_protocols_folds():
    labels = pd.Series(([1] * 2 + [0] * 18) * 3 + ([1] * 12 + [0] * 8) + [1] * 2 + [0] * 18)
    assert [list(held) for _, held in folds("t", labels, "published", 0)][1] == list(range(20, 40))
    for train, held_out in folds("t", labels, "corrected", 0):
        assert labels[held_out].sum() == 4
        assert sorted([*train, *held_out]) == list(range(100)) and list(train) != sorted(train)
    with pytest.raises(BookError, match="fold of one class"):
        folds("t", labels.sort_values(), "published", 0)
    with pytest.raises(BookError, match="2 rows of one class"):
        sample("t", labels[:20].to_frame(), labels, None)


def read_pets(book, content=PETS, **changes):
    (book / "data/encoder_tasks.yml").write_text(yaml.safe_dump({"pets": TASK | changes}))
    (book / "pets.csv").write_text(content)
    return described_tasks()["pets"].read(book / "pets.csv")


def test_a_description_becomes_rows(book):
    derived = {
        "Initial": {"column": "Name", "pattern": "^(.)"},
        "Nameless": {"column": "Name", "pattern": "(?i)^$|no name"},
        "NoAge": {"column": "Age", "pattern": "^$"},
    }
    rows, labels = read_pets(book, derived=derived)
    assert labels.tolist() == [1, 0, 1]
    assert rows.astype(object).fillna("gap").to_dict("list") == {
        "Age": [3, "gap", 5],
        "Kind": ["dog", "cat", "gap"],
        "Initial": ["R", "N", "gap"],
        "Nameless": ["False", "True", "True"],
        "NoAge": ["False", "True", "False"],
    }


def test_a_file_without_a_header(book):
    header, body = PETS.split("\n", 1)
    rows, _ = read_pets(book, body, header=header.split(","))
    pd.testing.assert_frame_equal(rows, read_pets(book)[0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"categories": ["Knd"]}, "no column 'Knd'. Did you mean 'Kind'"),
        ({"categories": []}, "'pets': categories"),
        ({"categories": ["Kind", "speed"]}, "'speed' is listed twice"),
        ({"numbers": ["Name"]}, "'Rex'"),
        ({"positive": [7]}, "'Speed' has no class '7'"),
        ({"dataset": "titanik"}, "Did you mean 'titanic'"),
        ({"catgories": ["Kind"]}, "catgories"),
        ({"derived": {"x": {"column": "Name", "pattern": "("}}}, "regular expression"),
        ({"derived": {"x": {"column": "Speed", "pattern": "4"}}}, "derived from the target"),
    ],
)
def test_a_bad_description_gets_one_line(book, changes, message):
    with pytest.raises(BookError, match=message) as error:
        read_pets(book, PETS + PETS.split("\n", 1)[1] * 9, **changes)
    assert "\n" not in str(error.value)


def test_choosing_by_name():
    for typed in (["knn", "logistic"], "knn,logistic", "[knn, 'logistic', knn]"):
        wanted = check({"classifiers": typed}, all_parameters(REPOSITORY), "")["classifiers"]
        assert choose("classifier", wanted, all_classifiers(1, 0)) == ["logistic", "knn"]
    with pytest.raises(BookError, match=r"Unknown encoder 'onehot'. Did you mean 'one_hot'"):
        choose("encoder", ["onehot"], all_encoders("corrected", 0))
    with pytest.raises(BookError, match="Bad value"):
        check({"tasks": []}, all_parameters(REPOSITORY), "")


def real_task(name, real_file):
    task = described_tasks()[name]
    return task.read(real_file(datasets.describe_dataset(task.dataset).path))


@pytest.mark.parametrize(
    ("name", "n_rows", "n_positive", "n_numbers", "n_categories"),
    [
        ("adult", 32_561, 7841, 6, 8),
        ("mushrooms", 8124, 4208, 0, 22),
        ("titanic", 891, 342, 2, 8),
        ("hr_analytics", 19_158, 4777, 2, 10),
        ("petfinder", 14_993, 10_796, 4, 17),
        ("cars", 72_983, 8976, 9, 15),
    ],
)
def test_the_real_tasks(name, n_rows, n_positive, n_numbers, n_categories, real_file, book):
    rows, labels = real_task(name, real_file)
    assert (len(rows), labels.sum()) == (n_rows, n_positive)
    assert rows.dtypes.astype(str).tolist() == ["float64"] * n_numbers + ["str"] * n_categories


def test_titanic_matches_the_published_figures(real_file, book, computed):
    task, encoders = real_task("titanic", real_file), ["ordinal", "one_hot", "target"]
    results = grid(task, encoders, ["logistic", "knn", "lightgbm"], "published", n_trees=100)
    ours = results["auc"].groupby(["encoder", "classifier"]).agg(["mean", "std"])
    path = REPOSITORY / "data/published/encoders.csv"
    theirs = pd.read_csv(path, comment="#", index_col=[0, 1, 2]).xs("titanic").loc[ours.index]
    assert ours.to_numpy() == pytest.approx(theirs[["auc", "auc_sd"]].to_numpy(), abs=0.01)
