"""What a notebook's run depends on, and the key that follows from it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kickbook import datasets, project
from kickbook.errors import BookError
from kickbook.learn.cache import hash_files, library_versions
from kickbook.notebook_file import NotebookFile
from kickbook.settings import Settings
from kickbook.study import Study

# In an `upstream` list: whichever notebook the study names as its preparing one.
PREPARE = "prepare"
# In a `datasets` list: every dataset in the catalogue.
EVERY_DATASET = "*"


@dataclass(frozen=True)
class Plan:
    name: str
    key: str
    params: dict[str, Any]
    study: Study
    # None for a dataset that can't be had. A study's own table is under "data".
    files: dict[str, Path | None]
    upstream: dict[str, "Plan"]
    # Not in the key or among the parameters, since it changes no result.
    scheduler: str | None

    @property
    def folder(self) -> Path:
        return project.cache() / "runs" / f"{self.name}-{self.key}"

    def lineage(self) -> dict[str, "Plan"]:
        """This run and all before it, each after those that it needs."""
        earlier = [plan.lineage() for plan in self.upstream.values()]
        return {name: plan for plans in earlier for name, plan in plans.items()} | {self.name: self}


class Planner:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.study = settings.study()
        self._plans: dict[str, Plan] = {}

    def plan(self, name: str) -> Plan:
        name = self.study.notebook if name == PREPARE else name
        if name not in self._plans:
            self._plans[name] = self._build(name)
        return self._plans[name]

    def _build(self, name: str) -> Plan:
        notebook = NotebookFile.read(name)
        params = {param: self.settings.value(param, name) for param in notebook.parameters}
        wanted = notebook.datasets
        if EVERY_DATASET in wanted:
            wanted = list(datasets.catalogue())
        files = {dataset: self._locate(dataset) for dataset in wanted}
        if "data" in params:
            files["data"] = self._study_table
        upstream = {needed: self.plan(needed) for needed in notebook.upstream}
        ingredients = [
            hash_files([notebook.path]),
            params,
            {dataset: path and hash_files([path]) for dataset, path in files.items()},
            {needed: plan.key for needed, plan in upstream.items()},
            self._common,
        ]
        key = hashlib.sha256(json.dumps(ingredients).encode()).hexdigest()[:16]
        return Plan(
            name, key, params, self.study, files, upstream, self.settings.value("scheduler")
        )

    def _locate(self, dataset: str) -> Path | None:
        return datasets.locate(datasets.describe(dataset), self.settings.profile == "full")

    @cached_property
    def _study_table(self) -> Path | None:
        if named := self.settings.value("data"):
            path = project.root() / Path(named).expanduser()
        elif self.study.data:
            path = self.settings.study_path.parent / Path(self.study.data).expanduser()
        else:
            return self._locate(str(self.study.dataset))
        if not path.is_file():
            raise BookError(f"There is no data file at {path}.")
        return path

    @cached_property
    def _common(self) -> list[Any]:
        data = project.root() / "data"
        return [
            hash_files(Path(__file__).parent.rglob("*.py")),
            hash_files([*data.glob("*.yml"), *data.glob("published/*")]),
            self.study.model_dump(),
            library_versions(),
        ]
