"""`load`, and what a book's notebooks, chapters and modules may import. See docs/api.md."""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from kickbook.book.chapter import Page
    from kickbook.book.custom import custom_models
    from kickbook.book.judging import bootstrap_of, stakes_of, weights_of
    from kickbook.book.notebook import Run
    from kickbook.book.optional_page import end_optional, optional_page
    from kickbook.book.packing import hand_over
    from kickbook.book.params import Parameter
    from kickbook.book.replay import Handout
    from kickbook.book.study_rows import (
        every_labelled_row,
        load_rows,
        published_figures,
        published_study,
        split_study,
    )
    from kickbook.compute.cache import Shelf, fingerprint
    from kickbook.compute.parallel import fit_each
    from kickbook.data.datasets import describe_dataset
    from kickbook.data.project import read_yaml
    from kickbook.data.project import root as book_folder
    from kickbook.data.reading import RECORD, read_new_rows, read_study
    from kickbook.data.splitting import with_splitter
    from kickbook.data.study import FileFormat, Payoffs, Section, Study
    from kickbook.errors import BookError, first_problem, suggest
    from kickbook.evaluate.decisions import Ranking, Stakes, payoffs_of, plainest, share_ties
    from kickbook.evaluate.intervals import Bootstrap, Estimate, clusters_of, error_across_folds
    from kickbook.handover.model import load
    from kickbook.learn.folds import Fold, Training, out_of_fold, preprocess_all, preprocess_folds
    from kickbook.learn.sampling import sample_by_class
    from kickbook.learn.splits import Split, Splitter
    from kickbook.show.names import Label, in_sentence, readable
    from kickbook.show.rules import IN_FULL, payoff_in_words, rule_in_words
    from kickbook.show.tables import money, write_csv
    from kickbook.show.text import listed, percent


def _lazily(file: str) -> tuple[Callable[[str], Any], list[str]]:
    """A module's `__getattr__` and `__all__`, from the imports that it shows to type checkers.

    A chapter then never waits for pandas, nor a linear model for PyTorch.
    """
    homes = {
        alias.asname or alias.name: (str(statement.module), alias.name)
        for block in ast.parse(Path(file).read_bytes()).body
        if isinstance(block, ast.If)
        for statement in block.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"kickbook exports no '{name}' here")
        return getattr(import_module(homes[name][0]), homes[name][1])

    return load, sorted(homes)


__getattr__, __all__ = _lazily(__file__)
