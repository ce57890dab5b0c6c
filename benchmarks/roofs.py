"""The paper's task: roofs from nothing."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roofbench.benchmarks.budgets import BUDGETS, CONVOLUTIONAL_GANS, PQ_NETS
from roofbench.benchmarks.task import Items, Output, Table, Task
from roofbench.data.datasets import NAMED, Dataset, fits_of, load_dataset
from roofbench.data.shapes import read_shapes
from roofbench.data.splits import DEFAULT_FOLDS, HELD_OUT_COUNTS, LEADERBOARD, make_split
from roofbench.errors import RoofbenchError, note
from roofbench.methods import method_modules
from roofbench.roofs.file import read_roofs, read_shapes_file, shapes_digest, write_shapes
from roofbench.roofs.roof import CANVAS_SIDE, Roof

PAPERS = (*PQ_NETS, *CONVOLUTIONAL_GANS)
TABLE1_METHODS = (*PAPERS, "roof-flow")
TABLE2_METHODS = ("pq-net", "house-gan", "roof-gan", "roof-flow")
CONTROLS = ("replay", "shuffled")


def _examples(model_type: Any, shapes: Items, fits: Path | None) -> tuple[Items, Mapping[int, int]]:
    """A method of primitives trains on the fits of any meshes."""
    if not model_type.takes_meshes and not all(isinstance(shape, Roof) for shape in shapes):
        dataset = Dataset("", "", False, None, shapes)
        shapes = (
            read_roofs(fits, allow_empty=True) if fits else [one for one in fits_of(dataset, shapes) if one]
        )
        if not shapes:
            raise RoofbenchError(f"{model_type.label} trains on primitives, and none fit the training meshes")
    if too_large := sum(isinstance(one, Roof) and one.long_side > CANVAS_SIDE for one in shapes):
        note(f"{too_large} of {len(shapes)} roofs are over {CANVAS_SIDE} m, and are scaled to fit")
    return shapes, Counter(len(one.primitives if isinstance(one, Roof) else one.facets) for one in shapes)


def _draw(method: Any, number: int, primitives: int | None, seed: int, device: str) -> tuple[Items, int]:
    from roofbench.methods.shared.sampling import sample

    def surface_of(name: str, mesh: Any) -> Any:
        from roofbench.data.importing import surface_of_mesh

        return surface_of_mesh(name, mesh.vertices, mesh.faces, method.up)

    return sample(method, number, primitives, seed, device, surface_of)


def _count_shares(samples: Items) -> dict[str, float]:
    counts = Counter(len(one.primitives) for one in samples if isinstance(one, Roof))
    return {str(count): counts[count] / len(samples) for count in sorted(counts)}


_FIRST, _BOTH = ("table1",), ("table1", "table2")
_PAPERS_OUTPUTS = {
    "table1": Output("table", "table1", _FIRST, beside_published=True),
    "table2": Output("table", "table2", ("table2",), beside_published=True),
    "claims": Output("table", "claims", _BOTH),
    "diagnostics": Output("table", "diagnostics", _FIRST),
    "report": Output("report", "report", _BOTH, beside_published=True),
}
_FIGURES = {name: Output("figure", name, _FIRST) for name in ("figure4", "figure5", "progress")}
_OUTPUTS = _PAPERS_OUTPUTS | _FIGURES | {LEADERBOARD: Output("table", LEADERBOARD, (LEADERBOARD,))}

TASK = Task(
    name="roofs",
    noun="roofs",
    read=read_shapes_file,
    read_samples=lambda path: read_shapes_file(path, allow_empty=True),
    read_supplied=read_shapes,
    write=write_shapes,
    digest=shapes_digest,
    datasets=tuple(NAMED),
    load=lambda source, given: load_dataset(source, given.test_list, given.scale, given.up),
    split=lambda dataset, name, given: make_split(
        dataset, name, given.seed, given.folds or DEFAULT_FOLDS, given.train_size
    ),
    splitting_code=("roofbench.data.splits",),
    held_out_counts=HELD_OUT_COUNTS,
    has_floor=lambda config, split: (
        config.dataset == "procedural" or bool(config.train_size and split not in HELD_OUT_COUNTS)
    ),
    methods=method_modules,
    controls=CONTROLS,
    papers=PAPERS,
    examples=_examples,
    conditioned=False,
    draw=_draw,
    drawing_code=("roofbench.methods.shared.sampling",),
    count_shares=_count_shares,
    required_metrics=("rmmd", "copying"),
    default_metrics=("rmmd-exact", "fid", "precision", "novelty", "validity"),
    budgets=BUDGETS,
    tables={
        "table1": Table(lambda config: config.fold_names or [config.split], TABLE1_METHODS, snapshots=True),
        "table2": Table(lambda config: list(HELD_OUT_COUNTS), TABLE2_METHODS),
        LEADERBOARD: Table(
            lambda config: [LEADERBOARD],
            TABLE1_METHODS,
            samples_of="random",
            metrics=("rmmd", "rmmd-exact", "copying"),
        ),
    },
    targets={name: (output,) for name, output in _OUTPUTS.items()} | {"figures": tuple(_FIGURES.values())},
    config_keys=(
        *("dataset", "test_list", "split", "split_seed", "train_size", "folds", "scale", "up"),
        *("minutes", "methods", "settings", "samples"),
    ),
)
