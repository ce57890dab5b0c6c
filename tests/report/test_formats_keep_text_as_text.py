import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roofbench.report.tables.files import to_csv, to_latex, to_markdown, write_table
from roofbench.report.tables.table import Cell, Column, Table
from roofbench.report.tables.terminal import to_terminal

COLUMNS = [Column("name", "Name"), Column("score", "Score", numeric=True, group="Ours")]


def table_with(text):
    rows = [
        [Cell(text), Cell.number(-1 / 3, interval=(-0.5, 0.25), bold=True)],
        [Cell("b"), Cell("no score")],
    ]
    return Table(
        "Title",
        [dict(zip(COLUMNS, row, strict=True)) for row in rows],
        caption=text,
        notes=[text],
        facts={"dataset": text},
    )


def csv_rows(table):
    return list(csv.DictReader(io.StringIO(to_csv(table))))


def test_csv_has_bare_numbers_at_full_precision():
    first, second = csv_rows(table_with("a"))
    assert [float(first[key]) for key in ("score", "score_low", "score_high")] == [-1 / 3, -0.5, 0.25]
    assert (second["score"], second["score_note"], second["dataset"]) == ("", "no score", "a")


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1+1", "\r\n =1+1"])
def test_a_formula_stays_text_in_csv(formula):
    first, _ = csv_rows(table_with(formula))
    assert first["name"] == first["dataset"] == "'" + formula.strip()


def test_markup_stays_text_in_markdown():
    row = r"| &lt;b&gt;a\|b \*c\* \[d\](e) \$f\$ | **-0.33** [-0.50, 0.25] |"
    assert row in to_markdown(table_with("<b>a|b *c* [d](e) $f$")).splitlines()


def test_commands_stay_text_in_latex():
    assert r"{[}\textbackslash{}input\{a\_b\} 5\% \& \$x\$ & " in to_latex(
        table_with(r"[\input{a_b} 5% & $x$")
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.sampled_from('\\|&%{}"\n\r\x1b\u2028, a') | st.characters()))
def test_no_text_changes_a_tables_shape(text):
    table = table_with(text)
    assert [len(row) for row in csv.reader(io.StringIO(to_csv(table)))] == [6, 6, 6]
    rows = [re.sub(r"\\.", "", line) for line in to_markdown(table).splitlines() if line.startswith("|")]
    assert [row.count("|") for row in rows] == [3] * 4
    latex = re.sub(r"\\.", "", to_latex(table))
    assert (latex.count("&"), latex.count("%"), latex.count("{")) == (4, 2, latex.count("}"))
    assert "\x1b" not in to_terminal(table, 80)


def test_a_wide_table_is_cut_into_blocks_that_repeat_the_names():
    columns = [Column("name", "Name"), *(Column(f"c{n}", f"Column{n}", numeric=True) for n in range(12))]
    row = dict(zip(columns, [Cell("only-row"), *map(Cell.number, range(12))], strict=True))
    text = to_terminal(Table("Wide", [row]), 60)
    assert max(map(len, text.splitlines())) <= 60
    assert text.count("only-row") == 3
    assert re.findall(r"(\d+)\.00", text) == [str(n) for n in range(12)]


@pytest.mark.parametrize(("stem", "name"), [("lr0.5", "lr0.5"), ("table1.md", "table1")])
def test_three_files_are_written_under_the_stem(tmp_path, stem, name):
    write_table(table_with("a"), tmp_path / stem)
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"{name}.csv", f"{name}.md", f"{name}.tex"]
