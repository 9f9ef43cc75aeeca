import html
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from program import BUILD, HEADLINE, MINIMAL, call, faultline

NASTY = '<script>document.title="x"</script> $\\frac$ _故障 & "q"'

# Loads the page in a frame, and says what the browser made of it.
PROBE = """<iframe src="report.html" width="400"></iframe><pre></pre><script>
onload = async () => {
  const page = frames[0].document;
  const drawings = await Promise.all([...page.images].map(async image => new DOMParser()
      .parseFromString(await (await fetch(image.src)).text(), "image/svg+xml")));
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title, answer: page.querySelector(".answer").innerText,
    scripts: page.scripts.length, widths: [...page.images].map(image => image.naturalWidth),
    labels: drawings.flatMap(svg => [...svg.querySelectorAll("text")].map(t => t.textContent)),
    links: [...page.querySelectorAll("[src], [href]")].map(e => (e.src || e.href).slice(0, 5)),
    drawn: [...page.images].map(image => image.width / image.naturalWidth),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth});
};
</script>"""


def report(*arguments, **options):
    return call([str(word) for word in [BUILD / "bin" / "faultline-report", *arguments]], **options)


def in_browser():
    browser = shutil.which("chromium")
    if browser is None:
        assert not os.environ.get("CI"), "chromium is missing"
        pytest.skip("chromium is not on PATH")
    Path("probe.html").write_text(PROBE)
    page = call([browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
                 f"--user-data-dir={Path('profile').resolve()}", "--virtual-time-budget=10000",
                 *(["--no-sandbox"] if os.geteuid() == 0 else []),
                 "--dump-dom", Path("probe.html").resolve().as_uri()]).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.S)[1]))


def test_in_a_browser_the_page_is_whole_and_names_stay_text():
    mode = "<b>$a_$</b>"
    faultline("run", HEADLINE, "-n", 2000, "--set", f"title={NASTY}",
              "--set", f"failure.'{mode}'={{ unit = 'job', mtbf = '1 d' }}")
    report("llama3-405b.h5", "-o", "report.html")
    seen = in_browser()
    assert seen["title"] == NASTY and seen["scripts"] == 0
    assert re.match(r"The chance that the job will finish within 54 d is [\d.]+%", seen["answer"])
    assert len(seen["widths"]) == 9 and min(seen["widths"]) > 0
    assert mode in seen["labels"] and "faulty_gpu" in seen["labels"]
    assert set(seen["links"]) == {"data:"}
    assert seen["overflow"] == 0
    assert min(seen["drawn"]) > 0.8  # on this phone, the figures' text keeps its size


def test_several_results_are_compared():
    faultline("run", MINIMAL, "-n", 2000, "-o", "_few.h5")
    faultline("run", MINIMAL, "-n", 2000, "-o", "many.h5", "--set", "cluster.nodes=136")
    report("_few.h5", "many.h5", "--csv", "tables")
    assert sorted(os.listdir("tables")) == ["curves.csv", "ledger.csv", "modes.csv", "summary.csv"]
    seen = in_browser()
    assert seen["answer"].startswith("“many.h5” has the highest service reliability")
    assert "_few.h5" in seen["labels"]


def test_bad_input_is_reported_together_and_replaces_nothing():
    faultline("run", MINIMAL, "-n", 10)
    errors = report("minimal.h5", "absent.h5", MINIMAL, "-o", "minimal.h5", status=2).stderr
    assert [line.split(": ")[1] for line in errors.splitlines()] == [
        "minimal.h5", "absent.h5", str(MINIMAL)]
    faultline("summary", "minimal.h5")
