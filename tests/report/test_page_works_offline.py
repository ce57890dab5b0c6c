import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner
from lxml import html

from roofbench.cli import main
from roofbench.roofs.file import roofs_digest, write_roofs
from roofbench.roofs.symmetry import turned
from tests.report.studies import REFERENCES, edit, write_run

MARKUP = '</script><img src=x onerror="document.title=1"><!--{{ 7*7 }}'

# Acts as a reader would, and leaves what it saw in the page.
READER = """<script>
const pictures = () => [...document.querySelectorAll("#nearest canvas")].map((canvas) => canvas.toDataURL());
const titles = () => [...document.querySelectorAll("#nearest figcaption")].map((node) => node.textContent);
const seen = { titles: titles(), images: document.images.length, copied: [] };
const bytes = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
const first = bytes(document.querySelector("#nearest canvas"));
seen.drawn = (4 * first.filter((value, index) => index % 4 == 3 && value).length) / first.length;
for (let query = 0; query < 8; query++) {
  const [own, copy] = [...document.querySelectorAll("#nearest canvas")].map(bytes);
  seen.copied.push(own.filter((value, index) => Math.abs(value - copy[index]) > 8).length / own.length);
  document.getElementById("next").click();
}
const home = pictures();
window.requestAnimationFrame = (draw) => queueMicrotask(draw);
document.querySelector("#nearest canvas").dispatchEvent(
  new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
queueMicrotask(() => {
  seen.turned = pictures().map((picture, index) => picture != home[index]);
  document.getElementById("reset").click();
  seen.reset = pictures().join() == home.join();
  Object.assign(document.getElementById("split"), { selectedIndex: 1 }).dispatchEvent(new Event("change"));
  seen.otherSplit = titles();
  seen.gallery = document.querySelectorAll("#gallery canvas").length;
  document.body.dataset.seen = JSON.stringify(seen);
});
</script>"""


def report(tmp_path, folders):
    result = CliRunner().invoke(main, ["report", *map(str, folders), "--out", str(tmp_path / "report.html")])
    assert result.exit_code == 0, result.output
    return html.fromstring((tmp_path / "report.html").read_text(encoding="utf-8")), result.stderr


def sections(page):
    return page.xpath("//section/@id")


def copier(study):
    """A method whose sample k is test roof k under symmetry k, with markup for its label and ids."""
    folder = write_run(study, "mine", 2.0, delivered=8, requested=20, label=MARKUP)
    samples = [replace(turned(roof, k), id=MARKUP) for k, roof in enumerate(REFERENCES[:8])]
    write_roofs(folder / "samples.jsonl", samples)
    edit(folder / "scores.json", "about.samples.digest", roofs_digest(samples))
    return folder


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_reader_picks_a_roof_and_turns_its_nearest_samples(tmp_path):
    folders = [
        copier(tmp_path),
        write_run(tmp_path, "roof-gan", 6.0),
        write_run(tmp_path, "pq-net", 0, delivered=0),
    ]
    report(tmp_path, [*folders, write_run(tmp_path, "roof-gan", 9.0, split="without4")])
    with (tmp_path / "report.html").open("a") as file:
        file.write(READER)
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
        "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]  # fmt: skip
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium will not start as root without it
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=180).stdout
    seen = json.loads(html.fromstring(dom).body.get("data-seen"))

    assert seen["titles"][:2] == [f"Test roof{REFERENCES[0].id}", f"{MARKUP}distance 1.00 · {MARKUP}, seed 0"]
    assert seen["titles"][3] == "Pq-Netno scored samples"
    assert seen["images"] == 0
    assert 0.1 < seen["drawn"] < 0.6
    assert max(seen["copied"]) < 0.01, "a turned copy must stand, and be coloured, as its test roof"
    assert seen["turned"] == [True] * 3
    assert seen["reset"]
    assert seen["otherSplit"][0] == f"Test roof{REFERENCES[8].id}"
    assert seen["gallery"] == 3 * 8


def test_the_page_refers_to_nothing_outside_itself_and_keeps_labels_as_text(tmp_path):
    page, _ = report(
        tmp_path, [copier(tmp_path), write_run(tmp_path, "roof-gan", 6.0, settings={MARKUP: MARKUP})]
    )
    assert sections(page) == [
        "table1",
        "claims",
        "diagnostics",
        "viewer",
        "galleries",
        "curves",
        "provenance",
    ]
    assert page.xpath("//@src") == []
    assert {link.removeprefix("#") for link in page.xpath("//@href")} == set(sections(page))
    assert page.xpath("//section[@id='table1']//td")[0].text == page.xpath("//dd")[0].text == MARKUP
    assert page.xpath("//figure[@class='chart']/figcaption/text()") == ["critic", "generator"]


def test_a_lone_control_without_samples_still_gets_a_page(tmp_path):
    folder = write_run(tmp_path, "replay", 5.0, split="without3")
    (folder / "samples.jsonl").unlink()
    page, _ = report(tmp_path, [folder])
    assert sections(page) == ["table2", "claims", "diagnostics", "provenance"]


def test_a_table_that_is_refused_gives_its_reason_and_the_rest_goes_on(tmp_path):
    runs = (("roof-gan", "random"), ("roof-gan", "fold1"), ("roof-gan", "fold2"), ("pq-net", "fold1"))
    page, warnings = report(
        tmp_path, [write_run(tmp_path, method, 6.0, split=split) for method, split in runs]
    )
    assert len(page.xpath("//section[@id='table1']//tbody/tr")) == 1
    assert "differ in split" in page.xpath("//section[@id='table1-1']/p")[0].text
    assert "Table 1 (folds) is left out" in warnings


def test_samples_edited_since_they_were_scored_are_refused(tmp_path):
    folder = write_run(tmp_path, "roof-gan", 6.0)
    write_roofs(folder / "samples.jsonl", REFERENCES)
    result = CliRunner().invoke(main, ["report", str(folder), "--out", str(tmp_path / "report.html")])
    assert "samples.jsonl: has changed since" in result.stderr
    assert not (tmp_path / "report.html").exists()
