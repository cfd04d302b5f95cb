"""What a model was made from, and how that differs from what another was or would be."""

import ast
import hashlib
import json
import os
from contextlib import suppress
from typing import Any, Self

from pydantic import BaseModel

from kickbook.book.notebook_file import NotebookFile
from kickbook.book.plan import Plan, Planner
from kickbook.book.settings import Settings, inline_yaml
from kickbook.data import project
from kickbook.show.text import listed

# These change how a model is described or where it is trained, and none of its decisions.
WORDING = {"set_aside", "clusters", "segments", "nouns", "published", "data", "dataset"}
WORDING |= {"baseline", "baseline_type"}
IDLE_PARAMETERS = {"n_bootstrap", "device", "data", "study"}
# In a run's folder, so that no page has to parse the code again.
SOURCES = "sources.json"


def _meaning(source: str | bytes) -> str:
    """The code without its comments, docstrings and layout."""
    with suppress(SyntaxError, ValueError):
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
                node.body = node.body[ast.get_docstring(node) is not None :]
        return ast.unparse(tree)
    return repr(source)


def sources_of(plan: Plan) -> dict[str, str | None]:
    """A hash of each file that the run reads: for code, of its meaning."""
    if (stored := plan.folder / SOURCES).exists():
        return json.loads(stored.read_bytes())
    code: dict[str, list[Any]] = {
        os.path.relpath(module.path, project.root()): [module.source]
        for module in plan.modules.values()
    }
    code[f"notebooks/{plan.name}.ipynb"] = NotebookFile.read(plan.name).code
    texts = {name: "\n".join(filter(None, map(_meaning, parts))) for name, parts in code.items()}
    return plan.sources | {
        n: hashlib.sha256(text.encode()).hexdigest() for n, text in texts.items()
    }


class Recipe(BaseModel):
    profile: str | None
    one_off: dict[str, Any]
    study: dict[str, Any]
    parameters: dict[str, dict[str, Any]]
    sources: dict[str, str | None]

    @classmethod
    def of(cls, testing: Plan, settings: Settings) -> Self:
        plans = testing.lineage()
        parameters = {name: plan.params for name, plan in plans.items()}
        if testing.study.payoffs == "resale":
            parameters["payoffs"] = {name: settings.value(name) for name in ("margin", "salvage")}
        return cls(
            profile=settings.profile,
            one_off=settings.changes,
            study=testing.study.model_dump(mode="json", exclude=WORDING),
            parameters=parameters,
            sources={name: mark for p in plans.values() for name, mark in sources_of(p).items()},
        )

    def settings(self) -> Settings:
        return Settings.load(self.one_off, self.profile)

    def changes(self) -> list[str]:
        """What has been edited since, in words. A table that was only moved away is no change."""
        settings = self.settings()
        today = self.of(Planner(settings, running=False).plan("testing"), settings)
        return self.changes_to(today, settings.study_path.name)

    def changes_to(self, later: Self, study_file: str) -> list[str]:
        before, now = self.study["columns"], later.study["columns"]
        changes = [f"the column '{name}' was removed" for name in before if name not in now]
        changes += [f"the column '{name}' was added" for name in now if name not in before]
        changes += [
            f"'{n}' is now a {now[n]}" for n in before if now.get(n, before[n]) != before[n]
        ]
        changes += [
            f"'{name}' changed in {study_file}"
            for name, value in later.study.items()
            if name != "columns" and value != self.study.get(name)
        ]
        changes += [
            f"'{name}' is now {inline_yaml(value)}"
            for notebook, values in later.parameters.items()
            for name, value in values.items()
            if name not in IDLE_PARAMETERS
            and value != self.parameters.get(notebook, {}).get(name, value)
        ]
        changes += [
            f"{name} {'changed' if name in self.sources else 'was added'}"
            for name, mark in later.sources.items()
            if mark and mark != self.sources.get(name)
        ]
        changes += [
            f"{name} is no longer used" for name in self.sources if name not in later.sources
        ]
        return list(dict.fromkeys(changes))


def in_words(changes: list[str], most: int = 5) -> str:
    return listed(changes[:most] + [f"{len(changes) - most} more"] * (len(changes) > most))
