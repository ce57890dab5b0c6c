"""Our own task: a roof for a given footprint."""

import zlib
from collections import Counter
from dataclasses import replace
from typing import Any

from roofbench.benchmarks.budgets import Budget
from roofbench.benchmarks.task import Items, Output, Table, Task
from roofbench.data.footprints import load_meshes, read_supplied, read_true_roofs
from roofbench.data.splits import DEFAULT_FOLDS, make_split
from roofbench.errors import RoofbenchError
from roofbench.footprints.answers import ANSWERS, SHAKE, Answers, items_digest, read_answers, write_items
from roofbench.footprints.footprint import Footprint, footprint_of
from roofbench.methods.footprints import method_modules
from roofbench.roofs.surface import Surface

TEST_SIZE = 250
CONTROLS = ("skeleton", "nearest", "gable-rule")

# A sample is all of one footprint's answers. The full recipe takes a minute, so only a smoke test cuts it.
_FULL = Budget(200_000, 1, 2, None, test_size=TEST_SIZE)
BUDGETS = {
    "smoke": replace(_FULL, steps=20, test_size=8, settings={"learned": {"outlines": 60}}),
    **dict.fromkeys(("quick", "cpu", "paper"), _FULL),
}


def roofs_for(
    method: Any, footprints: list[Footprint], answers: int, seed: int, device: str
) -> list[list[Surface]]:
    """A method may give surfaces, roofs of primitives, or meshes with `vertices` and `faces`."""
    import torch

    from roofbench.data.importing import surface_of_mesh
    from roofbench.methods.shared.device import Random
    from roofbench.roofs.polygons import surface_of

    def surface(name: str, roof: Any) -> Surface:
        if hasattr(roof, "vertices"):
            return surface_of_mesh(name, roof.vertices * (1, -1, 1), roof.faces, in_place=True)
        return surface_of(roof)

    with torch.inference_mode():
        drawn = method.draw(footprints, answers, Random(seed, device))
    if len(drawn) != len(footprints):
        raise RoofbenchError(
            f"{method.label} gave {len(drawn)} lists of roofs for {len(footprints)} footprints"
        )
    return [
        [surface(one.id, roof) for roof in roofs[:answers]]
        for one, roofs in zip(footprints, drawn, strict=True)
    ]


def _draw(method: Any, number: int, roofs: Items, seed: int, device: str) -> tuple[Items, int]:
    import numpy as np

    if number != 1:
        raise RoofbenchError(
            f"a test footprint always gets {ANSWERS} answers; for others use `roofbench roof -n`"
        )
    clean = [footprint_of(roof) for roof in roofs]
    # Every method meets the same noise.
    noisy = [one.shaken(SHAKE, np.random.default_rng(zlib.crc32(one.id.encode()))) for one in clean]
    for_clean = roofs_for(method, clean, ANSWERS, seed, device)
    drawn = zip(clean, for_clean, roofs_for(method, noisy, 1, seed, device), strict=True)
    answers = [Answers(one.id, some, next(iter(shaken), None)) for one, some, shaken in drawn if some]
    return answers, len(roofs)


def _splits(config: Any) -> list[str]:
    folds = 1 if config.budget == "smoke" else DEFAULT_FOLDS
    usual = [config.split] if "split" in config.given else [f"fold{fold + 1}" for fold in range(folds)]
    return config.fold_names or usual


TASK = Task(
    name="footprints",
    noun="roofs",
    read=read_true_roofs,
    read_samples=read_answers,
    read_supplied=read_supplied,
    write=write_items,
    digest=items_digest,
    datasets=("procedural", "sga21-meshes", "sga21", "authors"),
    load=lambda source, given: load_meshes(source, given.scale, given.up),
    split=lambda dataset, name, given: make_split(
        *(dataset, name, given.seed, given.folds or DEFAULT_FOLDS, given.train_size),
        test_size=given.test_size or TEST_SIZE,
        meshes_only=True,
    ),
    splitting_code=("roofbench.data.splits", "roofbench.data.footprints"),
    methods=method_modules,
    controls=CONTROLS,
    examples=lambda model_type, roofs, fits: (roofs, Counter(len(roof.facets) for roof in roofs)),
    conditioned=True,
    draw=_draw,
    required_metrics=("facet-f1", "height", "valid"),
    default_metrics=(),
    budgets=BUDGETS,
    tables={"footprints": Table(_splits, ("learned",))},
    targets={
        "footprints": tuple(Output(kind, "footprints", ("footprints",)) for kind in ("table", "figure"))
    },
    config_keys=(
        *("dataset", "split", "split_seed", "train_size", "folds", "scale", "up"),
        *("methods", "settings", "samples"),
    ),
)
