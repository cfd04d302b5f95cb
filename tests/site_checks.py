"""What a reader's browser would find wrong with a rendered book."""

import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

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
      ...(document.documentElement.scrollWidth > innerWidth ? ["scrolls sideways"] : []),
    ],
  };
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


def faults_in_browser(browser, site):
    """Opens every page on a phone's screen, from a server."""
    faults, seen = [], {}
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.on("console", lambda note: note.type == "error" and faults.append((page.url, note.text)))
    page.on("pageerror", lambda error: faults.append((page.url, str(error))))
    with served(site) as home:

        def refuse(route):
            faults.append((page.url, f"outside request: {route.request.url}"))
            route.abort()

        page.route(lambda url: not url.startswith(home), refuse)
        for name in pages_of(site):
            page.goto(home + name)
            seen[name] = page.evaluate(INSPECT)
    for name, found in seen.items():
        faults += [(name, fault) for fault in [*found["faults"], *RAW_TEXT.findall(found["text"])]]
        for link in (urlsplit(link) for link in found["links"] if link.startswith(home)):
            target, anchor = unquote(link.path[1:]) or "index.html", unquote(link.fragment)
            if not (site / target).is_file() or (anchor and anchor not in seen[target]["ids"]):
                faults.append((name, f"broken link: {link.geturl()}"))
    return faults
