"""Atomic writes, versioned JSON records and content digests."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roofbench.errors import RoofbenchError, at

FORMAT = 1
"""The version that every stored run and score carries."""

MAX_RECORD_BYTES = 64 * 2**20


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` once it is written whole."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.filename not in (None, str(scratch)):
            raise
        raise RoofbenchError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **record}, allow_nan=False) + "\n")


def read_bounded(path: Path, most_bytes: int) -> bytes:
    """A file or a pipe, whole."""
    with Path(path).open("rb") as file:
        data = b"" if (size := os.fstat(file.fileno()).st_size) > most_bytes else file.read(most_bytes + 1)
    if max(size, len(data)) > most_bytes:
        raise RoofbenchError(f"{path}: larger than the limit of {most_bytes // 2**20} MB")
    return data


def read_json(path: Path, most_bytes: int = MAX_RECORD_BYTES, **options: Any) -> Any:
    data = read_bounded(path, most_bytes)
    try:
        with at(path):
            return json.loads(data, **options)
    except (ValueError, RecursionError) as error:
        raise RoofbenchError(f"{path}: not valid JSON: {error}") from error


def read_record(path: Path) -> dict[str, Any]:
    record = read_json(path)
    version = record.get("format") if isinstance(record, dict) else None
    if version is None:
        raise RoofbenchError(f"{path}: has no format version, so roofbench did not write it")
    if version != FORMAT:
        raise RoofbenchError(f"{path}: has format {version!r}, but this roofbench reads {FORMAT}; upgrade it")
    return record


def digest(*parts: Any) -> str:
    """A short hash of JSON values, bytes, and the contents of any `Path` among them."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        else:
            data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
            total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:16]


def content_digest(path: Path) -> str:
    """Of a file, or of all the files in a folder and their names."""
    if not path.exists():
        raise RoofbenchError(f"{path}: no such file or folder")
    files = sorted(one for one in path.rglob("*") if one.is_file()) if path.is_dir() else [path]
    return digest([str(file.relative_to(path)) for file in files], *files)


def cache_folder(name: str) -> Path:
    """Where downloads and features are kept: under $ROOFBENCH_CACHE, or else the user's cache folder."""
    import platformdirs

    return Path(os.environ.get("ROOFBENCH_CACHE") or platformdirs.user_cache_dir("roofbench")) / name


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
