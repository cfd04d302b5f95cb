"""The what-if panel and the encoder picker, each alone on a page."""

import base64
import json
from itertools import product

import numpy as np
import pytest
from conftest import REPOSITORY
from playwright.sync_api import expect
from site_checks import served, set_panel, shown_by_panel

import purchases
from cars.simulate import simulate_cars

CARS, KICK, RISK = simulate_cars(4000, seed=5)
KICK, RISK, COST = np.asarray(KICK), np.asarray(RISK), CARS["VehBCost"].fillna(5000).to_numpy()
WEIGHTS = np.where(KICK, 0.5, 1.25)
# The last two are one car apart.
THRESHOLDS, CAPS = [0.111, 0.5, *np.sort(RISK)[2345:2347].tolist()], [203, 1441]


def panel_data(weights=1):
    data = purchases.panel_totals(RISK, KICK, COST, weights, THRESHOLDS, CAPS)
    return data | {"start": {"margin": 0.1, "salvage": 0.2, "threshold": 0.111}}


def by_hand(margin=10, salvage=20, threshold=0.111, cap=4000, weights=1):
    bought = weights * ((threshold > RISK) & (RISK.argsort().argsort() < cap))
    each = COST * np.where(KICK, salvage / 100 - 1, margin / 100)
    return pytest.approx((bought @ each, bought.sum()), abs=0.51)


@pytest.fixture
def visit(tmp_path, browser):
    def open_with(markup):
        (tmp_path / "page.html").write_text(f"<!DOCTYPE html><meta charset=utf-8>{markup}")
        (tmp_path / "away.html").write_text("Another page")
        page.goto(f"{home}page.html")
        return page

    page = browser.new_page()
    with served(tmp_path) as home:
        yield open_with


def leave_and_come_back(page):
    page.evaluate("window.stayed = true")
    page.goto(page.url.replace("page.html", "away.html"))
    page.go_back()
    assert not page.evaluate("window.stayed"), "the page was kept alive, which tests nothing"


def panel(data):
    script = f'<script type="application/json" id="what-if-data">{json.dumps(data)}</script>'
    return script + (REPOSITORY / "chapters/cars/what-if.html").read_text()


def test_only_the_tables_own_stops_lie_close_together():
    data = panel_data()
    counts = np.unique([stop[1] for stop in data["thresholds"] + data["caps"]])
    assert len(counts) > 80 and counts[1:][np.diff(counts) < purchases.MIN_ROWS].tolist() == [2346]


@pytest.mark.slow
def test_the_panel_equals_a_sum_over_the_cars(visit):
    page = visit(panel(panel_data()))
    for threshold, cap in product([0, 1, *THRESHOLDS], [0, 4000, *CAPS]):
        settings = {"margin": 12.5, "salvage": 35, "threshold": threshold, "cap": cap}
        assert set_panel(page, **settings) == by_hand(**settings)
    assert set_panel(page, margin="10%", salvage=20, threshold="0,5", cap="1,440") == by_hand(
        threshold=0.5, cap=1441
    )
    expect(page.get_by_role("status")).to_contain_text("nearest cap on offer is 1441")
    for bad in ("", "abc", "-1", "101"):
        page.fill("input[name=margin]", bad)
        assert page.get_by_role("status").inner_text().strip().startswith("For the margin")
    page = visit(panel(panel_data(WEIGHTS)))
    assert set_panel(page, threshold=0.5) == by_hand(threshold=0.5, weights=WEIGHTS)


@pytest.mark.slow
def test_the_panel_by_keyboard_after_back_and_after_a_reset(visit):
    page = visit(panel(panel_data()))
    for name, role in product(["Margin", "Salvage", "risk", "cars"], ["slider", "textbox"]):
        expect(page.get_by_role(role, name=name)).to_have_count(1)
    for key in ["Tab", "Tab", "ArrowRight", "Tab", "3", "0", "Enter", "Tab", "Tab", "Tab", "End"]:
        page.keyboard.press(key)
    assert set_panel(page) == by_hand(11, 30, 1)
    profit = page.inner_text("[data-shows=profit]")
    leave_and_come_back(page)
    expect(page.locator("[data-shows=profit]")).to_have_text(profit)
    expect(page.get_by_role("slider", name="Margin")).to_have_value("11")
    page.get_by_role("button", name="Reset").press("Enter")
    expect(page.locator("[data-shows=profit]")).not_to_have_text(profit)
    assert set_panel(page) == by_hand()
    assert shown_by_panel(page, "oracle") == pytest.approx(0.1 * COST @ (1 - KICK), abs=0.51)


@pytest.mark.slow
def test_the_picker_by_keyboard_and_after_back(visit):
    cell = {"classifier": "knn", "protocol": "corrected", "encoder": "count", "width": 3}
    cell |= dict.fromkeys(["auc_sd", "f1_sd", "encode_seconds", "fit_seconds"], 0.01)
    scores = [
        cell | {"task": "a", "auc": 0.9, "f1": 0.8},
        cell | {"task": "b", "auc": 0.7, "f1": 0.6},
    ]
    names = {name: name for name in ("knn", "corrected", "count", "auc", "f1", "accuracy")}
    data = json.dumps({"names": names, "titles": {"a": "A", "b": "B"}, "scores": scores})
    encoded = base64.b64encode(data.encode()).decode()
    page = visit(
        f'<div id="encoder-explorer" data-scores="{encoded}"></div>'
        f"<script>{(REPOSITORY / 'chapters/encoder-explorer.js').read_text()}</script>"
    )
    score = page.locator("td:nth-child(2)")
    expect(score).to_have_text("0.900")
    for key in ("Tab", "ArrowDown", "Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(score).to_have_text("0.600")
    leave_and_come_back(page)
    expect(page.get_by_role("combobox", name="Task")).to_have_value("b")
    expect(score).to_have_text("0.600")


@pytest.mark.slow
def test_the_keyboard_unfolds_a_callout_enlarges_a_figure_and_scrolls_a_table(visit):
    assets = REPOSITORY / "template/site"
    image = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 1'/>"
    page = visit(
        f"<style>{(assets / 'site.css').read_text()}</style><main>"
        '<div class="callout-header" data-bs-toggle="collapse" onclick="this.append(1)">x</div>'
        f'<img class="figure-img" alt="A line" src="{image}" width="600">'
        f"<table><tr><td>name</td><td>{'w' * 300}</td></tr></table></main>"
        f"<script>{(assets / 'site.js').read_text()}</script>"
    )
    expect(page.get_by_role("region", name="Table")).to_be_visible()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".callout-header")).to_have_text("x1")
    assert page.locator("dialog img").bounding_box()["width"] > 1200
    for key in ("Escape", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    page.wait_for_function("document.activeElement.scrollLeft > 0", timeout=5000)
