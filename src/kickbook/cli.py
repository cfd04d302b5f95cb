"""The `kickbook` command."""

import argparse
import shutil
import sys

from kickbook import datasets, project
from kickbook.errors import BookError


def show_data(arguments: argparse.Namespace) -> None:
    """List each dataset: found or not, and where to put it."""
    for name, dataset in datasets.catalogue().items():
        try:
            path = datasets.find(dataset)
        except BookError as error:
            print(f"{name}: damaged. {error}")
            continue
        if path:
            print(f"{name}: found at {path}")
        else:
            origin = f"a render downloads it from {dataset.url}" if dataset.url else dataset.source
            print(f"{name}: not found; put it at {datasets.data_folder() / dataset.path}")
            print(f"    Source: {origin}")


def clean(arguments: argparse.Namespace) -> None:
    """Delete rendered pages, results and caches. Keeps tuning studies, model/ and data."""
    root = project.root()
    rendered = [root / name for name in ("_book", "_freeze", ".quarto", "results")]
    caches = [path for path in project.cache().glob("*") if path.name != "studies"]
    for folder in [*rendered, *caches]:
        if folder.is_dir():
            shutil.rmtree(folder)
            print(f"Deleted {folder.relative_to(root)}")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="kickbook", description="Look after a kickbook book.")
    commands = parser.add_subparsers(required=True, metavar="command")
    for name, action in {"data": show_data, "clean": clean}.items():
        command = commands.add_parser(name, help=action.__doc__, description=action.__doc__)
        command.set_defaults(action=action)
    arguments = parser.parse_args(argv)
    try:
        arguments.action(arguments)
    except BookError as error:
        sys.exit(str(error))
