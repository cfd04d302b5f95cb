"""Wall time and peak memory of renders, from empty caches, in a copy of the book.

Run it in the book's folder. `--profile` and `-P` go on to Quarto. For example:

    python benchmarks/render.py --again
    python benchmarks/render.py --profile quick
    python benchmarks/render.py --table churn.csv --target Churn --positive Yes
    python benchmarks/render.py --cars 720000
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import yaml
from measure import measured

from kickbook.commands import cli
from kickbook.data import project


def copy_book(folder: Path, cars_only: bool) -> None:
    root = project.root()
    for name in ("chapters", "notebooks", "data"):
        shutil.copytree(root / name, folder / name, ignore=shutil.ignore_patterns("raw"))
    for path in [*root.glob("_quarto*.yml"), root / "index.qmd", root / "_environment"]:
        shutil.copy(path, folder)
    if cars_only:
        quarto = project.read_yaml(folder / "_quarto.yml")
        quarto["book"]["chapters"] = quarto["book"]["chapters"][:2]
        (folder / "_quarto.yml").write_text(yaml.safe_dump(quarto))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--stand-ins", action="store_true", help="hide the real data")
    parser.add_argument("--cars", type=int, help="only the used-car part, on this many stand-ins")
    parser.add_argument("--table", type=Path, help="time a reader's own book, made for this file")
    parser.add_argument("--target", help="the table's outcome")
    parser.add_argument("--positive", help="the outcome's rare value")
    parser.add_argument("--again", action="store_true", help="then time renders from the caches")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the copy")
    options, for_quarto = parser.parse_known_args()

    data = project.root() / os.environ.get("KICKBOOK_DATA", "data/raw")
    environment = os.environ | {"KICKBOOK_DATA": str(data)}
    if options.stand_ins or options.cars:
        environment |= {"KICKBOOK_DATA": "data/raw", "KICKBOOK_OFFLINE": "1"}
    if options.cars:
        for_quarto += ["-P", f"simulated_rows:{options.cars}"]
    renders = {"Cold": []}
    if options.again:
        renders["Unchanged book"] = []
        renders["Unchanged chapter"] = ["chapters/xgboost.qmd"]
        price = "cost_ratio:4" if options.table else "margin:0.12"
        renders["New payoffs"] = ["chapters/sensitivity.qmd", "-P", price]

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if options.table:
            described = {
                "data": options.table,
                "target": options.target,
                "positive": options.positive,
            }
            cli.main(["new", str(folder), *(f"--{k}={v}" for k, v in described.items() if v)])
        else:
            copy_book(folder, cars_only=bool(options.cars))
        for name, arguments in renders.items():
            command = ["quarto", "render", *arguments, *for_quarto]
            cost = measured(command, cwd=folder, env=environment)
            time = f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU"
            print(f"{name}: {time}, {cost.peak_mb:,} MB", flush=True)


if __name__ == "__main__":
    main()
