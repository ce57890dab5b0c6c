"""A table as aligned text: in short, or whole and cut into blocks that fit."""

import io
import shutil
import textwrap
from dataclasses import replace

import rich.box
import rich.console
import rich.table
from rich.text import Text

from roofbench.report.tables.table import ESSENTIAL, METHOD, Cell, Column, Table, one_line

SHORT_WIDTH = 100


def in_short(table: Table, width: int = SHORT_WIDTH) -> str:
    """One block. It leaves out the least important columns until it fits, and says which."""
    table, left_out = table.tall, []
    plain = [one for one in table.columns if one.importance < ESSENTIAL and not one.needs_interval]
    rows = [
        row | {one: replace(row[one], interval_text="") for one in plain if one in row} for row in table.rows
    ]
    table = replace(table, rows=rows)
    columns = table.columns
    while not _fits(table, columns, width) and (
        spare := [one for one in columns if one.importance < ESSENTIAL]
    ):
        left_out.append(min(reversed(spare), key=lambda column: column.importance))
        columns.remove(left_out[-1])
    names = [f"{one.group} {one.title}".strip() for one in table.columns if one in left_out]
    notes = [*table.caveats, *[f"Not shown here: {'; '.join(names)}."] * bool(names)]
    return _text(table, [columns], notes, width)


def to_terminal(table: Table, width: int | None = None) -> str:
    """Everything. Each block is led by the rows' names."""
    width, table = max(width or shutil.get_terminal_size((120, 24)).columns, 40), table.tall
    lead = table.columns[: table.columns.index(METHOD) + 1 if METHOD in table.columns else 1]
    blocks = [[*lead]]
    for column in table.columns[len(lead) :]:
        if blocks[-1] != lead and not _fits(table, [*blocks[-1], column], width):
            blocks.append([*lead])
        blocks[-1].append(column)
    return _text(table, blocks, table.footnotes, width)


def _text(table: Table, blocks: list[list[Column]], notes: list[str], width: int) -> str:
    parts = (
        textwrap.fill(one_line(f"{table.title}. {table.caption}"), width),
        *(_drawn(table, block, width) for block in blocks),
        "\n".join(textwrap.fill(one_line(f"- {note}"), width, subsequent_indent="  ") for note in notes),
    )
    return "\n\n".join(filter(None, parts))


def _fits(table: Table, columns: list[Column], width: int) -> bool:
    return max(map(len, _drawn(table, columns, width).splitlines())) <= width


def _drawn(table: Table, columns: list[Column], width: int) -> str:
    drawn = rich.table.Table(box=rich.box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    for one in columns:
        drawn.add_column(_wrapped(9, one.group, one.title), justify="right" if one.numeric else "left")
    rooms = [(width - 50) // sum(one.prose for one in columns) if column.prose else 22 for column in columns]
    for at, row in enumerate(table.rows, start=1):
        cells = [row.get(column, Cell()) for column in columns]
        texts = [(cell.text, cell.interval_text, cell.note and f"({cell.note})") for cell in cells]
        lines = (_wrapped(room, *text) for room, text in zip(rooms, texts, strict=True))
        drawn.add_row(*lines, end_section=at in table.breaks)
    out = io.StringIO()
    rich.console.Console(file=out, width=10_000, color_system=None).print(drawn)
    return "\n".join(line.rstrip() for line in out.getvalue().replace("─", "-").splitlines())


def _wrapped(room: int, *parts: str) -> Text:
    wrap = textwrap.TextWrapper(max(room, 9), break_long_words=room > 9, break_on_hyphens=False).wrap
    return Text("\n".join(line for part in parts for line in wrap(one_line(part))))
