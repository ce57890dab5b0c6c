import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs, roofs_digest, write_roofs
from roofbench.roofs.roof import Primitive, Roof

HIP = {"shape": "hip", "ridge": "x", "x": [4, 18], "y": [6, 14], "pitch": 38, "end_pitch": 45}
LINE = json.dumps({"id": "a", "primitives": [HIP]})
ROOF = Roof("a", (Primitive("x", (4, 18), (6, 14), 38, 45),))
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("roofs") / "roofs.jsonl"


def line_with(**changes):
    return json.dumps({"id": "b", "primitives": [HIP, HIP | changes]})


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{LINE}\r\n\r\n  \r\n{LINE}",
        f"{LINE}\r{LINE}\r",
        f"{LINE}\n{LINE.upper().replace('A', 'a', 1)}\n",
    ],
)
def test_files_as_people_save_them(path, text):
    path.write_bytes(text.encode())
    assert read_roofs(path) == [ROOF, ROOF]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (line_with(x=[float("nan"), 3]), "primitive 2: x must be a finite number"),
        (line_with(y=[6, 6]), "the box is empty"),
        (line_with(pitch=90), "below 90 degrees"),
        (line_with(end_pitch=None), "end_pitch is missing"),
        (line_with(shape="gable"), "a gable has no end_pitch"),
        (line_with(shape="hipp"), "did you mean 'hip'"),
        (line_with(pich=3), "did you mean 'pitch'"),
        (line_with(pitch=True), "must be a finite number"),
        ('{"id": "b", "primitives": []}', "no primitives"),
        (json.dumps({"primitives": [HIP] * 65}), "the limit is 64"),
        (LINE[:-5], "not valid JSON"),
        (LINE.replace('"pitch"', '"x": 1, "pitch"'), "'x' is given twice"),
        ("[" * 100_000, "nested too deeply"),
        ("1" * 2**21, "longer than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_roof_is_refused_with_file_line_and_cause(path, line, cause):
    path.write_text(f"{LINE}\n\n{line}\n")
    with pytest.raises(RoofbenchError, match=f"roofs.jsonl, line 3: .*{cause}"):
        read_roofs(path)


spans = st.tuples(st.floats(-1e6, 1e6), st.floats(0.01, 100)).map(lambda pair: (pair[0], pair[0] + pair[1]))
pitches = st.floats(0.01, 89.99)
primitives = st.builds(Primitive, st.sampled_from("xy"), spans, spans, pitches, st.none() | pitches)


@seeded
@given(
    st.lists(
        st.builds(Roof, st.text(), st.lists(primitives, min_size=1, max_size=5).map(tuple)),
        min_size=1,
        max_size=3,
    )
)
def test_what_is_written_is_read_back(path, roofs):
    write_roofs(path, roofs)
    assert read_roofs(path) == roofs
    assert roofs_digest(read_roofs(path)) == roofs_digest(roofs)


@seeded
@given(
    st.integers(0, len(LINE)),
    st.integers(0, 4),
    st.binary(max_size=4) | st.sampled_from([b"[]", b"null", b"1e999"]),
)
def test_a_damaged_line_is_read_or_refused_but_never_crashes(path, place, cut, patch):
    path.write_bytes(LINE[:place].encode() + patch + LINE[place + cut :].encode())
    try:
        assert all(
            one.area > 0 and 0 < one.pitch < 90 for roof in read_roofs(path) for one in roof.primitives
        )
    except RoofbenchError as error:
        assert str(path) in str(error)


def test_a_failed_write_leaves_the_old_file(path):
    write_roofs(path, [ROOF])
    with pytest.raises(ZeroDivisionError):
        write_roofs(path, (1 / 0 if index else ROOF for index in range(2)))
    assert read_roofs(path) == [ROOF]
    assert [file.name for file in path.parent.iterdir()] == [path.name]
