"""A table of results, whatever they measure. It holds plain text only: each format does its own escaping."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from roofbench.errors import unknown_name

BLANK = "-"


@dataclass(frozen=True)
class Cell:
    """`text` is for readers and `value` for CSV. The note is shown beside both."""

    text: str = BLANK
    value: float | None = None
    interval: tuple[float, float] | None = None
    interval_text: str = ""
    note: str = ""
    bold: bool = False
    name: str = ""
    """What a user calls the row that this cell heads."""

    @classmethod
    def number(
        cls,
        value: float,
        spec: str = ".2f",
        interval: tuple[float, float] | None = None,
        note: str = "",
        bold: bool = False,
    ) -> "Cell":
        shown = f"[{', '.join(_formatted(end, spec) for end in interval)}]" if interval else ""
        return cls(_formatted(value, spec), value, interval, shown, note, bold)


@dataclass(frozen=True)
class Column:
    """`key` heads the column in CSV. Neighbours with one `group` share a heading; `prose` may be wrapped."""

    key: str
    title: str
    numeric: bool = False
    group: str = ""
    prose: bool = False
    meaning: str = ""
    higher_is_better: bool | None = None
    importance: int = 1
    """A terminal leaves out the least important columns first, and never those of `ESSENTIAL`."""
    needs_interval: bool = False
    """Whether even the terminal's short form gives it, as it does for an essential column."""

    @property
    def is_rank(self) -> bool:
        return self.key.split("_")[-1] == "rank"


ESSENTIAL = 3
METHOD = Column("method", "Method", importance=ESSENTIAL)
HELD_OUT = Column("group", "Held out", importance=ESSENTIAL)


Row = dict[Column, Cell]


@dataclass(frozen=True)
class Table:
    """`facts` are the caption's essentials. CSV has no caption, so it repeats them on each row."""

    title: str
    rows: Sequence[Row]
    caption: str = ""
    notes: Sequence[str] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    """Notes that even the shortest form of the table gives."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """What each mark means, if a cell has it."""
    bound: Mapping[str, str] = field(default_factory=dict)
    """The notes and caveats that go when their columns do, each with a part of those columns' keys."""
    tall_rows: Sequence[Row] = ()
    """The same cells with the splits above each other, not side by side, for where there is little width."""

    @property
    def tall(self) -> "Table":
        return replace(self, rows=self.tall_rows or self.rows, tall_rows=())

    @property
    def columns(self) -> list[Column]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def grid(self) -> list[list[Cell]]:
        """A row that lacks a column is blank there."""
        columns = self.columns
        return [[row.get(column, Cell()) for column in columns] for row in self.rows]

    def cells(self, key: str) -> list[Cell]:
        (column,) = (column for column in self.columns if column.key == key)
        return [row.get(column, Cell()) for row in self.rows]

    @property
    def breaks(self) -> list[int]:
        """The rows that a rule stands above: the first of the controls, and the first of another split."""
        kinds = [
            (row.get(HELD_OUT), any(column.is_rank and row[column].text == "control" for column in row))
            for row in self.rows
        ]
        return [at for at in range(1, len(kinds)) if kinds[at] != kinds[at - 1]]

    @property
    def used_marks(self) -> dict[str, str]:
        cells = [(column, cell) for row in self.rows for column, cell in row.items()]
        said = " ".join(f"{cell.text * (column != METHOD)} {cell.note}" for column, cell in cells)
        return {mark[0].upper() + mark[1:]: meaning for mark, meaning in self.marks.items() if mark in said}

    @property
    def footnotes(self) -> list[str]:
        """What its columns and marks mean, then its notes."""
        terms = {column.title: column.meaning for column in self.columns if column.meaning} | self.used_marks
        return [*(f"{term}: {meaning}" for term, meaning in terms.items()), *self.notes, *self.caveats]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper headings, each with the number of columns it spans; empty if no column has one."""
        spans = [(name, len(list(run))) for name, run in groupby(column.group for column in self.columns)]
        return spans if any(name for name, _ in spans) else []

    def with_rows(self, names: Sequence[str]) -> "Table":
        """Those rows, in that order. Ranks and bold stay those of the whole table."""
        heads = [next((cell for cell in row.values() if cell.name), Cell()) for row in self.rows]
        chosen: list[int] = []
        for name in names:
            found = [
                at for at, head in enumerate(heads) if name.lower() in (head.name.lower(), head.text.lower())
            ]
            if not found:
                raise unknown_name("row", name, dict.fromkeys(head.name for head in heads if head.name))
            chosen += found
        rows = [self.rows[at] for at in dict.fromkeys(chosen)]
        note = f"{len(rows)} of {len(self.rows)} rows are shown; ranks and bold count them all."
        return replace(self, rows=rows, tall_rows=(), notes=[note] * (len(rows) < len(heads)) + [*self.notes])

    def with_columns(self, keys: Sequence[str]) -> "Table":
        """Those columns, in that order, after the rows' names. A rank that goes leaves its marks."""
        known = {column.key: column for column in self.columns}
        asked = [key.lower().replace("-", "_") for key in keys]
        if unknown := [key for key in asked if key not in known]:
            raise unknown_name("column", unknown[0], known)
        names = [column for column in self.columns if column == HELD_OUT or self.cells(column.key)[0].name]
        kept, rows = [*names, *(known[key] for key in asked)], []
        for row in self.rows:
            rows.append({column: row.get(column, Cell()) for column in kept})
            gone = [cell for column, cell in row.items() if column.is_rank and column not in kept]
            if gone:
                marks = dict.fromkeys(joined(one.text * (one.value is None), one.note) for one in gone)
                rows[-1][METHOD] = replace(row[METHOD], note=joined(row[METHOD].note, *marks))
        keys = " ".join(column.key for column in kept)
        notes, caveats = (
            [one for one in own if self.bound.get(one, "") in keys] for own in (self.notes, self.caveats)
        )
        return replace(self, rows=rows, tall_rows=(), notes=notes, caveats=caveats)


def _formatted(value: float, spec: str) -> str:
    """What rounds to zero has no sign."""
    return re.sub(r"^[+-](?=[0.]+%?$)", "", format(value, spec))


def one_line(text: str) -> str:
    """Control characters become spaces, so that a label can neither end a row nor steer a terminal."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return " ".join("".join(" " if unicodedata.category(one) in hidden else one for one in text).split())


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))
