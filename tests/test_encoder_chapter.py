import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml

pytestmark = pytest.mark.slow

TITLE = "</script><img src=x> {{< env HOME >}} $a$"


def render(book, *parameters):
    options = [word for parameter in parameters for word in ("-P", parameter)]
    command = ["quarto", "render", "chapters/encoders.qmd", *options]
    return subprocess.run(command, cwd=book, capture_output=True, text=True)


def rendered(book, *parameters):
    result = render(book, *parameters)
    assert result.returncode == 0, result.stderr
    return book / "_book/chapters/encoders.html", pd.read_csv(book / "results/encoders/scores.csv")


def append(path, entry):
    path.write_text(path.read_text() + yaml.safe_dump(entry))


def test_without_data_the_simulated_cars_stand_in(book):
    page, scores = rendered(book, "protocol:published", "n_trees:100", "encoders:native,target")
    html = page.read_text()
    assert "Stand-in data" in html and "titanic/train.csv" in html
    assert "beside_published" not in html and "{python}" not in html
    assert set(scores["task"]) == {"simulated_cars"} and len(scores) == 5
    assert list(scores)[:10] == [
        *["protocol", "task", "encoder", "classifier"],
        *["accuracy", "f1", "auc", "accuracy_sd", "f1_sd", "auc_sd"],
    ]
    links = re.findall(r'href="\.\./(results/[^"]+)"', html)
    assert links and all((book / "_book" / link.split("#")[0]).exists() for link in links)


def test_an_unknown_name_stops_the_render(book):
    result = render(book, "classifiers:[lightgmb]")
    assert result.returncode != 0
    assert "Unknown classifier 'lightgmb'. Did you mean 'lightgbm'?" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_readers_task_in_the_picker(book, browser):
    random = np.random.default_rng(0)
    shop = random.integers(8, size=400)
    left = np.where(random.random(400) < 0.1 + 0.6 * (shop % 2), "gone", "stays")
    (book / "data/raw").mkdir()
    pd.DataFrame({"shop": shop, "left": left}).to_csv(book / "data/raw/own.csv", index=False)
    append(book / "data/datasets.yml", {"own": {"path": "own.csv", "credit": TITLE}})
    task = {"dataset": "own", "target": "left", "positive": ["gone"], "categories": ["shop"]}
    append(book / "data/encoder_tasks.yml", {"own": task | {"title": TITLE}, "twin": task})
    path, scores = rendered(
        book, "tasks:[own, twin, adult]", "encoders:[ordinal, target]", "protocol:both"
    )

    page = browser.new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert page.locator("select[name=task] option").all_text_contents() == [TITLE, "twin"]
    picks = {"task": "twin", "classifier": "logistic", "protocol": "published"}
    for name, value in (picks | {"metric": "f1"}).items():
        page.select_option(f"select[name={name}]", value)
    shown = page.locator("#encoder-explorer td:nth-child(2)").all_text_contents()
    text = page.inner_text("main")
    assert page.locator("img[src=x]").count() == 0

    expected = scores.merge(pd.DataFrame([picks]))["f1"].sort_values(ascending=False)
    assert shown == [f"{score:.3f}" for score in expected] and len(set(shown)) == 2
    assert "{{< env HOME >}}" in text and "Not run" in text and "Stand-in" not in text
    assert all(url.startswith(("file:", "data:")) for url in requests)
