"""The fit cache: results of slow functions, stored by their arguments and the code's version."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

_home: Path | None = None


def keep_in(folder: Path | None) -> None:
    """Store fits under `folder` from now on. Until this is called, nothing is stored."""
    global _home
    _home = folder


def hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:20]


@cache
def library_versions() -> dict[str, str]:
    versions = {}
    for requirement in map(Requirement, metadata.requires("kickbook") or []):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            versions[requirement.name] = metadata.version(requirement.name)
    return versions


@cache
def code_version() -> str:
    source = hash_files(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(f"{source}{library_versions()}".encode()).hexdigest()[:20]


def fingerprint(value: Any) -> str:
    """A hash of what a value holds, however it happens to be laid out in memory."""
    import joblib

    return str(joblib.hash(_contents(value)))


def _contents(value: Any) -> Any:
    import cloudpickle
    import pandas as pd

    if getattr(value, "__module__", None) == "__main__":
        # Defined in a notebook, so the hash of this package doesn't cover its code.
        return cloudpickle.dumps(value)
    if isinstance(value, type):
        return value
    if isinstance(value, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(value)
        rows = pd.util.hash_pandas_object(frame).to_numpy()
        return [list(map(str, frame.columns)), list(map(repr, frame.dtypes)), rows]
    if isinstance(value, list | tuple):
        return [_contents(item) for item in value]
    if isinstance(value, dict):
        return [[key, _contents(item)] for key, item in value.items()]
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.compare]
        return [type(value), _contents({name: getattr(value, name) for name in fields})]
    if hasattr(value, "get_params") and not any(name.endswith("_") for name in vars(value)):
        return [type(value), _contents(value.get_params(deep=False))]
    return value


def _result(key: str, compute: Callable[[], Any]) -> Any:
    return compute()


class Shelf:
    """One folder of the cache. `kickbook clean` empties "fits" and keeps "studies"."""

    def __init__(self, name: str = "fits") -> None:
        import joblib

        location = _home and _home / name / code_version()
        self._result = joblib.Memory(location, verbose=0).cache(_result, ignore=["compute"])

    def __contains__(self, key: str) -> bool:
        return bool(self._result.check_call_in_cache(key, None))

    def get[T](self, key: str, compute: Callable[[], T]) -> T:
        """The stored result, or else `compute()`, which is then stored."""
        return self._result(key, compute)


def cached[T](function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`, computed in this process unless it is stored."""
    return Shelf().get(fingerprint([function, args]), lambda: function(*args))
