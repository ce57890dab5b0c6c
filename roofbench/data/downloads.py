"""The named datasets that are not ours to ship: downloaded, checked, fitted and cached."""

import sys
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from roofbench.data.authors import read_authors
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import atomic, cache_folder, digest, read_record, write_record
from roofbench.roofs.file import roof_from_json, roof_to_json
from roofbench.roofs.roof import Roof

SGA21_SCALE = 0.075
"""Metres per pixel. It is assumed: the meshes were traced on aerial images of no stated scale."""

_SGA21_EAVES = 75
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    """`read` gives the roofs and the number of houses found, which should be `houses`."""

    url: str
    file: str
    houses: int
    credit: str
    read: Callable[[Path], tuple[list[Roof], int]]
    commit: str = ""


def _read_sga21(archive: Path) -> tuple[list[Roof], int]:
    """The dataset's meshes are told from the repository's other OBJ files by the height of their eaves."""
    from roofbench.data.importing.building import Building
    from roofbench.data.importing.fit.fitting import Thresholds
    from roofbench.data.importing.pipeline import fitted_roofs
    from roofbench.data.importing.read.archives import members
    from roofbench.data.importing.read.meshes import read_mesh
    from roofbench.data.importing.tally import Tally

    seen: set[bytes] = set()

    def houses() -> Iterator[Building]:
        for member in members(archive, lambda name: name.suffix.lower() == ".obj"):
            for one in read_mesh(member, SGA21_SCALE, "y", split=False):
                if isinstance(one, Building) and (points := one.faces.points.tobytes()) not in seen:  # noqa: SIM102
                    if abs(one.faces.points[:, 2] / SGA21_SCALE - _SGA21_EAVES).min() < 0.01:
                        seen.add(points)
                        yield one

    tally = Tally()
    roofs = list(fitted_roofs(houses(), Thresholds(), tally))
    print(tally, file=sys.stderr)
    return roofs, len(seen)


def _read_authors(archive: Path) -> tuple[list[Roof], int]:
    roofs = read_authors(archive)
    return roofs, len(roofs)


DOWNLOADS = {
    "sga21": Download(
        "https://github.com/llorz/SGA21_roofOptimization/archive/e9bc326.zip",
        "SGA21_roofOptimization-e9bc326.zip",
        3583,
        "Roofs traced by Ren, Zhang, Wu, Huang, Fan, Ovsjanikov and Wonka (SIGGRAPH Asia 2021), scaled and "
        "fitted with primitives by roofbench. CC BY-NC 4.0: non-commercial use only.",
        _read_sga21,
        commit="e9bc326",
    ),
    "authors": Download(
        "https://www.dropbox.com/s/a6nc146y86uvyy9/normalmap.zip?dl=1",
        "normalmap.zip",
        502,
        "The houses of the Roof-GAN paper, by its authors (github.com/yi-ming-qian/roofgan). "
        "We know of no licence for them: ask the authors before passing them on.",
        _read_authors,
    ),
}


def named_roofs(name: str) -> tuple[list[Roof], str]:
    """The dataset's roofs and its credit, which is also shown on standard error."""
    from filelock import FileLock

    if name not in DOWNLOADS:
        raise unknown_name("dataset", name, DOWNLOADS)
    download, folder = DOWNLOADS[name], cache_folder("datasets")
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / download.file
    with FileLock(folder / f"{name}.lock"):
        if not archive.exists():
            _fetch(download, archive)
        code = sorted(Path(__file__).parent.glob("importing/**/*.py"))
        key = digest(archive, *code, Path(__file__), Path(__file__).with_name("authors.py"))
        roofs, houses = _cached(folder / f"{name}.json", key) or _prepared(name, archive, key)
    credit = download.credit
    if houses != download.houses:
        credit += f" Made from an archive of {houses:,} houses, not the published {download.houses:,}."
    print(f"{name}: {len(roofs):,} roofs. {credit}", file=sys.stderr)
    return roofs, credit


def _cached(path: Path, key: str) -> tuple[list[Roof], int] | None:
    try:
        record = read_record(path)
        if record["key"] == digest(key, record["roofs"], record["houses"]):
            return [roof_from_json(roof) for roof in record["roofs"]], record["houses"]
    except (FileNotFoundError, KeyError, RoofbenchError):
        pass  # a missing or damaged cache is made again
    return None


def _prepared(name: str, archive: Path, key: str) -> tuple[list[Roof], int]:
    download = DOWNLOADS[name]
    try:
        _check(download, archive)
        roofs, houses = download.read(archive)
        if not roofs:
            raise RoofbenchError("it holds none of the dataset's roofs")
    except RoofbenchError as error:
        raise _fetch_by_hand(download, archive, f"{archive} cannot be used: {error}") from error
    stored = [roof_to_json(roof) for roof in roofs]
    record = {"key": digest(key, stored, houses), "houses": houses, "roofs": stored}
    write_record(archive.with_name(f"{name}.json"), record)
    return roofs, houses


def _fetch(download: Download, archive: Path) -> None:
    import pooch

    print(f"Downloading {download.url}", file=sys.stderr)
    fetch = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**16, timeout=_TIMEOUT_SECONDS)
    with atomic(archive) as scratch:
        try:
            fetch(download.url, str(scratch), None)
            _check(download, scratch)
        except (OSError, RoofbenchError) as error:
            raise _fetch_by_hand(download, archive, f"the download failed: {str(error)[:200]}") from error


def _check(download: Download, archive: Path) -> None:
    """`git archive` writes its commit as the zip's comment. Each file's CRC is checked as it is read."""
    try:
        with zipfile.ZipFile(archive) as opened:
            comment = opened.comment.decode(errors="replace")
    except zipfile.BadZipFile as error:
        raise RoofbenchError("it is truncated, or not a zip archive") from error
    if comment and not comment.startswith(download.commit):
        raise RoofbenchError(f"it is of commit {comment[:40]!r}, not {download.commit}")


def _fetch_by_hand(download: Download, archive: Path, cause: str) -> RoofbenchError:
    return RoofbenchError(f"{cause}\nFetch {download.url}\nand save it as {archive}")
