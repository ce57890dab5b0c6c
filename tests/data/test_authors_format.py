import math
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roofbench.data.authors import read_authors
from roofbench.data.datasets import load_dataset
from roofbench.errors import RoofbenchError
from roofbench.roofs.roof import Primitive

ROWS = [f"{kind}\t10\t30\t4\t44\t0.5\t0.5\t0.75\t0.75" for kind in range(4)]
HOUSE = "\n".join(["4", "5.5", *ROWS]) + "\n"
LOW, HIGH = math.degrees(0.5), math.degrees(0.75)
EXPECTED = (
    Primitive("x", (2, 22), (5, 15), LOW),
    Primitive("y", (2, 22), (5, 15), HIGH),
    Primitive("x", (2, 22), (5, 15), LOW, HIGH),
    Primitive("y", (2, 22), (5, 15), HIGH, LOW),
)


def zipped(folder, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "houses.zip", "w", compression) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return folder / "houses.zip"


def test_a_zip_and_its_folder_give_the_same_roofs(tmp_path):
    others = {"__MACOSX/map/l/obj/._00002.txt": "\0", "map/l/00002.png": "", "map/test.txt": ""}
    path = zipped(tmp_path, {"map/l/obj/00002.txt": HOUSE, "map/comp/obj/00002.txt": HOUSE, **others})
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "unpacked")
    roofs = load_dataset(path).roofs
    assert [roof.id for roof in roofs] == ["comp/obj/00002.txt", "l/obj/00002.txt"]
    assert roofs[0].primitives == EXPECTED
    assert load_dataset(tmp_path / "unpacked").roofs == roofs


@pytest.mark.parametrize(
    "text", ["\ufeff" + HOUSE, HOUSE.replace("\n", "\t\r\n\r\n"), HOUSE.replace("\t", "  "), HOUSE.strip()]
)
def test_a_house_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read_authors(zipped(tmp_path, {"L\\OBJ\\1.TXT": text}))[0].primitives == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected the number of primitives"),
        ("5" + HOUSE[1:], "line 1 announces 5 primitives, but 4 follow"),
        (HOUSE.replace("3\t10", "7\t10"), "line 6: the type must be"),
        (HOUSE.replace("0.5", "0,5"), "line 3: expected 8 tab-separated numbers"),
        (HOUSE.replace("0.5", "nan"), "primitive 1: pitch must be a finite number"),
        (HOUSE.replace("0.5", "30"), "primitive 1: pitch must be above 0 and below 90"),
        (HOUSE.replace("44", "4"), "primitive 1: the box is empty"),
        (HOUSE.encode("utf-16"), "not UTF-8"),
        pytest.param(" " * 10**7, "larger than the limit", id="huge"),
    ],
)
def test_a_bad_house_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(RoofbenchError, match=f"houses.zip, l/obj/1.txt: {message}"):
        read_authors(zipped(tmp_path, {"l/obj/1.txt": text}))


@pytest.mark.parametrize(
    ("members", "compression", "message"),
    [
        ({"house.obj": ""}, zipfile.ZIP_STORED, "not in the authors' format"),
        ({"a/l/obj/1.txt": HOUSE, "b/l/obj/1.txt": HOUSE}, zipfile.ZIP_STORED, "holds l/obj/1.txt twice"),
        ({"l/obj/1.txt": HOUSE}, zipfile.ZIP_BZIP2, "unpack the zip"),
    ],
)
def test_a_wrong_zip_is_refused(tmp_path, members, compression, message):
    with pytest.raises(RoofbenchError, match=message):
        read_authors(zipped(tmp_path, members, compression))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(place=st.integers(0, 190), patch=st.binary(max_size=3))
def test_a_damaged_zip_gives_the_right_roof_or_a_message(tmp_path_factory, place, patch):
    path = zipped(tmp_path_factory.mktemp("zip"), {"l/obj/1.txt": HOUSE})
    data = path.read_bytes()
    path.write_bytes(data[:place] + patch + data[place + max(1, len(patch)) :])
    try:
        assert read_authors(path)[0].primitives == EXPECTED
    except RoofbenchError as error:
        assert "houses.zip" in str(error)


def test_the_test_list_names_houses_by_the_end_of_their_path(tmp_path):
    path, listed = zipped(tmp_path, {f"l/obj/{n}.txt": HOUSE for n in range(3)}), tmp_path / "test.txt"
    listed.write_bytes(b"\xef\xbb\xbfl/obj/0.txt\r\n\r\n map\\L\\obj\\2.txt \r\n")
    assert load_dataset(path, listed).test_ids == {"l/obj/0.txt", "l/obj/2.txt"}
    for text, message in {
        "l/obj/0.txt\nl/obj/9.txt": "line 2: the dataset has no roof",
        "\n": "lists no",
    }.items():
        listed.write_text(text)
        with pytest.raises(RoofbenchError, match=message):
            load_dataset(path, listed)
