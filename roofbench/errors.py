"""What users are told: errors as one line, with no traceback, and notes."""

import difflib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

NOTE = "Note: "


class RoofbenchError(Exception):
    """Something the user can put right. The message names the file, the place and the cause."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Puts the place before the message of any error within."""
    try:
        yield
    except RoofbenchError as error:
        raise RoofbenchError(f"{place}: {error}") from error


def note(text: str) -> None:
    """Something to know that is no error. The workflow shows these, and hides the rest of a job's output."""
    print(f"{NOTE}{text}", file=sys.stderr)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> RoofbenchError:
    """The error for a misspelt name, offering the nearest known one."""
    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    return RoofbenchError(f"unknown {kind} {name[:80]!r}{hint} Known: {', '.join(known)}")
