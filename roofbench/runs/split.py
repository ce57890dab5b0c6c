"""A split's folder."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from roofbench.benchmarks.task import SplitOptions, Task
from roofbench.files import content_digest, digest
from roofbench.provenance import source_digest
from roofbench.runs import layout
from roofbench.runs.keeping import keep
from roofbench.runs.records import DatasetInfo, Split

if TYPE_CHECKING:
    from roofbench.data import splits


def split_source(task: Task, dataset: str, name: str, options: SplitOptions) -> str:
    """A digest of all that decides a split, found without reading the dataset as such."""
    paths = [None if dataset in task.datasets else dataset, options.test_list]
    files = [content_digest(Path(path).expanduser()) for path in paths if path]
    named = dataset in task.datasets and dataset
    return digest(source_digest(*task.splitting_code), named, files, name, asdict(options))


def write_split(
    task: Task, dataset: str, name: str, options: SplitOptions, out: Path, keep_edits: bool = False
) -> "splits.Split":
    """Finished runs that were trained on other items than the new ones are kept, with their old split.

    With `keep_edits`, a file stays as the user left it unless the split's own items for it have changed.
    """
    split = task.split(task.load(dataset, options), name, options)
    sides = {layout.TRAIN: split.train, layout.TEST: split.test, layout.FRESH: split.fresh}
    sides |= {} if split.fits is None else {layout.FITS: split.fits}
    digests = {file: task.digest(items) for file, items in sides.items()}
    before = old.digests if keep_edits and (old := Split.find(out)) else {}
    stale = [file for file in sides if before.get(file) != digests[file] or not (out / file).exists()]
    train = out / layout.TRAIN
    if layout.TRAIN in stale and train.exists() and task.digest(task.read(train)) != digests[layout.TRAIN]:
        for record in sorted(out.glob(f"*/seed*/{layout.RUN}")):
            keep(record.parent, "the training data")
    # The record is written last, to vouch for the rest.
    for file in {layout.SPLIT, layout.FITS} - sides.keys():
        (out / file).unlink(missing_ok=True)
    for file in stale:
        task.write(out / file, sides[file])
    whole = split.dataset
    size = len(whole.items), task.digest(whole.items)
    about = DatasetInfo(whole.name, whole.label, whole.synthetic, *size, whole.credit, dict(whole.dropped))
    Split(
        *(split.name, split.seed, len(split.train), len(split.test), about),
        fresh=len(split.fresh),
        held_out_count=task.held_out_counts.get(name),
        options={"train_size": options.train_size, "test_list": bool(options.test_list)},
        digests=digests,
        made_from=split_source(task, dataset, split.name, options),
    ).write(out)
    return split
