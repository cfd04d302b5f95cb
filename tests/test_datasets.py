import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from kickbook import cli, datasets
from kickbook.datasets import Dataset
from kickbook.errors import BookError
from kickbook.plan import Planner
from kickbook.settings import Settings

CONTENT = b"a,b\n1,2\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def served(book, monkeypatch):
    """A dataset on a loopback server, and the list of requests that the server received."""
    (book / "served.csv").write_bytes(CONTENT)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    monkeypatch.delenv("KICKBOOK_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=book)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/served.csv"
        yield Dataset(path="x/x.csv", credit="", url=url, sha256=CHECKSUM), requests
        server.shutdown()


def test_downloads_once_and_not_into_the_readers_folder(served, book, monkeypatch):
    dataset, requests = served
    monkeypatch.setenv("KICKBOOK_DATA", str(book / "theirs"))
    assert datasets.locate(dataset) == datasets.locate(dataset) == book / "data/raw/x/x.csv"
    assert (book / "data/raw/x/x.csv").read_bytes() == CONTENT
    assert len(requests) == 1 and not (book / "theirs").exists()


def test_offline_makes_no_request(served, monkeypatch):
    dataset, requests = served
    monkeypatch.setenv("KICKBOOK_OFFLINE", "1")
    assert datasets.locate(dataset) is None and not requests


def test_wrong_checksum_is_an_error_served_or_local(served, book):
    dataset, _ = served
    (book / "served.csv").write_bytes(b"other")
    with pytest.raises(BookError, match="wrong checksum"):
        datasets.locate(dataset)
    assert not list((book / "data/raw/x").iterdir())
    (book / "data/raw/x/x.csv").write_bytes(b"other")
    with pytest.raises(BookError, match="expected checksum"):
        datasets.locate(dataset)


def test_a_failed_host_is_tried_once_a_render(served, book):
    dataset, requests = served
    (book / "served.csv").rename(book / "away.csv")
    assert datasets.locate(dataset) is None and datasets.locate(dataset) is None
    assert len(requests) == 1
    (book / "away.csv").rename(book / "served.csv")
    datasets.forget_outages()
    assert datasets.locate(dataset).read_bytes() == CONTENT


def test_full_and_named_files_never_fall_back(book, monkeypatch):
    assert Planner(Settings.load()).plan("cleaning").files == {"data": None}
    with pytest.raises(BookError, match=r"no data file at .*mine\.csv"):
        Planner(Settings.load({"data": "mine.csv"})).plan("cleaning")
    monkeypatch.setenv("QUARTO_PROFILE", "full")
    with pytest.raises(BookError, match=r"full profile needs kick/kick\.csv"):
        Planner(Settings.load()).plan("cleaning")


def test_data_command_says_where_to_put_a_file(book, capsys):
    cli.main(["data"])
    assert f"kick: not found; put it at {book}/data/raw/kick/kick.csv" in capsys.readouterr().out


def test_clean_keeps_studies_the_model_and_data(book):
    kept = [".kickbook/studies/a", "model/a", "data/raw/a"]
    gone = [".kickbook/fits/a", ".kickbook/runs/a", "results/a", "_book/a"]
    for name in kept + gone:
        (book / name).mkdir(parents=True)
    cli.main(["clean"])
    assert [name for name in kept + gone if (book / name).exists()] == kept
