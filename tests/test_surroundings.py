"""The book among other programs: schedulers, runners, installers, and a terminal kept quiet."""

import os
import re
import subprocess
import tomllib
from importlib import metadata

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from conftest import REPOSITORY, enter
from packaging.requirements import Requirement

from kickbook.commands import cli
from kickbook.compute.cache import library_versions
from kickbook.learn.features.preprocess import table_preprocessors
from kickbook.learn.folds import Fold
from kickbook.learn.splits import Splitter

from blending.network import EmbeddingNet
from tuned.networks import NeuralNet

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]


def numbers(n_rows=200):
    X = np.random.default_rng(0).normal(size=(n_rows, 3)).astype(np.float32)
    return X, (X[:, 0] > 0).astype(int)


def test_a_network_trains_inside_a_slurm_job_of_several_tasks(monkeypatch):
    alone = NeuralNet(epochs=1).train(Fold(*numbers())).decision_function(numbers()[0])
    monkeypatch.setenv("SLURM_NTASKS", "8")
    monkeypatch.setenv("SLURM_JOB_NAME", "book")
    monkeypatch.setenv("SLURM_PROCID", "3")
    in_job = NeuralNet(epochs=1).train(Fold(*numbers())).decision_function(numbers()[0])
    np.testing.assert_array_equal(in_job, alone)


def test_a_network_trains_on_read_only_rows_without_a_warning():
    X, y = numbers()
    X.flags.writeable = False
    torch.set_warn_always(True)  # or only the first test to meet the warning would see it
    try:
        network = NeuralNet(epochs=2).train(Fold(X, y, X, y), watch=lambda score: False)
    finally:
        torch.set_warn_always(False)
    assert np.isfinite(network.decision_function(X)).all()


def test_a_column_that_is_empty_in_training_brings_no_warning_and_no_effect():
    X, y = numbers()
    rows = pd.DataFrame({"x": X[:, 0], "empty": np.nan})
    plain, rich = table_preprocessors(dict.fromkeys(rows, "number"), [], Splitter(0))
    assert np.isfinite(plain.fit_transform(rows, y)).all(axis=None)
    features = rich.fit_transform(rows, y)
    network = EmbeddingNet(epochs=1).fit(features, y)
    filled = network.decision_function(rich.transform(rows.assign(empty=2.0)))
    np.testing.assert_array_equal(filled, network.decision_function(features))


def test_a_new_books_kernel_is_encrypted(tmp_path, monkeypatch):
    cli.main(["new", str(tmp_path)])
    enter(tmp_path, monkeypatch)
    (tmp_path / "_quarto.yml").write_text("project: {type: default}\nexecute: {daemon: false}")
    (tmp_path / "page.qmd").write_text(
        "```{python}\nprint('keys:', bool(get_ipython().kernel.parent.curve_secretkey))\n```"
    )
    command = ["quarto", "render", "page.qmd", "--to", "markdown"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "TCP" not in result.stderr, result.stderr
    assert "keys: True" in (tmp_path / "page.md").read_text()


def test_make_ignores_an_exported_conda_or_env_but_takes_one_from_its_command_line(tmp_path):
    (tmp_path / "micromamba").touch(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    exported = {"PATH": path, "CONDA": "/usr/share/miniconda", "ENV": "/etc/shinit"}

    def commands(*arguments):
        dry_run = ["make", "--dry-run", "lint", *arguments]
        return subprocess.check_output(dry_run, cwd=REPOSITORY, env=exported, text=True)

    assert f'"{tmp_path}/micromamba" run  -n kickbook mypy' in commands()
    assert '"/x/conda" run --no-capture-output -n y mypy' in commands("CONDA=/x/conda", "ENV=y")


def test_pip_and_conda_install_the_same_releases():
    wanted = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["quarto"])
    pins = {each.name: str(each.specifier) for each in wanted}
    loose = {name for name, pin in pins.items() if not pin.startswith("==")}
    plumbing = {"jupyter-client", "packaging", "requests", "tenacity", "threadpoolctl", "urllib3"}
    assert loose <= plumbing | {"jsonschema", "pillow", "psutil", "wcwidth"}
    on_pypi = {"pytorch-cpu": "torch", "py-xgboost": "xgboost", "quarto": "quarto-cli"}
    listed = yaml.safe_load((REPOSITORY / "environment.yml").read_text())["dependencies"]
    conda = dict(re.findall(r"'([\w-]+)=([\d.]+)", str(listed)))
    del conda["python"]
    assert {"lightgbm", "py-xgboost", "pytorch-cpu", "scikit-learn"} <= set(conda)
    assert all(pins[on_pypi.get(name, name)] == f"=={conda[name]}" for name in conda)


def test_library_versions_are_releases_and_not_builds(monkeypatch):
    requires = ["torch==2.1", "xgboost==3.4", "packaging>=24", "ruff==1; extra == 'dev'"]
    monkeypatch.setattr(metadata, "requires", lambda name: requires)

    def versions(installed):
        def version(name):
            if name not in installed:
                raise metadata.PackageNotFoundError(name)
            return installed[name]

        monkeypatch.setattr(metadata, "version", version)
        return library_versions.__wrapped__()

    plain = {"torch": "2.1", "xgboost": "3.4"}
    assert versions(plain | {"packaging": "99"}) == plain
    assert versions({"torch": "2.1+cu126", "xgboost-cu12": "3.4"}) == plain
    assert versions({"torch": "2.1.post100", "xgboost-cpu": "3.4"}) == plain
    assert versions(plain | {"torch": "2.2"}) != plain
    with pytest.raises(ModuleNotFoundError, match="torch is not installed"):
        versions({"torch-cpu": "2.1", "xgboost": "3.4"})
