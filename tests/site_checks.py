"""What a reader's browser would find wrong with a rendered book.

`python tests/site_checks.py _book` prints that, and the tables that scroll even on a desktop.
"""

import re
import shutil
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pandas as pd
from playwright.sync_api import sync_playwright

from kickbook import readable

PHONE, DESKTOP = 390, 1280
RAW_TEXT = re.compile(
    r"np\.(?:float|int)|\?@|\?(?:sec|fig|tbl)-|\[@|\{python\}|Warning:|\bnan\b|&#\d|\\frac|\$\$"
)
INSPECT = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("details").forEach((details) => (details.open = true));
  const prose = document.querySelector("main").cloneNode(true);
  prose.querySelectorAll("pre, script, annotation").forEach((node) => node.remove());
  return {
    text: prose.textContent,
    ids: all("[id]").map((node) => node.id),
    links: all("a[href]").map((a) => a.href),
    faults: [
      ...all("img").filter((img) => !img.alt.trim()).map((img) => `no alt text: ${img.src}`),
      ...all("img").filter((img) => !img.naturalWidth).map((img) => `no image: ${img.src}`),
      ...all(".math").filter((m) => !m.querySelector("math")).map((m) => `raw: ${m.textContent}`),
      ...all(".citation").filter((c) => !c.querySelector("a")).map((c) => c.textContent),
      ...all(".missing-source").map((note) => `missing source: ${note.textContent}`),
    ],
  };
}"""
LAYOUT = """async () => {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  document.querySelectorAll(".callout-collapse").forEach((part) => part.classList.add("show"));
  await document.fonts.ready;
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
  const faults = document.documentElement.scrollWidth > innerWidth ? ["scrolls sideways"] : [];
  const wide = [], box = (node) => node.getBoundingClientRect();
  for (const part of document.querySelectorAll('main :is(table, math[display="block"])')) {
    const scroller = part.parentElement, name = part.closest("[id]")?.id;
    if (box(part).width <= Math.min(scroller.clientWidth, innerWidth) + 1) continue;
    const hint = scroller.parentElement.querySelector(".scroll-hint");
    if (!hint?.checkVisibility()) faults.push(`scrolls unannounced: ${name}`);
    if (scroller.tabIndex || !scroller.ariaLabel) faults.push(`no keyboard: ${name}`);
    if (!part.rows) continue;
    wide.push(name);
    scroller.scrollLeft = scroller.scrollWidth;
    const [first, ...others] = part.rows[part.rows.length - 1].cells;
    if (box(first).left < box(scroller).left - 1) faults.push(`row names go: ${name}`);
    if (others.length && box(scroller).right - box(first).right < 80) faults.push(`full: ${name}`);
  }
  return { faults, wide };
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def served(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def pages_of(site):
    return ["index.html", *(f"chapters/{path.name}" for path in site.glob("chapters/*.html"))]


def set_panel(page, **settings):
    """Types into the what-if panel, and returns its profit and its number of cars."""
    for name, value in settings.items():
        page.fill(f"input[name={name}]", str(value))
    return shown_by_panel(page, "profit"), shown_by_panel(page, "bought")


def shown_by_panel(page, name):
    return float(re.sub("[$,]", "", page.inner_text(f"[data-shows={name}]")))


def _panel_faults(page, results):
    """The panel beside each rung of the ladder, and each cap of the table of caps."""
    ladder, capped, by_model = (
        pd.read_csv(results / f"{name}.csv") for name in ("ladder", "capped", "by_model")
    )
    favourite = by_model.loc[by_model["difference"].isna(), "model"].item()
    no_cap = page.input_value("input[name=cap]")
    # A line for XGBoost's profit under each cap, and one for each other model's lead over it.
    capped = capped.set_index("profit").filter(regex=r"^cap_of_\d+$")
    lines = capped.index.isin(["XGBoost", f"{readable(favourite)} minus XGBoost"])
    assert capped.size and lines.sum() == 1 + (favourite != "xgboost")
    for column, profit in capped[lines].sum().items():
        if abs(set_panel(page, cap=(cap := column.removeprefix("cap_of_")))[0] - profit) > 0.51:
            yield f"the panel differs at a cap of {cap}"
    # The first two rungs take every car and none, and the last is the oracle's.
    *rungs, oracle = ladder.fillna({"threshold": pd.Series([1, 0])}).itertuples()
    for rung in rungs:
        profit, bought = set_panel(page, threshold=rung.threshold, cap=no_cap)
        if abs(profit - rung.profit) > 0.51 or bought != rung.accepted:
            yield f"the panel differs at {rung.rule}"
    if abs(shown_by_panel(page, "oracle") - oracle.profit) > 0.51:
        yield "the panel differs at the oracle"


def _broken_links(site, seen, home):
    """Also those of the notebooks and source files, which are not opened."""
    links = {name: found["links"] for name, found in seen.items()}
    ids = {name: found["ids"] for name, found in seen.items()}
    for path in site.glob("results/**/*.html"):
        name, text = path.relative_to(site).as_posix(), path.read_text()
        ids[name] = re.findall(r'<\w+ id="([^"]+)"', text)
        targets = re.findall(r'<(?:a href|img src)="([^"]+)"', text)
        links[name] = [urljoin(home + name, target) for target in targets]
    for name in links:
        for link in (urlsplit(link) for link in links[name] if link.startswith(home)):
            target, anchor = unquote(link.path[1:]) or "index.html", unquote(link.fragment)
            if not (site / target).is_file() or (anchor and anchor not in ids[target]):
                yield name, f"broken link: {link.geturl()}"


def faults_in_browser(browser, site, on_wide_table=lambda page, table: None):
    """Opens every page on a phone's screen and on a desktop's, from a server."""
    faults, seen = [], {}
    page = browser.new_page()
    page.on("console", lambda note: note.type == "error" and faults.append((page.url, note.text)))
    page.on("pageerror", lambda error: faults.append((page.url, str(error))))
    with served(site) as home:

        def refuse(route):
            faults.append((page.url, f"outside request: {route.request.url}"))
            route.abort()

        page.route(lambda url: not url.startswith(home), refuse)
        for name in pages_of(site):
            page.goto(home + name)
            seen[name] = found = page.evaluate(INSPECT)
            faults += [(name, f) for f in [*found["faults"], *RAW_TEXT.findall(found["text"])]]
            for width in (PHONE, DESKTOP):
                page.set_viewport_size({"width": width, "height": 800})
                layout = page.evaluate(LAYOUT)
                faults += [(name, f"{fault}, at {width} px") for fault in layout["faults"]]
            for table in layout["wide"]:
                on_wide_table(name, table)
            if "what-if" in found["ids"]:
                faults += [(name, f) for f in _panel_faults(page, site / "results/sensitivity")]
    return faults + list(_broken_links(site, seen, home))


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        say = partial(print, f"Scrolls at {DESKTOP} px:")
        print("Faults:", *faults_in_browser(chromium, Path(sys.argv[1]), say), sep="\n")
