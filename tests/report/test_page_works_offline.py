import io
import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from lxml import html
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from roofbench.cli import main
from roofbench.files import write_record
from roofbench.metrics import values_of
from roofbench.roofs.file import roofs_digest, write_roofs, write_shapes
from roofbench.roofs.symmetry import turned
from tests.metrics.support import sheared
from tests.report.studies import REFERENCES, edit, write_run

MARKUP = '</script><img src=x onerror="document.title=1"><!--{{ 7*7 }}'

# Acts as a reader would, and returns what it saw.
READER = """async () => {
const pictures = () => [...document.querySelectorAll("#nearest canvas")].map((canvas) => canvas.toDataURL());
const titles = () => [...document.querySelectorAll("#nearest figcaption")].map((node) => node.textContent);
const seen = { titles: titles(), images: document.images.length, copied: [] };
const bytes = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
const first = bytes(document.querySelector("#nearest canvas"));
seen.drawn = (4 * first.filter((value, index) => index % 4 == 3 && value).length) / first.length;
for (let query = 0; query < 8; query++) {
  const [own, , copy] = [...document.querySelectorAll("#nearest canvas")].map(bytes);
  seen.copied.push(own.filter((value, index) => Math.abs(value - copy[index]) > 8).length / own.length);
  document.getElementById("next").click();
}
const home = pictures();
window.requestAnimationFrame = (draw) => queueMicrotask(draw);
document.querySelector("#nearest canvas").dispatchEvent(
  new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
await null;
seen.turned = pictures().map((picture, index) => picture != home[index]);
document.getElementById("reset").click();
seen.reset = pictures().join() == home.join();
Object.assign(document.getElementById("split"), { selectedIndex: 1 }).dispatchEvent(new Event("change"));
return { ...seen, otherSplit: titles(), gallery: document.querySelectorAll("#gallery canvas").length };
}"""

# For each quoted figure, scrolled to the right edge: the words that can be seen at the top of its column.
HEADINGS_IN_SIGHT = """() => [...document.querySelectorAll("#table1 th.quoted small")].map((words) => {
  words.parentNode.scrollIntoView({ block: "center", inline: "end" });
  const { left, right, top, bottom } = words.getBoundingClientRect();
  const ends = [left + 1, right - 1].map((x) => document.elementFromPoint(x, (top + bottom) / 2));
  return ends.every((seen) => seen == words) ? words.textContent : "";
})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The address of a page with every column that the tables can have."""
    folder, scores = tmp_path_factory.mktemp("study"), dict.fromkeys(values_of(), 0.1)
    del scores["rmmd"]
    runs = [
        write_run(folder, method, rmmd, split=split, seed=seed, scores=scores, digest=f"{method}-{seed}")
        for method, rmmd in (("replay", 4.0), ("roof-gan", 6.0), ("pq-net", 7.0))
        for split, seed in (("random", 0), ("random", 1), ("without4", 0))
    ]
    report(folder, [*runs, "--published", folder])
    return (folder / "report.html").as_uri()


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


def test_a_reader_picks_a_roof_and_turns_its_nearest_samples(tmp_path, browser):
    folders = [
        copier(tmp_path),
        write_run(tmp_path, "roof-gan", 6.0),
        write_run(tmp_path, "pq-net", 0, delivered=0),
    ]
    report(tmp_path, [*folders, write_run(tmp_path, "roof-gan", 9.0, split="without4")])
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    seen = page.evaluate(READER)

    assert seen["titles"][:2] == [f"Test roof{REFERENCES[0].id}", "Pq-Netno scored samples"]
    assert seen["titles"][3] == f"{MARKUP}distance 1.00 · {MARKUP}, seed 0"
    assert seen["images"] == 0
    assert 0.1 < seen["drawn"] < 0.6
    assert max(seen["copied"]) < 0.01, "a turned copy must stand, and be coloured, as its test roof"
    assert seen["turned"] == [True] * 3
    assert seen["reset"]
    assert seen["otherSplit"][0] == f"Test roof{REFERENCES[8].id}"
    assert seen["gallery"] == 3 * 8


def test_printed_on_a4_the_tables_keep_every_column_and_the_provenance(browser, study):
    page = browser.new_page(viewport={"width": 703, "height": 1000})  # A4 less its margins
    page.goto(study)
    page.emulate_media(media="print")
    edges = page.locator("table").evaluate_all("all => all.map((one) => one.getBoundingClientRect().right)")
    assert max(edges) <= 703
    printed = " ".join(sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages)
    assert all(words in printed for words in ("6.20", "9.8", "10.9", "13.8", "abc1234", "width=4"))


def test_on_a_phone_the_papers_figures_keep_their_heading(browser, study):
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.goto(study)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(HEADINGS_IN_SIGHT) == ["Paper (quoted)"] * 2
    page.locator("#nearest .control").scroll_into_view_if_needed()
    assert page.locator("#nearest .control .mark").text_content() == "control"
    assert 0 < page.locator("#nearest > .card").bounding_box()["y"] < 844, "the test roof stays in view"


def test_after_back_the_menus_agree_with_the_houses(browser, study, tmp_path):
    page = browser.new_page()
    page.goto(study)
    galleries = []
    for index in (0, 1):
        for menu in ("#split", "#gallery-split"):
            page.select_option(menu, index=index)
        galleries.append(page.locator("#gallery canvas").first.evaluate("one => one.toDataURL()"))
    page.click("#next")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    page.evaluate("new Promise(requestAnimationFrame)")
    split, query, gallery = page.locator("select").evaluate_all("all => all.map((one) => one.selectedIndex)")
    assert page.locator("#nearest > .card small").text_content() == REFERENCES[8 * split + query].id
    assert page.locator("#gallery canvas").first.evaluate("one => one.toDataURL()") == galleries[gallery]


def test_the_first_screen_names_the_leader_and_shows_its_row(browser, study):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(study)
    assert page.locator("h1").text_content() == "Roof-Gan leads on toy roofs"
    assert "copying the training set scores 4.00, which is clearly better" in page.inner_text(".lead")
    first = page.locator("tbody tr").first
    assert first.inner_text().split()[:2] == ["Roof-Gan", "1"]
    assert first.bounding_box()["y"] < 500


def test_each_fact_belongs_to_its_run(tmp_path):
    folders = [
        write_run(
            tmp_path, "roof-gan", 6.0, split=split, steps=steps, settings={"steps": steps}, shortened=True
        )
        for split, steps in (("without3", 4000), ("random", 12_000))
    ]
    page, _ = report(tmp_path, folders)
    assert "does not test the paper's claims" in page.xpath("string(//header)")
    rows = [[cell.text for cell in row] for row in page.xpath("//section[@id='provenance']//tbody/tr")]
    assert [(row[1], row[4], row[5]) for row in rows] == [
        ("random split", "12,000", "1"),
        ("3 primitives held out", "4,000", "2"),
    ]
    assert page.xpath("//ol/li/code/text()") == ["steps=12000", "steps=4000"]


def test_a_spike_does_not_flatten_a_loss_curve(tmp_path):
    folder = write_run(tmp_path, "roof-gan", 6.0)
    rows = (f"gan,{step},critic,{1e6 if step == 20 else step}\n" for step in range(1, 41))
    (folder / "log.csv").write_text("stage,step,loss,value\n" + "".join(rows))
    page, _ = report(tmp_path, [folder])
    (points,) = page.xpath("//div[@class='charts']//polyline/@points")
    heights = [float(point.split(",")[1]) for point in points.split()]
    assert heights[0] - heights[-1] > 80
    assert page.xpath("//div[@class='method-row']//p[@class='legend']//text()") == ["random split, seed 0"]


def test_samples_without_their_test_roofs_get_galleries_alone(tmp_path):
    folder = write_run(tmp_path, "roof-gan", 6.0, split="leaderboard")
    (tmp_path / "leaderboard/test.jsonl").unlink()
    page, _ = report(tmp_path, [folder])
    assert sections(page) == ["leaderboard", "diagnostics", "galleries", "methods", "provenance"]


def test_meshes_get_their_place_in_the_viewer(tmp_path):
    folder = write_run(tmp_path, "mine", 6.0, delivered=8, requested=8)
    meshes = [sheared(roof) for roof in REFERENCES[:8]]
    write_shapes(folder / "samples.jsonl", meshes)
    edit(folder / "scores.json", "about.samples.digest", None)
    page, _ = report(tmp_path, [folder])
    houses = json.loads(page.get_element_by_id("houses").text)
    (method,) = houses["splits"][0]["methods"]
    assert len(method["nearest"]) == 8
    assert all(houses["meshes"][found["mesh"]]["faces"] and found["pairs"] for found in method["nearest"])


def test_footprints_rank_by_the_higher_score_and_are_set_against_the_best_control(tmp_path):
    folders = []
    for method, role, f1 in (("a", "extra", 0.6), ("b", "extra", 0.8), ("skeleton", "control", 0.9)):
        folders.append(folder := write_run(tmp_path, method, 0, split="fold1", task="footprints", role=role))
        write_record(
            folder / "scores.json", {"facet-f1": f1, "about": {"facet-f1": {"per_reference": [f1] * 8}}}
        )
        (folder / "samples.jsonl").unlink()
    page, _ = report(tmp_path, folders)
    rows = [
        [cell.xpath(".//text()")[0] for cell in row[:4]]
        for row in page.xpath("//*[@id='footprints']//tbody/tr")
    ]
    assert rows == [
        ["B", "1", "0.800", "-"],
        ["A", "2", "0.600", "+0.200"],
        ["Skeleton", "control", "0.900", "-0.100"],
    ]
    assert "Skeleton, the best control, scores 0.900, which is clearly better" in page.xpath(
        "string(//header)"
    )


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
        "methods",
        "provenance",
    ]
    assert page.xpath("//@src") == []
    assert {link.removeprefix("#") for link in page.xpath("//@href")} == set(sections(page))
    assert MARKUP in page.xpath("//section[@id='table1']//td/text()")
    assert page.xpath("//code/text()") == [f"{MARKUP}={MARKUP}"]
    assert page.xpath("//figure[@class='chart']/figcaption/text()") == [
        "RMMD released",
        "critic",
        "generator",
    ]


def test_a_lone_control_without_samples_still_gets_a_page(tmp_path):
    folder = write_run(tmp_path, "replay", 5.0, split="without3")
    (folder / "samples.jsonl").unlink()
    page, _ = report(tmp_path, [folder])
    assert sections(page) == ["table2", "claims", "diagnostics", "methods", "provenance"]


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
