import html
import re

import pandas as pd
import pytest

from kickbook.evaluate.intervals import Estimate
from kickbook.show.tables import money, to_markdown, write_csv

HOSTILE = ["<script>", "{{< env HOME >}}", "$x_$", "@name", "=1+1", "a|b", "[a](b)", "`x`"]


@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text_in_markdown(text):
    cell = to_markdown(pd.DataFrame({"level": [text]}), {}).splitlines()[-1].strip("| ")
    assert html.unescape(cell) == text
    assert not set(re.sub(r"&#\d+;", "", cell)) & set("<>{}$@|[]`_")


def test_csv_defuses_formulas_but_not_numbers(tmp_path):
    write_csv(pd.DataFrame({"=h": ["=1+1", "@a", "ok"], "n": [-1, 2, 3]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=h,n\n'=1+1,-1\n'@a,2\nok,3\n"


def test_an_estimate_is_three_columns_and_a_model_keeps_its_key(tmp_path):
    frame = pd.DataFrame({"model": ["neural_net"], "auc": [Estimate(0.5, 0.25, 0.75)]})
    write_csv(frame, tmp_path / "t.csv")
    assert (
        tmp_path / "t.csv"
    ).read_text() == "model,auc,auc_low,auc_high\nneural_net,0.5,0.25,0.75\n"
    assert "| Neural net | 0.500 [(0.250 to 0.750)]" in to_markdown(frame, {})


def test_money():
    assert [money(x, "$") for x in (3_329_000, -137_000, 950, 0)] == [
        "$3.33M",
        "−$137k",
        "$950",
        "$0",
    ]
    assert money(Estimate(9e5, -1e5, 2e6), "$") == "$0.90M (−$0.10M to $2.00M)"


@pytest.mark.parametrize(
    ("estimate", "specification", "text"),
    [
        (Estimate(0.002, 0.00004, 0.004), ".3f", "0.00200 (0.00004 to 0.00400)"),
        (Estimate(-0.002, -0.004, -0.0003), "+.3f", "−0.0020 (−0.0040 to −0.0003)"),
        (Estimate(0.02, 0.002, 0.04), ".0%", "2.0% (0.2% to 4.0%)"),
        (Estimate(0.002, 0, 0.004), ".3f", "0.002 (0.000 to 0.004)"),
        (Estimate(9e5, 2e3, 2e6), "money", "$0.900M ($0.002M to $2.000M)"),
        (Estimate(4e3, -9e3, 17e3), "money", "$4k (−$9k to $17k)"),
    ],
)
def test_an_interval_shows_its_side_of_zero_in_one_unit(estimate, specification, text):
    table = to_markdown(pd.DataFrame({"gap": [estimate]}), {"gap": specification}, "$")
    assert re.sub(r"[\[\]]|\{.interval\}", "", html.unescape(table)).endswith(f"| {text} |")
    assert text == (
        money(estimate, "$") if specification == "money" else f"{estimate:{specification}}"
    )


def test_a_value_that_rounds_to_zero_has_no_sign():
    rows = to_markdown(pd.DataFrame({"gap": [-0.0001, -0.01]}), {"gap": ".3f"}).splitlines()
    assert rows[2:] == ["| 0.000 |", "| −0.010 |"]
