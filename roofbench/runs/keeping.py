"""How the store loses nothing: one writer at a time, and a run that no longer matches is moved aside."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from roofbench.errors import RoofbenchError, note
from roofbench.files import atomic, digest
from roofbench.runs import layout
from roofbench.runs.records import Scores


@contextlib.contextmanager
def alone_in(folder: Path, other: str = "another run is training here") -> Iterator[None]:
    """The system holds the lock, so it goes when its process does, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise RoofbenchError(f"{folder}: {other}; wait for it, or use another folder") from error
    with held:
        for left_by_a_kill in folder.glob(".partial-*.safetensors"):
            left_by_a_kill.unlink()
        yield


def keep(run: Path, changed: str) -> None:
    """Moves a run out of the way, with a copy of its split, so that it still opens."""
    place, split = layout.place_to_keep(run), layout.split_folder(run)
    if (split / layout.SPLIT).exists():
        about = (Scores.find(run) or Scores()).about
        replaced_by_hand = [
            name
            for side, name in (("train", layout.TRAIN), ("reference", layout.TEST))
            if (split / name).exists() and about.get(side, {}).get("file") not in (None, digest(split / name))
        ]
        unchanged = (one for one in layout.SPLIT_FILES if one not in replaced_by_hand)
        copy_files(split, layout.split_folder(place), *unchanged)
    place.parent.mkdir(parents=True, exist_ok=True)
    with alone_in(run):
        run.absolute().rename(place)
    note(f"{changed} changed, so the run in {run} is kept in {place}")


def copy_files(source: Path, target: Path, *names: str) -> None:
    """Those of `names` that exist, in order."""
    for name in names:
        if (source / name).is_file():
            copy_file(source / name, target / name)


def copy_file(source: Path, target: Path) -> None:
    with atomic(target) as scratch:
        shutil.copyfile(source, scratch)
