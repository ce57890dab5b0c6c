"""Kills, full disks, damage and edits: a run says what happened, loses nothing, and is never stale."""

import errno
import multiprocessing
import random
import time
from pathlib import Path

import pytest
import torch

from roofbench.errors import RoofbenchError
from roofbench.files import digest, read_record, write_record
from roofbench.methods.shared.optimiser import Optimiser
from roofbench.methods.shared.tensor_file import read_tensors
from roofbench.runs.keeping import alone_in
from roofbench.training import sample, train
from tests.methods.support import ROOFS

STEPS = {"pq-net": 16, "roof-gan": 6}


def run(folder, name="roof-gan", roofs=ROOFS[::32], **options):
    settings = {"steps": STEPS[name], **options.pop("settings", {})}
    train(
        name, roofs, folder, budget="smoke", settings=settings, device="cpu", checkpoint_seconds=0, **options
    )


def outcome(folder):
    """With a digest of the weights: pytest would take hours to show how their bytes differ."""
    return (
        digest(folder / "weights.safetensors"),
        (folder / "log.csv").read_text(),
        sample(folder, 2, device="cpu"),
    )


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    def of(name, found={}):  # noqa: B006
        if name not in found:
            run(folder := tmp_path_factory.mktemp(name), name)
            found[name] = outcome(folder)
        return found[name]

    return of


def run_until_killed(folder, name, write, in_the_write, ready):
    """Signals at the given write of a tensor file: halfway through it, or once it is over."""
    torch.set_num_threads(1)
    write_bytes, writes = Path.write_bytes, iter(range(10**6))

    def watched(path, data):
        is_due = next(writes) == write
        if is_due and in_the_write:
            write_bytes(path, data[: len(data) // 2])
            ready.set()
            time.sleep(60)
        write_bytes(path, data)
        if is_due:
            ready.set()

    Path.write_bytes = watched
    run(folder, name)


def test_a_run_killed_at_20_random_moments_ends_as_an_unbroken_one(tmp_path, unbroken):
    processes, rng = multiprocessing.get_context("forkserver"), random.Random(0)
    processes.set_forkserver_preload([__name__, "numba"])
    resumed = 0
    for moment in range(20):
        name, folder, ready = list(STEPS)[moment % 2], tmp_path / str(moment), processes.Event()
        arguments = (folder, name, rng.randrange(STEPS[name] + 1), moment % 4 < 2, ready)
        child = processes.Process(target=run_until_killed, args=arguments)
        child.start()
        assert ready.wait(120)
        time.sleep(rng.random() * 0.02)
        child.kill()
        child.join()
        resumed += any(folder.glob("checkpoint-*"))
        run(folder, name)
        assert outcome(folder) == unbroken(name)
        assert not list(folder.glob(".partial-*.safetensors"))
    assert resumed >= 10


def stopped_by_a_full_disk(folder, monkeypatch):
    write_bytes, writes = Path.write_bytes, iter(range(10**6))

    def filling(path, data):
        if next(writes) < 3:
            return write_bytes(path, data)
        write_bytes(path, data[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        with pytest.raises(RoofbenchError, match=r"checkpoint-.*cannot be written: No space left"):
            run(folder)
    (checkpoint,) = folder.glob("*.safetensors")
    return checkpoint


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch, unbroken):
    assert read_tensors(stopped_by_a_full_disk(tmp_path, monkeypatch))[1]["step"] == 3
    run(tmp_path)
    assert outcome(tmp_path) == unbroken("roof-gan")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-9] + b"\1" + data[-8:], lambda data: b""]
)
def test_a_damaged_checkpoint_is_named_and_left_alone(tmp_path, monkeypatch, damage):
    checkpoint = stopped_by_a_full_disk(tmp_path, monkeypatch)
    checkpoint.write_bytes(damaged := damage(checkpoint.read_bytes()))
    with pytest.raises(RoofbenchError, match=f"{checkpoint.name}: damaged.*remove it"):
        run(tmp_path)
    assert digest(checkpoint) == digest(damaged)


def test_a_diverged_run_stops_and_keeps_its_last_good_checkpoint(tmp_path, monkeypatch):
    update = Optimiser.update

    def exploding(self, gradients):
        update(self, [gradient * (float("nan") if self.updates >= 3 else 1) for gradient in gradients])

    monkeypatch.setattr(Optimiser, "update", exploding)
    with pytest.raises(RoofbenchError, match=r"diverged by step 4.*last good checkpoint"):
        run(tmp_path)
    tensors, notes = read_tensors(*tmp_path.glob("checkpoint-*"))
    assert notes["step"] == 3
    assert all(tensor.isfinite().all() for tensor in tensors.values())
    assert not (tmp_path / "run.json").exists()


def test_two_runs_cannot_share_a_folder(tmp_path):
    with alone_in(tmp_path), pytest.raises(RoofbenchError, match="another run is training here"):
        run(tmp_path)


@pytest.mark.parametrize("edit", [{"roofs": ROOFS[1::32]}, {"settings": {"rate": 0.002}}, {"seed": 1}])
def test_an_edit_is_never_answered_with_the_old_run(tmp_path, edit):
    run(tmp_path)
    old, written = outcome(tmp_path), (tmp_path / "run.json").stat().st_mtime_ns
    run(tmp_path)
    with pytest.raises(RoofbenchError, match="holds a run with other data, settings or code"):
        run(tmp_path, **edit)
    assert (outcome(tmp_path), (tmp_path / "run.json").stat().st_mtime_ns) == (old, written)
    run(tmp_path, replace=True, **edit)
    assert outcome(tmp_path)[0] != old[0]


def test_a_run_from_a_later_format_is_refused(tmp_path):
    run(tmp_path)
    record = read_record(tmp_path / "run.json")
    assert record["format"] == 1
    write_record(tmp_path / "run.json", record | {"format": 2})
    with pytest.raises(RoofbenchError, match="has format 2"):
        sample(tmp_path)
