import os
import pickle

import numpy as np
import pytest
from numpy.lib import format as npy

from roofbench.data.floorplans.datasets import load_plans
from roofbench.data.floorplans.lifull import read_lifull
from roofbench.errors import RoofbenchError
from roofbench.floorplans.plan import Plan
from tests.floorplans.support import objects

TYPES, BOXES = [2.0, 3.0, 10.0], [[132, 6, 148, 65], [110, 68, 208, 130], [132, 91, 160, 130]]
EXPECTED = Plan("plan-0", (1, 2, 9), tuple(map(tuple, BOXES)))


def saved(tmp_path, data):
    with (tmp_path / "plans.npy").open("wb") as file:
        npy.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": (1,)})
        file.write(data)
    return tmp_path / "plans.npy"


@pytest.mark.parametrize(
    "entry",
    [
        [TYPES, BOXES],
        (TYPES, [np.array(box) for box in BOXES], np.zeros(0), np.array(["door"]), np.str_("a"), {"a": None}),
        [np.array(TYPES), np.array(BOXES, np.uint8)],
        [np.array(TYPES, ">i2"), np.asfortranarray(BOXES, np.float32)],
        [list(np.array(TYPES)), [list(np.array(box, np.int32)) for box in BOXES]],
        objects([objects(TYPES), objects(map(np.array, BOXES))]),
    ],
)
@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_every_way_to_nest_arrays_and_lists_gives_the_same_plan(tmp_path, entry, protocol):
    data = pickle.dumps(objects([entry]), protocol)
    if protocol < 4:  # as NumPy 1 named its modules
        data = data.replace(b"numpy._core", b"numpy.core")
    assert read_lifull(saved(tmp_path, data)) == ([EXPECTED], {})


@pytest.mark.parametrize("order", "CF")
def test_a_table_of_objects_is_read_by_rows(tmp_path, order):
    table = np.array([[TYPES, BOXES, []], [[1], [[0, 0, 5, 5]], []]], dtype=object, order=order)
    np.save(tmp_path / "plans.npy", table)
    assert read_lifull(tmp_path / "plans.npy") == ([EXPECTED, Plan("plan-1", (0,), ((0, 0, 5, 5),))], {})


@pytest.mark.parametrize("box", [[150, 10, 150, 80], [10, 80, 90, 80]])
def test_a_room_of_no_area_goes_and_its_plan_stays(tmp_path, box):
    np.save(tmp_path / "plans.npy", objects([[[6, *TYPES], [np.array(box), *BOXES]]]))
    assert read_lifull(tmp_path / "plans.npy") == ([EXPECTED], {})


def test_malformed_plans_are_dropped_and_counted_and_the_rest_centred(tmp_path, capsys):
    faulty = [
        *([[code], BOXES[:1]] for code in (0, 11, 2.5, np.nan, "2")),
        *([[1], [box]] for box in (None, [5, 5, 5, 9], [0, 0, 300, 9], [0, 0, np.nan, 9], [1, 2, 3])),
        *([[], []], [TYPES, BOXES[:2]], [[1] * 65, BOXES[:1] * 65], None, [TYPES], "text"),
    ]
    np.save(tmp_path / "plans.npy", objects([[TYPES, BOXES], *faulty]))
    dataset = load_plans(str(tmp_path / "plans.npy"))
    assert [plan.boxes for plan in dataset.items] == [
        ((101, 66, 117, 125), (79, 128, 177, 190), (101, 151, 129, 190))
    ]
    assert dataset.dropped == {
        "an unknown room type (not 1 to 10)": 5,
        "a box that is absent, empty or off the canvas": 5,
        "no rooms": 1,
        "unequal numbers of types and boxes": 1,
        "over 64 rooms": 1,
        "not a list of types and boxes": 3,
    }
    assert not dataset.synthetic and "Malformed plans dropped: 16" in capsys.readouterr().err

    np.save(tmp_path / "plans.npy", objects(faulty[:1]))
    with pytest.raises(RoofbenchError, match=r"holds no usable plans.*unknown room type"):
        load_plans(str(tmp_path / "plans.npy"))


@pytest.mark.parametrize("function", [os.mkdir, np.save, pickle.loads, getattr])
def test_a_pickle_that_names_any_other_callable_is_refused_before_it_runs(tmp_path, function):
    class Call:
        def __reduce__(self):
            return function, (str(tmp_path / "made"),)

    np.save(tmp_path / "plans.npy", objects([[TYPES, BOXES, Call()]]))
    with pytest.raises(
        RoofbenchError, match=rf"plans.npy: refused: its pickle names '\w+\.{function.__name__}'"
    ):
        read_lifull(tmp_path / "plans.npy")
    assert os.listdir(tmp_path) == ["plans.npy"]  # noqa: PTH208


def test_other_and_damaged_files_are_refused(tmp_path):
    path = tmp_path / "plans.npy"
    np.save(path, np.zeros((3, 4)))
    with pytest.raises(RoofbenchError, match="a plain array of numbers"):
        read_lifull(path)
    np.save(path, objects([[TYPES, list(map(np.array, BOXES))]]))
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(RoofbenchError, match=r"damaged, or not a \.npy file"):
            read_lifull(path)
    path.write_bytes(whole.replace(b"}", b" ", 1))
    with pytest.raises(RoofbenchError, match=r"damaged, or not a \.npy file"):
        read_lifull(path)
