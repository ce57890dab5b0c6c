import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from roofbench.data import downloads
from roofbench.data.datasets import load_dataset
from roofbench.data.importing import pipeline
from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs
from tests.importing.houses import ELL, assert_same_surface, obj, roof_rings, run_import

AUTHORS_HOUSE = "2\n4\n2\t0\t18\t0\t32\t0.6\t0.6\t0.6\t0.6\n1\t9\t34\t6\t18\t0\t0\t0.6\t0.6\n"


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """A folder on a loopback server, at which every download is pointed."""
    (folder := tmp_path / "served").mkdir()
    monkeypatch.setenv("ROOFBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        for name, download in downloads.DOWNLOADS.items():
            url = f"http://127.0.0.1:{server.server_port}/{name}.zip"
            monkeypatch.setitem(downloads.DOWNLOADS, name, replace(download, url=url, houses=1, digest=None))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def write_sga21(path, commit=b"e9bc326" + b"0" * 33, turns=(10,)):
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = commit
        archive.writestr("repository/demo.obj", obj(roof_rings()))
        for turn in turns:
            pixels = [
                (ring - (0, 0, 3))[:, [0, 2, 1]] * (1, 1, -1) / 0.075 + (0, 75, 0)
                for ring in roof_rings(turn=turn)
            ]
            for name in (f"{turn}.obj", f"{turn}_roof.obj"):
                archive.writestr(f"repository/any/folder/{name}", obj(pixels))


def test_sga21_is_fitted_once_and_credited(served, monkeypatch, capsys):
    write_sga21(served / "sga21.zip")
    dataset = load_dataset("sga21")
    (roof,) = dataset.roofs
    assert_same_surface(roof, ELL)
    assert "non-commercial" in dataset.credit
    assert dataset.credit in capsys.readouterr().err
    (served / "sga21.zip").unlink()
    monkeypatch.delattr(pipeline, "fitted_roofs")
    assert downloads.named_roofs("sga21") == ([roof], dataset.credit)


def test_a_failed_download_says_what_to_fetch_and_where_and_that_works(tmp_path):
    place = tmp_path / "cache/datasets" / downloads.DOWNLOADS["sga21"].file
    with pytest.raises(RoofbenchError) as failure:
        downloads.named_roofs("sga21")
    assert f"Fetch {downloads.DOWNLOADS['sga21'].url}\nand save it as {place}" in str(failure.value)
    write_sga21(place, turns=(10, 20))
    with pytest.raises(RoofbenchError, match="holds 2 readable houses, not the published 1"):
        downloads.named_roofs("sga21")
    write_sga21(place)
    roofs, _ = downloads.named_roofs("sga21")
    assert [roof.id for roof in roofs] == ["10_roof"]

    (cache,) = place.parent.glob("sga21-*.json")
    cache.write_text(cache.read_text().replace("38.0", "39.0"))
    assert downloads.named_roofs("sga21")[0] == roofs


def test_other_roofs_than_the_pinned_ones_say_so_each_time(served, monkeypatch, capsys):
    write_sga21(served / "sga21.zip")
    monkeypatch.setitem(downloads.DOWNLOADS, "sga21", replace(downloads.DOWNLOADS["sga21"], digest="0" * 16))
    for _ in range(2):
        assert "NOT the published sga21" in load_dataset("sga21").credit
        assert "cannot be compared with published scores" in capsys.readouterr().err


def test_a_web_page_or_another_commit_is_not_kept(served, tmp_path):
    (served / "authors.zip").write_text("<html>Sign in</html>")
    write_sga21(served / "sga21.zip", commit=b"1" * 40)
    for name, cause in (("authors", "not a zip"), ("sga21", "not e9bc326")):
        with pytest.raises(RoofbenchError, match=cause):
            downloads.named_roofs(name)
    assert not list((tmp_path / "cache").rglob("*.zip"))


def test_the_authors_houses_are_taken_as_they_are(served, tmp_path):
    with zipfile.ZipFile(served / "authors.zip", "w") as archive:
        archive.writestr("normalmap/l/obj/00001.txt", AUTHORS_HOUSE)
    roofs, _ = downloads.named_roofs("authors")
    assert [one.x for one in roofs[0].primitives] == [(0, 16), (3, 9)]
    run_import(served / "authors.zip", "--out", tmp_path / "out.jsonl")
    assert read_roofs(tmp_path / "out.jsonl") == roofs


def test_sga21_meshes_share_the_archive_and_the_fits_of_sga21(served):
    write_sga21(served / "sga21.zip")
    roofs, meshes = load_dataset("sga21").roofs, load_dataset("sga21-meshes")
    assert [(mesh.id, len(mesh.facets)) for mesh in meshes.items] == [("10_roof", 6)]
    assert meshes.roofs == roofs
