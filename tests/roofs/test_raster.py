import numpy as np
import pytest

from roofbench.benchmarks.baselines import rmmd as oracle
from roofbench.metrics.released.corners import facets_and_corners
from roofbench.roofs.raster import normal_image, rasterise
from roofbench.roofs.roof import Primitive
from roofbench.roofs.surface import Facet, Surface
from tests.metrics.support import GOLDEN, SAMPLES, roof, rough_roofs

SIDE = 31.75  # a roof this long is not scaled, so a metre is two pixels


def gradient(raster, row, column):
    return raster.gradients[raster.plane[row, column]].round(9).tolist()


def test_rasters_facets_and_corners_match_the_released_code():
    golden = dict(np.load(GOLDEN / "rasters.npz"))
    for index, sample in enumerate(SAMPLES):
        raster = rasterise(sample)
        facet, corner = facets_and_corners(raster.plane)
        np.testing.assert_allclose(raster.height, golden["height"][index], atol=1e-9)
        np.testing.assert_array_equal(normal_image(sample), golden["normal"][index])
        np.testing.assert_array_equal(facet, golden["facet"][index])
        np.testing.assert_array_equal(corner, golden["corner"][index])


def test_rough_roofs_match_the_oracle():
    for rough in rough_roofs(60, seed=0):
        raster, (height, plane) = rasterise(rough), oracle.rasterise(rough)
        np.testing.assert_allclose(raster.height, height, atol=1e-8)
        np.testing.assert_array_equal(facets_and_corners(raster.plane)[0], oracle.label_facets(plane))


def test_a_shallow_hip_end_is_steepened_until_it_meets_the_ridge():
    raster = rasterise(roof(Primitive("x", (0, SIDE), (0, SIDE), 45, end_pitch=5)))
    slope = SIDE / 2 / (0.499 * SIDE)
    assert gradient(raster, 32, 10) == pytest.approx([slope, 0])
    assert raster.height[32, 10] == pytest.approx(5 * slope)


def test_on_a_hip_the_earlier_side_wins():
    raster = rasterise(roof(Primitive("x", (0, SIDE), (0, 15.75), 45, end_pitch=45)))  # its top is row 16
    assert [gradient(raster, 21, column) for column in (4, 5, 6)] == [[1, 0], [0, 1], [0, 1]]


@pytest.mark.parametrize("order", [1, -1])
def test_in_a_valley_the_earlier_side_wins_whatever_the_order(order):
    wings = Primitive("x", (0, SIDE), (0, 10), 45), Primitive("y", (0, 10), (0, SIDE), 45)
    raster = rasterise(roof(*wings[::order]))
    assert [gradient(raster, 15, column) for column in (14, 15, 16)] == [[-1, 0], [0, -1], [0, -1]]


def test_of_equal_heights_on_one_side_the_earlier_primitive_wins():
    gentle = Primitive("x", (0, SIDE), (0, SIDE), 45)
    steep = Primitive("x", (0, SIDE), (2, 20), np.degrees(np.arctan(2)))  # both are 4 m high at y = 4
    assert gradient(rasterise(roof(gentle, steep)), 8, 30) == [0, 1]
    assert gradient(rasterise(roof(steep, gentle)), 8, 30) == [0, 2]


def test_a_pixel_on_a_side_is_outside():
    covered = rasterise(roof(Primitive("x", (0, SIDE), (0, SIDE), 30))).plane >= 0
    assert covered[1:, 1:].all()
    assert not covered[0].any() and not covered[:, 0].any()


def test_a_surface_shows_its_highest_facet_and_keeps_its_holes():
    def square(low, high, height):
        return np.array([(low, low, height), (high, low, height), (high, high, height), (low, high, height)])

    facets = Facet((square(2, 6, 3),)), Facet((square(0, SIDE, 1), square(20, 25, 1)))
    raster = rasterise(Surface("flat", facets))
    assert raster.height[[2, 4, 8, 45], [2, 8, 8, 45]] == pytest.approx([1, 1, 3, 0])
    assert raster.plane[45, 45] == -1
    assert normal_image(Surface("flat", facets))[8, 8].tolist() == [128, 128, 255]


def test_a_surface_without_facets_is_blank():
    assert (normal_image(Surface("none", ())) == 255).all()
