"""JSON Lines files with one named item a line. Keys are read whatever their letter case."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from roofbench.errors import RoofbenchError
from roofbench.files import atomic

MAX_LINE = 2**20
_ARRAY_OF_ITEMS = re.compile(r"\s*\[\s*(\{|$)")


def read_lines[Item](path: Path | str, noun: str, parse: Callable[[Any, str], Item]) -> list[Item]:
    """`parse(value, default_id)` checks one line's value. `noun` names an item in messages."""
    items = []
    with _opener(path)(path, "rt", encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
                if line.strip():
                    items.append(parse(_decoded(line, noun), f"line-{number}"))
        except UnicodeDecodeError as error:
            raise RoofbenchError(f"{path}: not UTF-8 text; a {noun}s file is JSON Lines in UTF-8") from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise RoofbenchError(f"{path}: damaged, or not a gzip file ({error})") from error
        except RoofbenchError as error:
            raise RoofbenchError(f"{path}, line {number}: {error}") from error
    return items


def write_lines(path: Path | str, values: Iterable[Any]) -> None:
    with atomic(Path(path)) as scratch, _opener(path)(scratch, "wt", encoding="utf-8", newline="") as file:
        for value in values:
            file.write(json.dumps(value, separators=(",", ":"), allow_nan=False) + "\n")


def _opener(path: Path | str) -> Callable[..., Any]:
    return gzip.open if str(path).lower().endswith(".gz") else open


def checked_id(name: Any) -> str:
    if isinstance(name, bool) or not isinstance(name, str | int):
        raise RoofbenchError("id must be text or a whole number")
    if any("\ud800" <= letter <= "\udfff" for letter in str(name)):
        raise RoofbenchError("id holds half of a Unicode surrogate pair")
    return str(name)


def lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = {key.strip().lower(): item for key, item in pairs}
    if len(value) < len(pairs):
        keys = [key.strip().lower() for key, _ in pairs]
        repeated = next(key for key, first in zip(keys, [*value, None], strict=False) if key != first)
        raise RoofbenchError(f"the key {repeated[:80]!r} is given twice")
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=lower_keys)


def _decoded(line: str, noun: str) -> Any:
    if _ARRAY_OF_ITEMS.match(line):
        raise RoofbenchError(
            f"a JSON array, but a {noun}s file is JSON Lines: one {noun} a line, with no brackets or commas "
            "around them (jq -c '.[]' converts it)"
        )
    if len(line) > MAX_LINE:
        raise RoofbenchError(f"longer than the limit of {MAX_LINE:,} characters")
    try:
        return _DECODER.decode(line.rstrip())
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at column {error.colno}"
        raise RoofbenchError(f"not valid JSON ({cause}); each line must hold one whole {noun}") from error
    except (RecursionError, ValueError) as error:
        raise RoofbenchError("nested too deeply, or holds a number that is too long") from error
