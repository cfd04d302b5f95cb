"""The published edition, built as from a bare clone: no data, no caches, no training."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from conftest import REPOSITORY, copy_book, enter, text_of
from playwright.sync_api import expect
from site_checks import INSPECT, faults_in_browser, pages_of, served

import edition
from kickbook.errors import BookError

PUBLISHED = REPOSITORY / "published"


def clone(folder):
    shutil.copytree(PUBLISHED, folder / "published")
    return copy_book(folder)


def render(*arguments):
    command = ["quarto", "render", *arguments, "--profile", "published"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        book = enter(clone(tmp_path_factory.mktemp("edition")), monkeypatch)
        result = render()
        assert result.returncode == 0, result.stderr
        assert "Executing" not in result.stderr and not (book / ".kickbook").exists()
    return book / "_book"


def test_the_frozen_results_are_small_and_hold_no_rows_or_scripts():
    files = [path for path in PUBLISHED.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 15 * 10**6
    assert {path.suffix for path in files} <= {".csv", ".png", ".json", ".html", ".md", ".ipynb"}
    assert not any("row" in pd.read_csv(path) for path in files if path.suffix == ".csv")


def test_one_chapter_alone_is_refused_before_it_can_train(book):
    shutil.copytree(PUBLISHED, book / "published")
    result = render("chapters/xgboost.qmd")
    assert result.returncode != 0 and "renders only as a whole" in result.stderr


def test_a_chapter_without_frozen_results_is_refused(book, monkeypatch):
    shutil.copytree(PUBLISHED, book / "published")
    shutil.rmtree(book / "published/_freeze/chapters/svm")
    monkeypatch.setenv("QUARTO_PROJECT_RENDER_ALL", "1")
    monkeypatch.setenv("QUARTO_PROFILE", "published")
    with pytest.raises(BookError, match=r"svm\.qmd has no frozen results"):
        edition.thaw()


def test_uncommitted_work_is_not_published(book):
    subprocess.run(["git", "init", "--quiet"], check=True)
    with pytest.raises(BookError, match="commit these first"):
        edition.refresh()


@pytest.mark.slow
def test_every_chapter_shows_real_results_and_where_they_came_from(site):
    assert len(pages_of(site)) == (REPOSITORY / "_quarto.yml").read_text().count(".qmd")
    for name in set(pages_of(site)) - {"chapters/references.html", "chapters/glossary.html"}:
        text = text_of(site / name)
        assert "quick" not in re.search('class="edition">.*', (site / name).read_text())[0], name
        assert re.search(r"at commit <code>[0-9a-f]{12}<", (site / name).read_text()), name
        assert not re.findall("Stand-in data|Not run|has not converged", text), name
    assert "14,414 test cars" in text_of(site / "index.html")


@pytest.mark.slow
def test_no_page_has_a_fault_in_a_browser(site, browser):
    assert faults_in_browser(browser, site) == []


@pytest.mark.slow
def test_the_browser_check_finds_planted_faults(tmp_path, browser):
    (tmp_path / "index.html").write_text(
        '<link rel="icon" href="data:,"><main><img src="data:,"><a href="gone.html">np.float64</a>'
        '<div style="width: 500px">wide</div><script>console.error("oops")</script>'
        f'<div class="missing-source">gone</div><table><tr><td>{"x" * 200}</td></tr></table></main>'
    )
    found = " ".join(fault for _, fault in faults_in_browser(browser, tmp_path))
    planted = ["no alt text", "broken link", "np.float", "scrolls sideways", "oops"]
    for fault in (*planted, "missing source", "scrolls unannounced"):
        assert fault in found


@pytest.mark.slow
def test_search_finds_a_chapter(site, browser):
    page = browser.new_page()
    with served(site) as home:
        page.goto(home)
        page.locator("#quarto-search input").press_sequentially("horseshoe")
        page.wait_for_selector(".aa-Panel a[href*='icr-bayes.html']", timeout=10_000)
        page.fill("#quarto-search input", "average precision")
        first = page.locator(".aa-Panel .search-result-section").first
        expect(first).to_have_text("Average precision")


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_an_unzipped_book_reads_from_disk(site, browser, scheme, tmp_path):
    shutil.unpack_archive(shutil.make_archive(tmp_path / "book", "zip", site), tmp_path / "copy")
    page = browser.new_page(color_scheme=scheme)
    for name in pages_of(site):
        page.goto((tmp_path / "copy" / name).as_uri())
        assert page.evaluate(INSPECT)["faults"] == [], name
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (background == "rgb(26, 26, 26)") == (scheme == "dark"), name
