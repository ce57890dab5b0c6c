"""A table as aligned text. One that is too wide is cut into blocks, each led by the first column."""

import io
import shutil
import textwrap

import rich.box
import rich.console
import rich.table
from rich.text import Text

from roofbench.report.tables.table import Cell, Column, Table, one_line


def to_terminal(table: Table, width: int | None = None) -> str:
    width = max(width or shutil.get_terminal_size((120, 24)).columns, 40)
    first, *others = table.columns
    blocks = [[first]]
    for column in others:
        if blocks[-1] != [first] and not _fits(table, [*blocks[-1], column], width):
            blocks.append([first])
        blocks[-1].append(column)
    parts = (
        textwrap.fill(one_line(f"{table.title}. {table.caption}"), width),
        *(_drawn(table, block, width) for block in blocks),
        "\n".join(
            textwrap.fill(one_line(f"- {one}"), width, subsequent_indent="  ") for one in table.footnotes
        ),
    )
    return "\n\n".join(filter(None, parts))


def _fits(table: Table, columns: list[Column], width: int) -> bool:
    return max(map(len, _drawn(table, columns, width).splitlines())) <= width


def _drawn(table: Table, columns: list[Column], width: int) -> str:
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        drawn.add_column(
            _wrapped(9, column.group, column.title), justify="right" if column.numeric else "left"
        )
    for row in table.rows:
        cells = ((row.get(column, Cell()), (width - 48) // 2 if column.prose else 22) for column in columns)
        drawn.add_row(
            *(
                _wrapped(room, one.text, one.interval_text, one.note and f"({one.note})")
                for one, room in cells
            )
        )
    out = io.StringIO()
    rich.console.Console(file=out, width=10_000, color_system=None).print(drawn)
    return "\n".join(line.rstrip() for line in out.getvalue().replace("─", "-").splitlines())


def _wrapped(room: int, *parts: str) -> Text:
    wrap = textwrap.TextWrapper(max(room, 9), break_long_words=room > 9, break_on_hyphens=False).wrap
    return Text("\n".join(line for part in parts for line in wrap(one_line(part))))
