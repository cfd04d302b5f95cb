"""Executes notebooks through papermill, once for each key."""

import json
import os
import pickle
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from kickbook.book.machines import check_machines
from kickbook.book.notebook_file import NotebookFile
from kickbook.book.plan import Plan
from kickbook.book.recipe import SOURCES, sources_of
from kickbook.compute.processes import import_ahead
from kickbook.compute.terminal import say, terminal
from kickbook.data import project
from kickbook.errors import BookError, explaining_a_full_disk

# Tells a notebook's kernel which unfinished run it is filling.
RUN_VARIABLE = "KICKBOOK_RUN"
PROVISIONER = "kickbook-encrypted"
# So that the book's own modules are found even by an import that comes before kickbook's.
IMPORT_KICKBOOK = "--IPKernelApp.code_to_run=import kickbook.book.own_modules"
# Slow to import and safe to fork, each under a word that shows in the code of those that use it.
LIBRARIES = {
    "kickbook": ["papermill", "sklearn.ensemble", "scipy.stats", "seaborn", "optuna"],
    **{name: [name] for name in ["feature_engine", "category_encoders", "imblearn"]},
    **{name: [name] for name in ["xgboost", "lightgbm", "catboost", "numba"]},
    "torch": ["torch", "torch._dynamo", "torchmetrics", "lightning"],
    "nutpie": ["nutpie"],
}


def libraries_of(plans: Iterable[Plan]) -> list[str]:
    """Those worth importing ahead. A later notebook may unpickle an earlier one's models."""
    steps = {step.name: step for plan in plans for step in plan.lineage().values()}.values()
    if any(step.params.get("device") == "cuda" for step in steps):
        return []  # a process that has touched CUDA can't be forked
    code = [cell for step in steps for cell in NotebookFile.read(step.name).code]
    code += [str(module.source) for step in steps for module in step.modules.values()]
    text = "".join(code)
    return [name for word, names in LIBRARIES.items() if word in text for name in names]


def finished(plan: Plan, seconds: float) -> str:
    return f"  Finished {plan.name} in {seconds:.0f} s"


def ensure(plan: Plan) -> None:
    """Make the run and those before it, unless they exist."""
    missing = [step for step in plan.lineage().values() if not step.folder.exists()]
    check_machines(missing)
    for step in missing:
        say(f"\n  Running notebooks/{step.name}.ipynb")
        started = time.monotonic()
        make(step)
        say(finished(step, time.monotonic() - started))


@explaining_a_full_disk()
def make(plan: Plan) -> None:
    """Make one run, whose upstream runs exist."""
    from filelock import FileLock

    plan.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(plan.folder.with_suffix(".lock")):
        if plan.folder.exists():  # another process made it while this one waited
            return
        unfinished = plan.folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        (unfinished / "plan.pkl").write_bytes(pickle.dumps(plan))
        (unfinished / SOURCES).write_text(json.dumps(sources_of(plan)))
        _execute(plan, unfinished)
        unfinished.rename(plan.folder)


def _execute(plan: Plan, folder: Path) -> None:
    import papermill
    from jupyter_client.provisioning import KernelProvisionerFactory
    from traitlets.config import Config

    KernelProvisionerFactory.instance().default_provisioner_name = PROVISIONER
    import_ahead(libraries_of([plan]))
    os.environ[RUN_VARIABLE] = str(folder)
    # The new kernel inherits this process's error stream, which in a chapter leads to the page.
    own_errors = os.dup(2)
    os.dup2(terminal().fileno(), 2)
    try:
        papermill.execute_notebook(
            project.root() / "notebooks" / f"{plan.name}.ipynb",
            folder / "notebook.ipynb",
            parameters=plan.params,
            cwd=project.root(),
            progress_bar=False,
            request_save_on_cell_execute=False,
            stdout_file=terminal(),
            extra_arguments=[
                "--log-level=CRITICAL",
                "--HistoryManager.enabled=False",
                IMPORT_KICKBOOK,
            ],
            config=Config(KernelManager={"transport_encryption": "auto"}),
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "BookError" else f"{error.ename}: {error.evalue}"
        executed = (folder / "notebook.ipynb").relative_to(project.root())
        raise BookError(
            f"notebooks/{plan.name}.ipynb stopped in cell {error.exec_count}: {cause} "
            f"(The executed notebook is {executed}.)"
        ) from None
    finally:
        del os.environ[RUN_VARIABLE]
        os.dup2(own_errors, 2)
        os.close(own_errors)
