"""The named datasets that are not ours to ship: downloaded, checked, fitted and cached."""

import math
import sys
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from roofbench.data.authors import read_authors
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import atomic, cache_folder, digest, read_record, write_record
from roofbench.roofs.file import shape_from_json, shape_to_json, shapes_digest
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Facet, Shape, Surface

if TYPE_CHECKING:
    from roofbench.data.importing.building import Building

SGA21_SCALE = 0.075
"""Metres per pixel. It is assumed: the meshes were traced on aerial images of no stated scale."""

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    """`read` takes the archive and the number of houses that it must hold."""

    url: str
    file: str
    houses: int
    credit: str
    read: Callable[[Path, int], Sequence[Shape]]
    commit: str = ""
    digest: str | None = None
    """Of the roofs on which results are published. It names the cache, so a new importer refits nothing."""


def _sga21_buildings(archive: Path, houses: int) -> "list[Building]":
    """The archive holds each house twice: with walls as NAME.obj, and without as NAME_roof.obj."""
    from roofbench.data.importing.building import Building
    from roofbench.data.importing.read.archives import members
    from roofbench.data.importing.read.meshes import read_mesh

    files = members(archive, lambda name: name.name.lower().endswith("_roof.obj"))
    read = (one for file in files for one in read_mesh(file, SGA21_SCALE, "y", split=False))
    buildings = [one for one in read if isinstance(one, Building)]
    _check_count(len(buildings), houses)
    return buildings


def _read_sga21(archive: Path, houses: int) -> list[Roof]:
    from roofbench.data.importing.fit.fitting import Thresholds
    from roofbench.data.importing.pipeline import fitted_roofs
    from roofbench.data.importing.tally import Tally

    tally = Tally()
    # Pinned, as results are published on these roofs. Their heights were not measured, and are not tested.
    published = Thresholds(iou=0.95, facing=0.92, fewest=2, most=5, height=math.inf)
    fitted = fitted_roofs(_sga21_buildings(archive, houses), published, tally)
    roofs = [Roof(roof.id, roof.primitives) for roof in fitted]
    print(tally, file=sys.stderr)
    return roofs


def _read_sga21_meshes(archive: Path, houses: int) -> list[Surface]:
    from roofbench.data.importing.read.surfaces import roof_surface

    read = map(roof_surface, _sga21_buildings(archive, houses))
    meshes = [_rounded(one) for one in read if isinstance(one, Surface)]
    _check_count(len(meshes), houses)
    return meshes


def _rounded(mesh: Surface) -> Surface:
    """To a micrometre, and with no -0.0, so that the digest does not rest on a processor's last bits."""
    facets = (Facet(tuple(np.round(ring, 6) + 0.0 for ring in facet.rings)) for facet in mesh.facets)
    return Surface(mesh.id, tuple(facets), round(mesh.warp, 6))


def _read_authors(archive: Path, houses: int) -> list[Roof]:
    roofs = read_authors(archive)
    _check_count(len(roofs), houses)
    return roofs


def _check_count(found: int, houses: int) -> None:
    if found != houses:
        raise RoofbenchError(f"it holds {found:,} readable houses, not the published {houses:,}")


_SGA21_CREDIT = (
    "Roofs traced by Ren, Zhang, Wu, Huang, Fan, Ovsjanikov and Wonka (SIGGRAPH Asia 2021), scaled and "
    "{} by roofbench. CC BY-NC 4.0: non-commercial use only."
)
_SGA21 = Download(
    "https://github.com/llorz/SGA21_roofOptimization/archive/e9bc326.zip",
    "SGA21_roofOptimization-e9bc326.zip",
    3583,
    _SGA21_CREDIT.format("fitted with primitives"),
    _read_sga21,
    commit="e9bc326",
    digest="1573405ee58c9aed",
)
DOWNLOADS = {
    "sga21": _SGA21,
    "sga21-meshes": replace(
        _SGA21,
        credit=_SGA21_CREDIT.format("merged into facets"),
        read=_read_sga21_meshes,
        digest="3f0a2f0b56dabc10",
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


def named_roofs(name: str) -> tuple[Sequence[Shape], str]:
    """The dataset's roofs and its credit, which is also shown on standard error."""
    from filelock import FileLock

    if name not in DOWNLOADS:
        raise unknown_name("dataset", name, DOWNLOADS)
    download, folder = DOWNLOADS[name], cache_folder("datasets")
    folder.mkdir(parents=True, exist_ok=True)
    cache = folder / f"{name}-{download.digest or 'unpinned'}.json"
    with FileLock(folder / f"{name}.lock"):
        roofs = _cached(cache) or _prepared(download, folder / download.file, cache)
    credit = download.credit
    if download.digest not in (None, found := shapes_digest(roofs)):
        credit += f" NOT the published {name}: these roofs have the digest {found}, not {download.digest}."
        print(
            f"Warning: this machine's {name} differs from the published one, so its scores cannot be "
            "compared with published scores. The archive or a library's version may be the cause; "
            f"delete {cache} to prepare it again.",
            file=sys.stderr,
        )
    print(f"{name}: {len(roofs):,} roofs. {credit}", file=sys.stderr)
    return roofs, credit


def _cached(path: Path) -> list[Shape] | None:
    try:
        record = read_record(path)
        if record["checksum"] == digest(record["roofs"]):
            return [shape_from_json(roof) for roof in record["roofs"]]
    except (FileNotFoundError, KeyError, RoofbenchError):
        pass  # a missing or damaged cache is made again
    return None


def _prepared(download: Download, archive: Path, cache: Path) -> Sequence[Shape]:
    if not archive.exists():
        _fetch(download, archive)
    try:
        _check(download, archive)
        roofs = download.read(archive, download.houses)
        if not roofs:
            raise RoofbenchError("it holds none of the dataset's roofs")
    except RoofbenchError as error:
        raise _fetch_by_hand(download, archive, f"{archive} cannot be used: {error}") from error
    stored = [shape_to_json(roof) for roof in roofs]
    write_record(cache, {"checksum": digest(stored), "roofs": stored})
    return roofs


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
