"""The report in real browsers. A page of our own measures it, and posts the result to a local server."""

import json
import os
import queue
import signal
import subprocess
import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from formulab import Formula, Page
from formulab.imfp import BUILT_IN

CHROMIUM = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""
# A4, less its margins.
PAPER = 690
WIDE = "y = (1.2345*a^2 + 2.3456*b^2 + 3.4567*a*b + 4.5678*a^3*b + 5.6789*a*b^3 + 6.789*a^4 + 7.891*b^4)"


def chromium(program, profile):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    browser = program("chromium", "chromium-browser", "google-chrome")
    return [browser, *CHROMIUM.split(), *as_root, f"--user-data-dir={profile}"]


def firefox(program, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    return [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", str(profile)]


@pytest.fixture(scope="module")
def site(long_named, saturating, tmp_path_factory):
    folder, page = tmp_path_factory.mktemp("site"), Page("Wide formulas")
    for formula in (Formula.from_text(f"{WIDE}/(1 + ln{WIDE[4:]})"), *(make() for make in BUILT_IN.values())):
        page.formula(formula)
    views = []
    for name, html in {
        "long": long_named.report(),
        "rivals": saturating.report(),
        "wide": page.html(),
    }.items():
        (folder / f"{name}.html").write_text(html, encoding="utf-8")
        (folder / f"{name}-print.html").write_text(
            html.replace("@media print", "@media all"), encoding="utf-8"
        )
        views += [(f"{name}.html", 1280), (f"{name}.html", 390), (f"{name}-print.html", PAPER)]
    script = Path(__file__).with_name("measure.js").read_text()
    (folder / "index.html").write_text(f"<body><script>const VIEWS = {json.dumps(views)};\n{script}</script>")
    return folder


def measured(command, folder):
    posted = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        with subprocess.Popen(
            [*command, address], stderr=subprocess.DEVNULL, start_new_session=True
        ) as browser:
            try:
                return posted.get(timeout=180)
            finally:
                server.shutdown()
                with suppress(ProcessLookupError):
                    os.killpg(browser.pid, signal.SIGKILL)


@pytest.mark.parametrize("browser", [chromium, firefox])
def test_no_formula_is_clipped_and_the_controls_copy_the_exports(
    browser, program, site, saturating, tmp_path
):
    results = measured(browser(program, tmp_path), site)
    assert {view: result["faults"] for view, result in results.items() if result["faults"]} == {}
    assert len(results) == 9
    assert all(result["formulas"] > 3 for result in results.values())
    rivals, sizes = [one for _, one in saturating.rivals], [one.formula for one in saturating.sizes.values()]
    assert rivals
    forms = ("text", "latex", "python", "c", "excel")
    expected = [
        getattr(formula, form)() for formula in (*rivals, *sizes, saturating.formula) for form in forms
    ]
    expected[-5:-5] = saturating.latex(), saturating.methods()
    assert results["rivals.html 1280"]["copied"] == expected


def test_the_printed_page_has_the_exports_and_the_mark(program, site, tmp_path):
    printing = [f"--print-to-pdf={tmp_path / 'page.pdf'}", (site / "long.html").as_uri()]
    subprocess.run([*chromium(program, tmp_path), *printing], capture_output=True, timeout=180)
    text = subprocess.check_output([program("pdftotext"), tmp_path / "page.pdf", "-"], text=True)
    for words in ("(the formula above)", r"\begin{tabular}", "import numpy", "from A2"):
        assert words in " ".join(text.split())
    assert "Copy" not in text
