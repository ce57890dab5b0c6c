"""A table as aligned text. One that is too wide is cut into blocks, each led by the first column."""

import shutil
import textwrap
from itertools import groupby, zip_longest

from roofbench.report.tables.table import Cell, Column, Table, one_line

GAP = "  "
WRAP = 16
"""A heading or an aside that is longer than this, and than its column, goes on to the next line."""


def to_terminal(table: Table, width: int | None = None) -> str:
    width = max(width or shutil.get_terminal_size((120, 24)).columns, 40)
    first, *others = (
        _group(table, list(columns), width) for _, columns in groupby(table.columns, _block_key)
    )
    blocks = [first]
    for group in others:
        if blocks[-1] is not first and len(_beside([blocks[-1], group])[0][0]) > width:
            blocks.append(first)
        blocks[-1] = _beside([blocks[-1], group])
    parts = (
        textwrap.fill(one_line(f"{table.title}. {table.caption}"), width),
        *(_text(block) for block in blocks),
        "\n".join(textwrap.fill(one_line(f"- {note}"), width, subsequent_indent=GAP) for note in table.notes),
    )
    return "\n\n".join(filter(None, parts))


Block = list[list[str]]
"""Lines of equal width, by row: the upper heading, the titles, then the table's rows."""


def _block_key(column: Column) -> str | Column:
    return column.group or column


def _group(table: Table, columns: list[Column], width: int) -> Block:
    """Columns that stay together, under their shared heading."""
    block = _beside([_column(column, table.cells(column.key), width) for column in columns])
    name = one_line(columns[0].group)
    span = max(len(block[0][0]), len(name))
    heading = f" {name} ".center(span, "-") if name and len(name) + 4 <= span else name.rjust(span)
    return [[heading], *([line.rjust(span) for line in lines] for lines in block)]


def _column(column: Column, cells: list[Cell], width: int) -> Block:
    texts = [one_line(cell.text) for cell in cells]
    room = (width - 48) // 2 if column.prose else max([WRAP, *map(len, texts)])
    room = max(room, WRAP)
    rows = [
        textwrap.wrap(one_line(column.title), 9 if column.numeric else room, break_long_words=False) or [""]
    ]
    for cell, text in zip(cells, texts, strict=True):
        asides = filter(None, (cell.interval_text, cell.note and f"({one_line(cell.note)})"))
        lines = textwrap.wrap(text, room) or [""]
        rows.append(lines + [line for aside in asides for line in textwrap.wrap(aside, room + 4)])
    span = max(len(line) for lines in rows for line in lines)
    return [[line.rjust(span) if column.numeric else line.ljust(span) for line in lines] for lines in rows]


def _beside(blocks: list[Block]) -> Block:
    blanks = [" " * len(block[0][0]) for block in blocks]
    return [
        [
            GAP.join(line or blank for line, blank in zip(lines, blanks, strict=True))
            for lines in zip_longest(*row)
        ]
        for row in zip(*blocks, strict=True)
    ]


def _text(block: Block) -> str:
    heading, titles, *rows = block
    lines = [*heading, *titles, "-" * len(heading[0]), *(line for row in rows for line in row)]
    return "\n".join(line.rstrip() for line in lines).lstrip("\n")
