"""Names from a reader's table stay legible in a figure."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from kickbook.show import plots


def drawn(names, path):
    with plt.rc_context():
        plots.use_theme()
        figure = plots.largest(pd.Series(range(1, len(names) + 1), names), "Size")
        plots.save(figure, path / "figure.png")
    plt.close(figure)
    return figure.axes[0]


def test_long_names_leave_room_for_the_bars_and_can_be_told_apart(tmp_path):
    question = "How much did the customer pay, including all taxes, fees and rentals, " * 3
    ax = drawn([f"{question}in May?", f"{question}in June?", "x" * 300, "age"], tmp_path)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert ax.get_position().width > 0.5 and labels[-1] == "age"
    assert labels[0].startswith("How much") and labels[0].endswith("in May?")


def test_a_saved_figure_keeps_its_colours(tmp_path):
    drawn(["a", "b"], tmp_path).figure.savefig(tmp_path / "exact.png", dpi=200)
    saved, exact = (
        np.array(Image.open(tmp_path / f"{name}.png").convert("RGB"), int)
        for name in ("figure", "exact")
    )
    assert (saved == exact).mean() > 0.97 and abs(saved - exact).max() < 20


def test_chinese_japanese_and_korean_names_have_their_letters(tmp_path, recwarn, caplog):
    if len(plots._fonts()) == 1:
        pytest.skip("needs the font in environment.yml")
    ax = drawn(["年齢", "客户收入" * 30, "나이"], tmp_path)
    assert not recwarn.list and not caplog.records and ax.get_position().width > 0.5
