"""Quarto's pre-render step: refuse an old book, bad settings and missing data before any work."""

import sys

from kickbook import postrender
from kickbook.book import render
from kickbook.book.settings import Settings
from kickbook.commands.upgrade import check_release
from kickbook.data import datasets, project
from kickbook.errors import BookError


def main() -> None:
    if note := check_release():
        print(note, file=sys.stderr)
    render.begin(project.root())
    postrender.restore()
    datasets.forget_outages()
    settings = Settings.load()
    study = settings.study()
    if settings.profile == "full":
        for name, dataset in datasets.catalogue().items():
            # `-P data:` may replace the study's table unseen here; the first page checks that one.
            if name != study.dataset:
                datasets.locate(dataset, required=True)


if __name__ == "__main__":
    try:
        main()
    except BookError as error:
        sys.exit(str(error))
