"""The search index, from the pages' prose. Quarto's own holds their code and TeX too."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

TAG = re.compile(r"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
NOT_PROSE = re.compile(
    r"<(pre|script|style|nav|form|summary|annotation|tbody|thead)\b.*?</\1>"
    r'|<math display="block".*?</math>'
    r'|<div class="source">\s*<p>.*?</p>|<span class="table-file">.*?</span>'
    r'|<span class="(?:header-section|chapter)-number">.*?</span>',
    re.DOTALL,
)
SECTION = re.compile(
    r'<section id="([^"]+)" class="level[23][^>]*>\s*<h\d.*?>(.*?)</h\d>', re.DOTALL
)
# A term is defined where it is set in bold.
PARAGRAPH = re.compile(r"<(p|li)>.*?</\1>", re.DOTALL)
TERM = re.compile(r"<strong>([\w’ -]{2,40})</strong>")


def _words(markup: str) -> str:
    spaced = re.sub(r"</(?:p|li|dt|dd|div|figcaption)>", " ", markup)
    return " ".join(html.unescape(TAG.sub("", spaced)).split())


def _parts(main: str) -> Iterator[tuple[str, str, str]]:
    """The anchor, heading and text of each section, and of each term that it defines."""
    # With no anchor, a page's opening would be listed ahead of its better matches.
    parts = ["title-block-header", "", *SECTION.split(main)]
    for anchor, heading, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if anchor == "rerun-this-page":
            continue
        yield anchor, heading, text
        for paragraph in PARAGRAPH.finditer(text):
            for term in TERM.findall(paragraph[0]):
                yield anchor, term[0].upper() + term[1:], paragraph[0]


def write_index(site: Path, pages: dict[str, str]) -> None:
    """`pages` holds each page's HTML, under its address."""
    entries = []
    for address, page in pages.items():
        main = NOT_PROSE.sub("", page.partition("<main")[2].partition("</main>")[0])
        if title := re.search(r"(?s)<h1.*?</h1>", main):
            entries += [
                {
                    "href": f"{address}#{anchor}",
                    "title": _words(title[0]),
                    "section": _words(heading),
                    "text": html.escape(words, quote=False),  # Quarto shows this one as HTML
                }
                for anchor, heading, text in _parts(main[title.end() :])
                if (words := _words(text))
            ]
    (site / "search.json").write_text(json.dumps(entries, ensure_ascii=False), "utf-8")
