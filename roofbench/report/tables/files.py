"""A table as Markdown, CSV and LaTeX."""

import csv
import io
import re
import textwrap
from pathlib import Path

from roofbench.files import spreadsheet_text, write_text
from roofbench.report.tables.table import BLANK, Cell, Column, Table, joined, one_line

_LATEX_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {letter: "{" + letter + "}" for letter in "[]*"}  # else a row's \\ takes them as its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def write_table(table: Table, stem: Path | str, label: str = "tab:results") -> list[Path]:
    """Write STEM.md, STEM.csv and STEM.tex."""
    texts = [to_markdown(table), to_csv(table), to_latex(table, label)]
    for path, text in zip(table_paths(stem), texts, strict=True):
        write_text(path, text)
    return table_paths(stem)


def table_paths(stem: Path | str) -> list[Path]:
    suffixes = (".md", ".csv", ".tex")
    stem = Path(stem).with_suffix("") if Path(stem).suffix in suffixes else stem
    return [Path(f"{stem}{suffix}") for suffix in suffixes]


def to_markdown(table: Table) -> str:
    def cell(cell: Cell) -> str:
        text = _markdown(cell.text)
        return f"{f'**{text}**' if cell.bold else text} {cell.interval_text} {note(cell)}"

    def note(cell: Cell) -> str:
        return f"({_markdown(cell.note)})" if cell.note else ""

    rows = [
        [_markdown(f"{one.group}: {one.title}" if one.group else one.title) for one in table.columns],
        ["---:" if column.numeric else ":---" for column in table.columns],
        *([one_line(cell(one)) for one in row] for row in table.grid),
    ]
    parts = (
        f"**{_markdown(table.title)}.** {_markdown(table.caption)}".rstrip(),
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "\n".join(f"- {_markdown(note)}" for note in table.footnotes),
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_csv(table: Table) -> str:
    """Numbers at full precision. Intervals and notes get their own columns: KEY_low, KEY_high, KEY_note."""
    fields: dict[str, list[float | str | None]] = {}
    for column in table.columns:
        cells = table.cells(column.key)
        texts = ["" if cell.text == BLANK or cell.value is not None else cell.text for cell in cells]
        fields[column.key] = [cell.value for cell in cells] if column.numeric else [*texts]
        if any(cell.interval for cell in cells):
            for end, name in enumerate(("low", "high")):
                fields[f"{column.key}_{name}"] = [
                    one.interval[end] if one.interval else None for one in cells
                ]
        notes = [joined(text * column.numeric, one.note) for one, text in zip(cells, texts, strict=True)]
        if any(notes):
            fields[f"{column.key}_note"] = [*notes]
    fields |= {key: [fact] * len(table.rows) for key, fact in table.facts.items()}
    out = io.StringIO()
    rows = (list(fields), *zip(*fields.values(), strict=True))
    csv.writer(out, lineterminator="\n").writerows([_inert(one) for one in row] for row in rows)
    return out.getvalue()


def _inert(field: float | str | None) -> float | str | None:
    return spreadsheet_text(one_line(field)) if isinstance(field, str) else field


def to_latex(table: Table, label: str = "tab:results") -> str:
    def title(column: Column) -> str:
        lines = textwrap.wrap(one_line(column.title), 9, break_long_words=False, break_on_hyphens=False)
        arrow = {True: r"\,$\uparrow$", False: r"\,$\downarrow$", None: ""}[column.higher_is_better]
        return _latex_stack([*map(_latex, lines[:-1]), _latex("".join(lines[-1:])) + arrow], column, "b")

    def cell(cell: Cell, column: Column) -> str:
        text = rf"\textbf{{{_latex(cell.text)}}}" if cell.bold else _latex(cell.text)
        asides = (rf"\scriptsize {_latex(one)}" for one in (cell.interval_text, cell.note) if one)
        return _latex_stack([text, *asides], column, "t")

    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_latex(table.caption or table.title)}}}",
        rf"\label{{{label}}}",
        r"\smallskip\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(map(_latex_alignment, table.columns))}}}",
        r"\toprule",
        *_latex_groups(table),
        " & ".join(map(title, table.columns)) + r" \\",
        r"\midrule",
        *(
            r"\midrule " * (at in table.breaks) + " & ".join(map(cell, row, table.columns)) + r" \\"
            for at, row in enumerate(table.grid)
        ),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright\footnotesize",
        *(_latex(note) for note in table.footnotes),
        r"\par",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex_alignment(column: Column) -> str:
    return r"p{0.36\linewidth}" if column.prose else "r" if column.numeric else "l"


def _latex_stack(lines: list[str], column: Column, anchor: str) -> str:
    """Lines above each other keep a column narrow, so that the table need shrink less."""
    if len(lines) < 2 or column.prose:
        return " ".join(lines)
    stack = r"\\[-2pt] ".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{_latex_alignment(column)}@{{}}}}{stack}\end{{tabular}}"


def _latex_groups(table: Table) -> list[str]:
    headings, rules, first = [], "", 1
    for name, span in table.groups:
        stack = r"\\".join(map(_latex, name.split(", ")))
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{\shortstack{{{stack}}}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + span - 1}}}" if name else ""
        first += span
    return [" & ".join(headings) + r" \\", rules] if headings else []


def _latex(text: str) -> str:
    escaped = one_line(text).translate(_LATEX_ESCAPES)
    return re.sub(r"(?<![^\s}])-(?=\d)", "$-$", escaped)  # a minus sign, not a hyphen
