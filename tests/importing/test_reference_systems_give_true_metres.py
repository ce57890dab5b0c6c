import numpy as np
import pytest

from roofbench.data.reference_systems import reference_system
from roofbench.errors import RoofbenchError
from tests.importing.houses import PLACES, on_map

METRES = np.array([(0, 0, 0), (12, 0, 0), (12, 8, 3), (0, 8, 6)], dtype=float)


@pytest.mark.parametrize("code", PLACES)
def test_lengths_heights_and_handedness_are_true_and_the_way_back_is_exact(code):
    points = on_map(METRES, code)
    frame = reference_system(code).frame_at(points[0])
    metres = frame.to_metres(points)
    assert np.linalg.norm(metres, axis=1) == pytest.approx(np.linalg.norm(METRES, axis=1), abs=0.005)
    assert metres[:, 2] == pytest.approx(METRES[:, 2], abs=0.001)
    assert np.linalg.det(metres[1:]) == pytest.approx(np.linalg.det(METRES[1:]), rel=0.001)
    assert frame.from_metres(metres) == pytest.approx(points, abs=1e-8, rel=0)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("epsg:25832", "EPSG:25832"),
        ("urn:ogc:def:crs:EPSG::7415", "EPSG:7415"),
        ("https://www.opengis.net/def/crs/EPSG/0/2263", "EPSG:2263"),
        ("http://www.opengis.net/gml/srs/epsg.xml#4326", "EPSG:4326"),
        ("urn:ogc:def:crs,crs:EPSG:6.12:3068,crs:EPSG:6.12:5783", "EPSG:3068+5783"),
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH*GCG2016", "EPSG:25832"),
        ("urn:ogc:def:crs:OGC:1.3:CRS84", "OGC:CRS84"),
    ],
)
def test_the_spellings_of_a_system(name, code):
    assert reference_system(name).code == code


@pytest.mark.parametrize("name", ["local", "EPSG:1", "EPSG:5783", "+proj=utm +zone=32"])
def test_an_unknown_system_is_named(name):
    with pytest.raises(RoofbenchError, match="is unknown"):
        reference_system(name)
