"""The files inside folders, zip archives and gzip streams, read in place and within bounds."""

import gzip
import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from roofbench.errors import RoofbenchError

MAX_WHOLE_BYTES = 512 * 2**20
"""For a file that cannot be streamed."""

MAX_EXPANSION = 200
MIN_ALLOWANCE = 64 * 2**20
MAX_NESTING = 3
MAX_MEMBERS = 1_000_000

_GZIP, _ZIP = b"\x1f\x8b", b"PK"
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)
_HIDDEN = "it is hidden"

Wanted = Callable[[PurePosixPath], bool]
PassOver = Callable[[str, str], None]
"""Is told the place of each file that is not read, and why."""


class FileLimitError(RoofbenchError):
    """A file or archive is too large or damaged, so that nothing more can be read from it."""


@dataclass(slots=True)
class Allowance:
    """The bytes that one file on disk may still unpack to, over all its levels of nesting."""

    left: int

    def spend(self, count: int, place: str) -> None:
        self.left -= count
        if self.left < 0:
            raise FileLimitError(
                f"{place}: unpacks to more than {MAX_EXPANSION} times its size, which is the limit; "
                "if it is a real model, unpack it yourself"
            )


@dataclass(frozen=True, slots=True)
class Member:
    """An open file. `place` is for messages; `beside` reads a neighbour, such as a glTF file's buffer."""

    place: str
    name: PurePosixPath
    stream: io.BufferedReader
    allowance: Allowance
    beside: Callable[[str], bytes]

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def whole(self) -> bytes:
        return _whole(self.stream, self.place)


class _Metered(io.RawIOBase):
    def __init__(self, stream: IO[bytes] | gzip.GzipFile, place: str, allowance: Allowance) -> None:
        self._stream, self._place, self._allowance = stream, place, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except _DAMAGE as error:
            raise _damaged(self._place, error) from error
        self._allowance.spend(len(data), self._place)
        buffer[: len(data)] = data
        return len(data)


def members(path: Path, is_wanted: Wanted, pass_over: PassOver = lambda place, why: None) -> Iterator[Member]:
    """The file itself, or the wanted files inside it in order of name. Nothing is written to disk."""
    if path.is_dir():
        for inner in sorted(path.iterdir()):
            name = PurePosixPath(inner.name)
            if inner.is_file():
                why = _why_not(name, is_wanted)
            elif inner.is_dir() and not inner.is_symlink():
                why = _HIDDEN if _is_hidden(name) else ""
            else:
                why = "a link to a folder or to nothing, or a pipe; name it by itself to read it"
            if not why:
                yield from members(inner, is_wanted, pass_over)
            elif not inner.name.startswith(".partial-"):  # our own output, being written
                pass_over(str(inner), why)
        return

    def beside(name: str) -> bytes:
        neighbour = (path.parent / name).resolve()
        if not neighbour.is_relative_to(path.parent.resolve()):
            raise RoofbenchError(f"it names {name[:80]!r}, which is outside its folder")
        with neighbour.open("rb") as file:
            return _whole(file, str(neighbour))

    allowance = Allowance(max(MIN_ALLOWANCE, MAX_EXPANSION * path.stat().st_size))
    with path.open("rb") as file:
        member = Member(str(path), PurePosixPath(path.name), file, allowance, beside)
        yield from _unpacked(member, is_wanted, pass_over)


def open_zip(stream: IO[bytes], place: str, allowance: Allowance) -> zipfile.ZipFile:
    """Refuses at once an archive that declares too much; zipfile reads no more than is declared."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise _damaged(place, error) from error
    if len(archive.filelist) > MAX_MEMBERS:
        raise FileLimitError(f"{place}: holds more than the limit of {MAX_MEMBERS:,} files")
    # zipfile bounds what one read unpacks for these two methods only.
    if any(
        entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in archive.filelist
    ):
        raise FileLimitError(f"{place}: is not compressed by deflate; unpack it and give the folder")
    replace(allowance).spend(sum(entry.file_size for entry in archive.filelist), place)
    return archive


def _unpacked(member: Member, is_wanted: Wanted, pass_over: PassOver, depth: int = 0) -> Iterator[Member]:
    start = member.stream.peek(2)[:2]
    # Some mesh formats are zip archives themselves.
    is_zip = member.suffix == ".zip" or (start == _ZIP and not is_wanted(member.name))
    if start != _GZIP and not is_zip:
        yield replace(member, name=_without_gz(member.name))
        return
    if depth == MAX_NESTING:
        raise FileLimitError(f"{member.place}: archives are nested deeper than the limit of {MAX_NESTING}")
    for inner in _zipped(member, is_wanted, pass_over) if is_zip else [_gunzipped(member)]:
        yield from _unpacked(inner, is_wanted, pass_over, depth + 1)


def _gunzipped(member: Member) -> Member:
    stream = _Metered(gzip.GzipFile(fileobj=member.stream), member.place, member.allowance)
    return replace(member, name=_without_gz(member.name), stream=io.BufferedReader(stream))


def _zipped(member: Member, is_wanted: Wanted, pass_over: PassOver) -> Iterator[Member]:
    seekable = member.stream if member.stream.seekable() else io.BytesIO(member.whole())
    archive = open_zip(seekable, member.place, member.allowance)

    def opened(entry: zipfile.ZipInfo) -> io.BufferedReader:
        place = f"{member.place}/{entry.filename}"
        try:
            return io.BufferedReader(_Metered(archive.open(entry), place, member.allowance))
        except _DAMAGE as error:
            raise _damaged(place, error) from error
        except RuntimeError as error:
            raise FileLimitError(f"{place}: is encrypted; unpack it and give the folder") from error

    for entry in sorted(archive.filelist, key=lambda entry: entry.filename):
        name = PurePosixPath(entry.filename)

        def beside(other: str, folder: PurePosixPath = name.parent) -> bytes:
            return _whole(opened(archive.getinfo(posixpath.normpath(folder / other))), member.place)

        if entry.is_dir():
            continue
        if why := _why_not(name, is_wanted):
            pass_over(f"{member.place}/{name}", why)
        else:
            yield Member(f"{member.place}/{name}", name, opened(entry), member.allowance, beside)


def _why_not(name: PurePosixPath, is_wanted: Wanted) -> str:
    if _is_hidden(name):
        return _HIDDEN
    is_read = _without_gz(name).suffix.lower() == ".zip" or is_wanted(_without_gz(name))
    return (
        "" if is_read else f"{name.suffix or 'a name with no suffix'} is not a format of model that is read"
    )


def _is_hidden(name: PurePosixPath) -> bool:
    return any(part.startswith((".", "__MACOSX")) and part != ".." for part in name.parts)


def _without_gz(name: PurePosixPath) -> PurePosixPath:
    return name.with_suffix("") if name.suffix.lower() == ".gz" else name


def _whole(stream: IO[bytes], place: str) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(2**20):
        data.write(chunk)
        if data.tell() > MAX_WHOLE_BYTES:
            raise FileLimitError(
                f"{place}: larger than {MAX_WHOLE_BYTES // 2**20} MB, the limit for a file that is read "
                "whole; CityJSONSeq and CityGML are streamed and can be of any size"
            )
    return data.getvalue()


def _damaged(place: str, error: Exception) -> FileLimitError:
    return FileLimitError(f"{place}: the archive is truncated or damaged ({error})")
