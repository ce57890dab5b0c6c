import shutil
import subprocess

import pytest
from click.testing import CliRunner
from pypdf import PdfReader

from roofbench.cli import main
from roofbench.metrics import values_of
from roofbench.report.figures.of_runs import figure5
from roofbench.report.figures.progress import progress
from roofbench.report.tables.table import Cell
from roofbench.runs.scored import load_runs
from tests.report.studies import REFERENCES, write_progress, write_run

MARKUP = r"[\input{a_b} 5% & $x$ #1 ~^"


def table(*arguments):
    return CliRunner().invoke(main, ["table", *map(str, arguments)])


@pytest.mark.parametrize(("spec", "zero"), [(".2f", "0.00"), ("+.2f", "0.00"), ("+.1%", "0.0%")])
def test_what_rounds_to_zero_has_no_sign(spec, zero):
    cell = Cell.number(-1e-5, spec, (-1e-4, 1e-4))
    assert (cell.text, cell.interval_text, cell.value) == (zero, f"[{zero}, {zero}]", -1e-5)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_the_tables_compile_and_can_be_referred_to(tmp_path):
    scores = {name: 0.25 for name in values_of() if name != "rmmd"}
    folders = [
        write_run(tmp_path, method, rmmd, split=split, scores=scores, label=label)
        for method, rmmd, label in (("mine", 3.0, MARKUP), ("roof-gan", 6.0, "GAN"), ("replay", 4.0, "*"))
        for split in ("random", "without3", "leaderboard")
    ]
    names = ("table1", "table2", "diagnostics", "claims", "leaderboard")
    for name in names:
        assert table(name, *folders, "--out", tmp_path / name).exit_code == 0
    body = "".join(rf"See table \ref{{tab:{name}}}.\input{{{name}}}\clearpage " for name in names)
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    for _ in range(2):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    printed = " ".join(page.extract_text() for page in PdfReader(tmp_path / "paper.pdf").pages)
    assert all(words in printed for words in ("See table 1.", "See table 5.", "5% &"))


def test_rows_and_columns_can_be_chosen_but_a_copier_keeps_its_mark(tmp_path):
    folders = [
        write_run(tmp_path, method, rmmd, scores={"fid": 2 * rmmd, "copy-share": share})
        for method, rmmd, share in (("pq-net", 7.0, 0.0), ("roof-gan", 6.0, 0.0), ("copier", 1.0, 0.9))
    ]
    choice = ["--rows", "Copier, pq-net", "--columns", "fid,rmmd-released", "--label", "tab:mine"]
    assert table("table1", *folders, *choice, "--out", tmp_path / "t").exit_code == 0
    assert [line.split(",")[:4] for line in (tmp_path / "t.csv").read_text().splitlines()] == [
        ["method", "method_note", "fid", "rmmd_released"],
        ["Copier", "not ranked; copies training roofs", "2.0", "1.0"],
        ["Pq-Net", "", "14.0", "7.0"],
    ]
    latex = (tmp_path / "t.tex").read_text()
    assert r"\label{tab:mine}" in latex
    assert "quoted" not in latex and "Training times" not in latex
    assert "did you mean 'pq-net'" in table("table1", *folders, "--rows", "pqnet").stderr
    assert "did you mean 'fid'" in table("table1", *folders, "--columns", "fdi").stderr
    assert "--label" in table("table1", *folders, "--label", "a}b").stderr


def test_a_bare_figure_has_no_caption_and_no_ids(tmp_path):
    folder = write_run(tmp_path, "pq-net", 5.0)
    whole, bare = (
        {text.get_text() for text in figure5(load_runs([folder]), bare=bare).axes[0].texts}
        for bare in (False, True)
    )
    (caption,) = whole - bare - {roof.id for roof in REFERENCES}
    assert "toy roofs" in caption.replace("\n", " ")
    assert REFERENCES[0].id in whole - bare
    result = CliRunner().invoke(
        main, ["figure", "progress", str(folder), "--bare", "--out", str(tmp_path / "f.svg")]
    )
    assert "never choose a checkpoint" in result.stdout
    assert "checkpoint" not in (tmp_path / "f.svg").read_text()


def test_progress_ends_at_the_tables_score_and_has_the_controls_as_lines(tmp_path):
    folders = [write_run(tmp_path, "roof-gan", 6.0 + seed, seed=seed) for seed in (0, 1)]
    write_progress(folders[0], [(25, 9.0), (50, 4.0), (75, 8.0)])
    write_progress(folders[1], [(25, 11.0), (50, 5.0)])
    figure = progress(
        load_runs([*folders, write_run(tmp_path, "replay", 4.0), write_run(tmp_path, "mine", 3.0)])
    )
    method, control = figure.axes[0].lines
    assert method.get_xydata().tolist() == [[25, 10.0], [50, 4.5], [100, pytest.approx(6.5)]]
    assert control.get_ydata() == pytest.approx([4.0, 4.0])
    assert [text.get_text() for text in figure.axes[0].get_legend().texts] == ["Roof-Gan", "Replay (control)"]
    assert "never choose a checkpoint" in figure.texts[0].get_text().replace("\n", " ")
