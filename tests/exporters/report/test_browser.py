import html
import json
import os
import re
import shutil
import subprocess

import pytest

import dgproofs
from tests.readable_claims import HOSTILE, hostile, report_papers  # noqa: F401

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="install Chromium to look at the report in a browser")

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
    "--allow-file-access-from-files", *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]  # fmt: skip
WIDTHS = (1280, 360)
FONT_CONFIGURATION = """<fontconfig><include>/etc/fonts/fonts.conf</include>
<selectfont><rejectfont><glob>{}</glob></rejectfont></selectfont></fontconfig>"""
# The page has no script, so it is measured from outside, in a frame of each width, with everything opened.
PROBE = """<!doctype html><meta charset="utf-8"><iframe src="page.html" style="border: 0; height: 900px"></iframe>
<pre></pre><script>
onload = () => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument;
  const all = selector => [...page.querySelectorAll(selector)], box = element => element.getBoundingClientRect();
  all("details").forEach(details => details.open = true);
  const measure = width => {
    frame.style.width = width + "px";
    return {
      width: frame.contentWindow.innerWidth,
      spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      fractions: all("mfrac").length,
      flat: all("mfrac").filter(f => box(f.children[0]).bottom > box(f.children[1]).top + 1).length,
      formulas: all(".display > div").length,
      scrolling: all(".display > div").filter(formula => formula.scrollWidth > formula.clientWidth + 1).length,
      picture: box(page.querySelector(".picture")).width,
      cramped: all(".node").filter(n => box(n.querySelector("text")).right > box(n.querySelector("rect")).right).length,
    };
  };
  document.querySelector("pre").textContent = JSON.stringify({
    layouts: WIDTHS.map(measure), title: page.title, text: page.body.textContent,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    foreign: all("script, img, iframe, [onerror]").length,
  });
};
</script>"""


def measure_page(page, directory):
    (directory / "page.html").write_text(page, encoding="utf-8")
    (directory / "probe.html").write_text(PROBE.replace("WIDTHS", str(list(WIDTHS))), encoding="utf-8")
    command = [
        CHROMIUM,
        *FLAGS,
        f"--user-data-dir={directory / 'profile'}",
        "--dump-dom",
        (directory / "probe.html").as_uri(),
    ]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True)
    return json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", process.stdout, re.DOTALL)[1]))


@pytest.mark.parametrize("hidden_fonts", ["none", "*latinmodern-math*"])
def test_papers_are_typeset_offline_at_desktop_and_phone_widths(hidden_fonts, tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text(FONT_CONFIGURATION.format(hidden_fonts), encoding="utf-8")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    measurements = measure_page(report_papers().html, tmp_path)
    assert (measurements["fetched"], measurements["foreign"]) == (0, 0)
    for width, layout in zip(WIDTHS, measurements["layouts"], strict=True):
        assert (layout["width"], layout["spill"], layout["flat"], layout["cramped"]) == (width, 0, 0, 0)
        assert layout["fractions"] > 100
        assert layout["scrolling"] < 0.02 * layout["formulas"]
        assert 250 < layout["picture"] < width


def test_hostile_ids_and_titles_stay_text(hostile, tmp_path):  # noqa: F811
    measurements = measure_page(dgproofs.report(hostile).html, tmp_path)
    assert (measurements["fetched"], measurements["foreign"], measurements["title"]) == (
        0,
        0,
        "hostile.toml: dgproofs report",
    )
    assert all(f"{text}!" in measurements["text"] for text in HOSTILE)
    assert [layout["spill"] for layout in measurements["layouts"]] == [0, 0]
