"""Small studies on disk with made-up scores, for the tests of tables and pages."""

import json
from pathlib import Path

import numpy as np

from roofbench.files import write_record
from roofbench.roofs.file import read_roofs, roofs_digest, write_roofs

GOLDEN = Path(__file__).parent.parent / "golden"
REFERENCES = read_roofs(GOLDEN / "reference.jsonl")
SAMPLES = read_roofs(GOLDEN / "samples.jsonl")
ROLES = {
    "replay": "control",
    "shuffled": "control",
    "fresh": "control",
    "roof-flow": "extra",
    "mine": "external",
}


def write_split(folder, digest="data"):
    """Each split of a study has its own 8 test roofs, as far as 16 allow."""
    name = folder.name
    test = REFERENCES[8:] if name in ("fold2", "without4") else REFERENCES[:8]
    write_roofs(folder / "test.jsonl", test)
    dataset = {
        "name": "toy",
        "label": "toy roofs",
        "synthetic": True,
        "credit": None,
        "roofs": 48,
        "digest": digest,
    }
    held_out = int(name[-1]) if name.startswith("without") else None
    record = {"split": name, "seed": 0, "train": 40, "test": 8, "fresh": 0, "held_out_count": held_out}
    write_record(folder / "split.json", {**record, "dataset": dataset})
    return test


def write_run(
    study, method, rmmd, *, split="random", seed=0, delivered=20, requested=20, scores=(), **training
):
    """`rmmd` is one cost for each of the 8 test roofs, or their mean, which is then spread by up to 1."""
    folder = Path(study) / split / method / f"seed{seed}"
    test = write_split(folder.parent.parent, training.get("dataset_digest", "data"))
    role = ROLES.get(method, "paper")
    trained = role in ("paper", "extra")
    record = {
        "method": method, "label": method.title(), "role": role, "budget": "quick", "seed": seed,
        "steps": 100 if trained else None, "shortened": False, "settings": {"width": 4} if trained else {},
        "train_seconds": 90.0 if trained else None, "shared_with": 0, "hardware": "2 cores",
        "commit": "abc1234", "dataset_digest": "data", "digest": "run",
    }  # fmt: skip
    write_record(folder / "run.json", record | training)
    if trained:
        rows = (
            f"gan,{step},{loss},{1 / step}\n"
            for step in range(10, 101, 10)
            for loss in ("critic", "generator")
        )
        (folder / "log.csv").write_text("stage,step,loss,value\n" + "".join(rows))
    samples = SAMPLES[len(method) :][:delivered]
    write_roofs(folder / "samples.jsonl", samples)
    sampling = {
        "requested": requested,
        "delivered": delivered,
        "drawn": 25,
        "redrawn_share": 0.2,
        "seed": seed,
    }
    write_record(
        folder / "samples.json", sampling | {"primitives": None, "count_shares": {"2": 0.95, "3": 0.05}}
    )
    costs = rmmd + np.linspace(-1, 1, 8) if np.isscalar(rmmd) else np.asarray(rmmd, float)
    counts = {"samples": delivered, "references": 8}
    per_reference = {"per_reference": costs.tolist(), "nearest": [n % max(delivered, 1) for n in range(8)]}
    about = {
        "reference": {"count": 8, "digest": roofs_digest(test)},
        "samples": {"count": delivered, "digest": roofs_digest(samples)},
        "rmmd": {
            "variant": "released",
            **counts,
            **(per_reference | {"symmetry": [*range(8)]} if delivered else {}),
        },
    }
    scores = dict(scores)
    if "fid" in scores:
        about["fid"] = {"backbone": "toy-net", **counts}
    if "rmmd-exact" in scores:
        about["rmmd-exact"] = {"variant": "exact", **counts, "per_reference": [scores["rmmd-exact"] or 0] * 8}
    write_record(
        folder / "scores.json", {"rmmd": costs.mean() if delivered else None, **scores, "about": about}
    )
    return folder


def edit(path, keys, value):
    """Set one dotted key of a stored record."""
    record = inner = json.loads(path.read_text())
    *parents, last = keys.split(".")
    for key in parents:
        inner = inner[key]
    inner[last] = value
    path.write_text(json.dumps(record))


def texts(table, key):
    return [cell.text for cell in table.cells(key)]


def write_progress(folder, points):
    edit(folder / "scores.json", "about.progress", {"by_step": points})
