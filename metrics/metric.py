"""What a metric declares, what its function is given, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

ROOFS = "roofs"


@dataclass(frozen=True)
class Job:
    """What there is to score. The items are the task's own: for roofs, each is a `Roof` or a `Surface`."""

    references: Sequence[Any]
    samples: Sequence[Any]
    train: Sequence[Any]
    fid_samples: int | None
    fid_references: int | None
    backbone: str
    device: str
    _found: dict[Callable, Any] = field(default_factory=dict, init=False, repr=False)

    def once[Result](self, work: Callable[["Job"], Result]) -> Result:
        """What `work` gives for this job, worked out once however many metrics ask."""
        if work not in self._found:
            self._found[work] = work(self)
        return self._found[work]


@dataclass(frozen=True)
class Measured:
    """A metric's result. A value is None where there are too few samples for it."""

    value: float | None
    further: Sequence["float | Measured | None"] = ()
    """In the order of `Metric.further`. One that has its own `per_reference` is given as a `Measured`."""
    per_reference: Sequence[float] | None = None
    """Where the value is a mean over the references, each one's part. Tables then give paired intervals."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else must be known to compare the value. A reason under "unfit" stops tables ranking by it."""


@dataclass(frozen=True)
class Value:
    """A number that a metric reports, as tables show it."""

    name: str
    title: str
    meaning: str
    """One line, for the reader of a table."""
    higher_is_better: bool | None = False
    """None if neither end is better."""
    format: str = ".2f"
    diagnostic: bool = False
    """Shown among the diagnostics, not in the task's main table."""
    limit: float | None = None
    """A row above this is marked, and is not ranked in any table."""


@dataclass(frozen=True, kw_only=True)
class Metric(Value):
    """A value, any further ones that are found with it, and the function that finds them."""

    measure: Callable[[Job], Measured]
    further: tuple[Value, ...] = ()
    task: str = ROOFS
    position: int = 100
    """Tables put lower positions further left."""
    revision: int = 1
    """Raise it whenever the values change. Scores of different revisions never share a column."""
    options: tuple[str, ...] = ()
    """The options in `Job` that the values depend on."""
    needs_train: bool = False
    needs_device: bool = False
    needs_samples: bool = True
    """With no samples every value is None, and `measure` is not called, unless this is False."""
    variant: str | None = None

    @property
    def values(self) -> tuple[Value, ...]:
        return (self, *self.further)
