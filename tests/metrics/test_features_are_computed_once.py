import multiprocessing
import time

import numpy as np
import pytest

from roofbench.errors import RoofbenchError
from roofbench.metrics.inception import features as module
from roofbench.metrics.inception.backbones import PYTORCH_FID, TIMM
from roofbench.metrics.inception.cache import FeatureCache, image_key
from roofbench.metrics.inception.features import features


def images(values):
    return (np.full((4, 4, 3), value, np.uint8) for value in values)


@pytest.fixture
def computed(monkeypatch, tmp_path):
    """Swaps in a network whose features are the image's colour. Gives a function that lists its work."""
    log = tmp_path / "log"
    log.touch()

    def network(batch):
        time.sleep(0.01)
        with log.open("a") as file:
            file.write("".join(f"{image.max()}\n" for image in batch))
        return np.array([np.full(2048, image.max(), np.float32) for image in batch])

    monkeypatch.setenv("ROOFBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(module, "load_network", lambda backbone, device: network)
    return lambda: sorted(map(int, log.read_text().split()))


def test_repeats_and_cached_images_are_not_computed_again(computed):
    assert features(images([3, 1, 3, 2]), batch_size=2)[:, 0].tolist() == [3, 1, 3, 2]
    assert features(images([2, 4, 1]))[:, 0].tolist() == [2, 4, 1]
    assert computed() == [1, 2, 3, 4]


def test_the_backbone_and_the_shape_are_part_of_the_key(computed):
    features(images([1]))
    features(images([1]), PYTORCH_FID)
    features([np.ones((2, 8, 3), np.uint8)])
    assert computed() == [1, 1, 1]


def test_images_are_streamed(computed, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def drawn_in_one_array():
        canvas = np.empty((4, 4, 3), np.uint8)
        for value in range(40):
            assert value - len(computed()) <= 8
            canvas[:] = value
            yield canvas

    assert features(drawn_in_one_array(), batch_size=2)[:, 0].tolist() == list(range(40))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-4], lambda data: data[:-1] + b"\x01"]
)
def test_a_corrupt_entry_is_reported_and_computed_again(computed, tmp_path, capsys, damage):
    features(images([7]))
    (entry,) = (tmp_path / "cache").glob("*/*/*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert (features(images([7])) == 7).all()
    assert f"{entry}: these cached features are corrupt" in capsys.readouterr().err
    features(images([7]))
    assert computed() == [7, 7]


def test_jobs_that_start_together_share_the_work(computed):
    features(images([0]), device="cpu")  # imports torch once, for both
    context = multiprocessing.get_context("fork")
    start = context.Barrier(2)

    def job():
        start.wait()
        assert features(images(range(60)), device="cpu", batch_size=4)[:, 0].tolist() == list(range(60))

    jobs = [context.Process(target=job, daemon=True) for _ in range(2)]
    for process in jobs:
        process.start()
    for process in jobs:
        process.join(60)
    assert [process.exitcode for process in jobs] == [0, 0]
    assert computed() == list(range(60))


def test_work_that_another_job_abandons_is_taken_over(computed):
    other = FeatureCache(TIMM)
    assert other.claim(image_key(next(images([5]))))

    def abandoned_midway():
        yield from images([5, 6])
        other.close()

    assert features(abandoned_midway())[:, 0].tolist() == [5, 6]


@pytest.mark.parametrize(
    "image", [np.ones((4, 4, 3)), np.ones((4, 4), np.uint8), np.ones((0, 4, 3), np.uint8)]
)
def test_other_arrays_are_refused(computed, image):
    with pytest.raises(RoofbenchError, match=r"image 2: FID needs uint8 of shape \(height, width, 3\)"):
        features([*images([1]), image])
    assert (features(images([1])) == 1).all(), "and no claim is left behind"


@pytest.mark.parametrize(("device", "cause"), [("gpu", "unknown device"), ("cuda:99", "no device cuda:99")])
def test_a_wrong_device_is_refused(computed, device, cause):
    with pytest.raises(RoofbenchError, match=cause):
        features(images([1]), device=device)
