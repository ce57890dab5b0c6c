"""Where the store keeps things. A run is STUDY/SPLIT/METHOD/seedS/, two folders below its split's files."""

import glob
import itertools
import os
from pathlib import Path

SPLIT, TRAIN, TEST, FRESH, FITS = "split.json", "train.jsonl", "test.jsonl", "fresh.jsonl", "train-fits.jsonl"
IDS = "ids.json"
"""Stands for a split's items in a packed study that must not hold them."""
RUN, LOG, SAMPLING, SAMPLES, SCORES = "run.json", "log.csv", "samples.json", "samples.jsonl", "scores.json"
PACKED_SAMPLES = f"{SAMPLES}.gz"
PACE, KEPT, SNAPSHOTS = "pace.json", "kept", "progress"
SPLIT_FILES = (TRAIN, TEST, FRESH, FITS, SPLIT)


def split_folder(run: Path) -> Path:
    return Path(os.path.normpath(run / ".." / ".."))


def run_folders(study: Path, holding: str = RUN) -> list[Path]:
    return [path.parent for path in sorted(study.glob(f"*/*/seed*/{holding}"))]


def samples_file(run: Path) -> Path:
    packed = run / PACKED_SAMPLES
    return packed if packed.is_file() and not (run / SAMPLES).exists() else run / SAMPLES


def checkpoint_file(run: Path, digest: str | None, device: str) -> Path:
    return run / f"checkpoint-{digest}-{device}.safetensors"


def snapshot_file(run: Path, digest: str | None, step: int | str) -> Path:
    return run / SNAPSHOTS / f"{digest}-{step}.jsonl"


def snapshot_files(run: Path, digest: str | None) -> dict[int, Path]:
    """The samples that were drawn during training, by step."""
    found = (run / SNAPSHOTS).glob(snapshot_file(run, digest, "[0-9]*").name)
    return dict(sorted((int(path.stem.rpartition("-")[2]), path) for path in found))


def is_packed(run: Path) -> bool:
    """Whether it has its samples, compressed, and nothing else to draw more with."""
    return (run / PACKED_SAMPLES).is_file() and not any(run.glob("weights*")) and not any(run.glob("kept-*"))


def is_stored(path: Path) -> bool:
    """Whether this is a run's or a split's own file, which only the store may write."""
    path = path.resolve()
    if path.name in (RUN, LOG) or path.suffix == ".safetensors" or path.name.startswith("kept-"):
        return (path.parent / RUN).exists() or any(path.parent.glob("checkpoint-*.safetensors"))
    return path.name in SPLIT_FILES and (path.parent / SPLIT).exists()


def place_to_keep(run: Path) -> Path:
    """Where a run goes when it no longer matches. Runs that were kept from one split lie together."""
    record = split_folder(run) / SPLIT
    for place in (_kept(run, number) for number in itertools.count(1)):
        beside = split_folder(place) / SPLIT
        has_other_split = record.exists() and beside.exists() and beside.read_bytes() != record.read_bytes()
        if not place.exists() and not has_other_split:
            return place
    raise AssertionError


def kept_places(run: Path) -> list[Path]:
    """The earlier runs of this folder."""
    pattern = glob.escape(str(_kept(run, "\0"))).replace("\0", "[0-9]*")
    return sorted(map(Path, glob.glob(pattern)))  # noqa: PTH207


def _kept(run: Path, number: int | str) -> Path:
    run = run.resolve() if len(run.parts) < 3 or ".." in run.parts else run
    if (split_folder(run) / SPLIT).exists():
        return split_folder(run).parent.joinpath(KEPT, str(number), *run.parts[-3:])
    return run.with_name(f"{run.name}-{KEPT}{number}")
