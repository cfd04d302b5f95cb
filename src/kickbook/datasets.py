"""Finding a dataset: in the data folder, else by download, else not at all."""

import hashlib
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from kickbook import project
from kickbook.errors import BookError, first_problem, suggest
from kickbook.study import Section

CONNECT_SECONDS = 3
READ_SECONDS = 60


class Dataset(Section):
    path: str
    credit: str
    url: str | None = None
    sha256: str | None = None
    # For a file that users must fetch themselves.
    source: str | None = None

    @property
    def how_to_get(self) -> str:
        return (
            f"Get it from {self.source or self.url or 'its owner'} and save it as {self.path} "
            "in data/raw/, or in the folder that KICKBOOK_DATA names."
        )


def catalogue() -> dict[str, Dataset]:
    path = project.root() / "data" / "datasets.yml"
    described = project.read_yaml(path) if path.exists() else {}
    datasets = {}
    for name, entry in described.items():
        try:
            datasets[name] = Dataset.model_validate(entry)
        except ValidationError as error:
            raise BookError(f"datasets.yml, '{name}': {first_problem(error)}") from None
    return datasets


def describe(name: str) -> Dataset:
    datasets = catalogue()
    if name not in datasets:
        raise BookError(f"data/datasets.yml has no dataset '{name}'. {suggest(name, datasets)}")
    return datasets[name]


def download_folder() -> Path:
    return project.root() / "data" / "raw"


def data_folder() -> Path:
    return project.root() / Path(os.environ.get("KICKBOOK_DATA") or download_folder()).expanduser()


def find(dataset: Dataset) -> Path | None:
    """The dataset's checked file, if it is on this machine."""
    for folder in (data_folder(), download_folder()):
        path = folder / dataset.path
        if path.is_file():
            if dataset.sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != dataset.sha256:
                raise BookError(
                    f"{path} does not have the expected checksum. Delete it to download it "
                    "again, or name a file of your own with -P data:FILE."
                )
            return path
    return None


def locate(dataset: Dataset, required: bool = False) -> Path | None:
    """Find or download. Being `required` makes it an error to miss a downloadable dataset."""
    path = find(dataset) or _download(dataset)
    if path is None and required and dataset.url:
        raise BookError(f"The full profile needs {dataset.path}. {dataset.how_to_get}")
    return path


def _outages() -> Path:
    return project.cache() / "unreachable"


def forget_outages() -> None:
    """Within one render a failed host is not tried again; the next render starts afresh."""
    shutil.rmtree(_outages(), ignore_errors=True)


def _download(dataset: Dataset) -> Path | None:
    if not dataset.url or os.environ.get("KICKBOOK_OFFLINE", "") not in ("", "0"):
        return None
    outage = _outages() / str(urlsplit(dataset.url).hostname)
    if outage.exists():
        return None
    import pooch
    import requests

    # Not into KICKBOOK_DATA, which may be read-only or shared.
    target = download_folder() / dataset.path
    downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS))
    try:
        pooch.retrieve(dataset.url, dataset.sha256, target.name, target.parent, None, downloader)
    except requests.RequestException:
        outage.parent.mkdir(parents=True, exist_ok=True)
        outage.touch()
        return None
    except ValueError:
        raise BookError(f"{dataset.url} sent a file with the wrong checksum.") from None
    return target
