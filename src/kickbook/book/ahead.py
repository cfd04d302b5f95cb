"""A page's wait for its runs. The first page of a render also asks for those of the later ones."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Client, Connection
from pathlib import Path

from kickbook.book import runner
from kickbook.book.machines import check_machines
from kickbook.book.notebook_file import NotebookFile
from kickbook.book.plan import Plan, Planner
from kickbook.book.progress import Display, terminal_width
from kickbook.book.render import Render
from kickbook.book.settings import Settings
from kickbook.compute.processes import Worker
from kickbook.data import datasets, project
from kickbook.errors import BookError

PAGE = re.compile(r"^\w+ = (Page|optional_page)\((.*?)globals\(\)", re.MULTILINE | re.DOTALL)


def lacking(source: str, settings: Settings) -> datasets.Dataset | None:
    """The notebook's first dataset, if it can't be had and nothing may stand in for it."""
    dataset = datasets.describe_dataset(NotebookFile.read(source).needs("datasets")[0])
    return None if settings.value("stand_ins", source) or datasets.locate(dataset) else dataset


def plans_of(pages: list[str], planner: Planner) -> Iterator[Plan]:
    """As far as the pages' text tells. Each page still plans for itself, and reports any fault."""
    for page in pages:
        with suppress(BookError, OSError, ValueError, IndexError):
            for call, arguments in PAGE.findall((project.root() / page).read_text("utf-8")):
                _, *names = re.findall(r"""['"]([^'"]*)['"]""", arguments)
                if call == "Page" or not lacking(names.pop(), planner.settings):
                    yield from map(planner.plan, names)


def _steps(plans: list[Plan]) -> dict[str, Plan]:
    return {step.key: step for plan in plans for step in plan.lineage().values()}


def _missing(plans: list[Plan]) -> list[Plan]:
    return [step for step in _steps(plans).values() if not step.folder.exists()]


def _be_schedule(render: Render, address: str) -> None:
    try:
        from kickbook.book.schedule import serve

        serve(render, address)
    finally:
        os._exit(0)  # and with it go its notebooks


def _connect(render: Render, address: Path) -> Connection:
    if address.exists():
        return Client(str(address))
    with Path(os.devnull).open("wb") as nowhere:
        worker = Worker(sys.path, [nowhere.fileno()] * 2, outlives=True)
    worker.start(_be_schedule, render, str(address))
    while not worker.link.poll(0.02):
        with suppress(OSError):
            return Client(str(address))
    raise ConnectionError


def _ask_schedule(render: Render, plans: list[Plan], planner: Planner) -> Exception | None:
    address, planned = render.folder / "schedule", render.folder / "planned"
    check_machines(missing := _missing(plans))
    # If the schedule is lost, the page carries on by itself.
    with suppress(EOFError, OSError):
        if not planned.exists():  # unlike the pre-render step, a page knows what `-P` said
            planned.touch()
            missing = _missing([*plans, *plans_of(render.pages, planner)])
        if missing or address.exists():
            display = Display(terminal_width(render.quarto))
            with _connect(render, address) as link:
                link.send((list(_steps(plans)), missing, planner.settings))
                while True:
                    display.show(news := link.recv())
                    if not news.progress:
                        return news.error
    return None


def wait_for(plans: list[Plan], planner: Planner) -> None:
    """Afterwards these runs exist. Outside a render, they are made here, one after another."""
    if (render := Render.current()) and (error := _ask_schedule(render, plans, planner)):
        raise error
    for plan in plans:
        runner.ensure(plan)
