"""A table of results, whatever they measure. It holds plain text only: each format does its own escaping."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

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


@dataclass(frozen=True)
class Table:
    """`facts` are the caption's essentials. CSV has no caption, so it repeats them on each row."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    notes: Sequence[str] = ()
    facts: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"every row of {self.title} needs {len(self.columns)} cells")

    @classmethod
    def from_columns(
        cls,
        title: str,
        columns: Mapping[Column, Sequence[Cell]],
        caption: str = "",
        notes: Sequence[str] = (),
        facts: Mapping[str, str] | None = None,
    ) -> "Table":
        return cls(
            title, list(columns), list(zip(*columns.values(), strict=True)), caption, notes, facts or {}
        )

    def cells(self, key: str) -> list[Cell]:
        index = [column.key for column in self.columns].index(key)
        return [row[index] for row in self.rows]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper headings, each with the number of columns it spans; empty if no column has one."""
        spans = [(name, len(list(run))) for name, run in groupby(column.group for column in self.columns)]
        return spans if any(name for name, _ in spans) else []


def one_line(text: str) -> str:
    """Control characters become spaces, so that a label can neither end a row nor steer a terminal."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return " ".join("".join(" " if unicodedata.category(one) in hidden else one for one in text).split())


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
