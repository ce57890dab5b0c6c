"""A table of results, whatever they measure. It holds plain text only: each format does its own escaping."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

BLANK = "-"
MARKS = {
    "undertrained": "On a shortened schedule and no better than the shuffled control, so not ranked.",
    "below shuffled": "No better than the shuffled control, on the metric that ranks.",
    "too few samples": "Scores from fewer samples than were asked for do not compare with the rest.",
}


@dataclass(frozen=True)
class Cell:
    """`text` is for readers and `value` for CSV. The note is shown beside both."""

    text: str = BLANK
    value: float | None = None
    interval: tuple[float, float] | None = None
    interval_text: str = ""
    note: str = ""
    bold: bool = False

    @classmethod
    def number(
        cls,
        value: float,
        spec: str = ".2f",
        interval: tuple[float, float] | None = None,
        note: str = "",
        bold: bool = False,
    ) -> "Cell":
        shown = f"[{interval[0]:{spec}}, {interval[1]:{spec}}]" if interval else ""
        return cls(format(value, spec), value, interval, shown, note, bold)


@dataclass(frozen=True)
class Column:
    """`key` heads the column in CSV. Neighbours with one `group` share a heading; `prose` may be wrapped."""

    key: str
    title: str
    numeric: bool = False
    group: str = ""
    prose: bool = False
    meaning: str = ""


Row = dict[Column, Cell]


@dataclass(frozen=True)
class Table:
    """`facts` are the caption's essentials. CSV has no caption, so it repeats them on each row."""

    title: str
    rows: Sequence[Row]
    caption: str = ""
    notes: Sequence[str] = ()
    facts: Mapping[str, str] = field(default_factory=dict)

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
    def footnotes(self) -> list[str]:
        """What its columns and marks mean, then its notes."""
        said = " ".join(f"{cell.text} {cell.note}" for row in self.rows for cell in row.values())
        terms = {column.title: column.meaning for column in self.columns if column.meaning}
        terms |= {mark.capitalize(): meaning for mark, meaning in MARKS.items() if mark in said}
        return [*(f"{term}: {meaning}" for term, meaning in terms.items()), *self.notes]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper headings, each with the number of columns it spans; empty if no column has one."""
        spans = [(name, len(list(run))) for name, run in groupby(column.group for column in self.columns)]
        return spans if any(name for name, _ in spans) else []


def one_line(text: str) -> str:
    """Control characters become spaces, so that a label can neither end a row nor steer a terminal."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return " ".join("".join(" " if unicodedata.category(one) in hidden else one for one in text).split())


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))
