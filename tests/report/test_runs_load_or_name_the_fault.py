import pytest

from roofbench.errors import RoofbenchError
from roofbench.roofs.file import roofs_digest, write_roofs
from roofbench.runs.records import Sampling
from roofbench.runs.scored import load_run, load_runs, load_study
from tests.report.studies import edit, write_run


@pytest.fixture
def folder(tmp_path):
    return write_run(tmp_path, "roof-gan", 6.0, scores={"fid": None})


def test_a_run_holds_its_records_and_reads_its_roofs(folder):
    run = load_run(folder)
    assert (run.method, run.role, run.split.name, run.split.dataset.synthetic) == (
        "roof-gan",
        "paper",
        "random",
        True,
    )
    assert run.scores == {"rmmd": pytest.approx(6.0), "fid": None}
    assert (len(run.samples()), len(run.references())) == (20, 8)
    assert run.curves()["gan", "critic"][0] == (10, 0.1)


def test_a_run_loads_from_inside_its_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert load_run(".").split.test == 8


def test_a_folder_named_twice_counts_once(folder, tmp_path):
    assert len(load_runs([folder, folder / ".." / folder.name])) == len(load_study(tmp_path)) == 1


@pytest.mark.parametrize("name", ["run.json", "samples.json", "scores.json", "../../split.json"])
def test_a_missing_or_cut_file_is_named(folder, name):
    path = (folder / name).resolve()
    path.write_text(path.read_text()[:30])
    with pytest.raises(RoofbenchError, match=f"{path.name}: not valid JSON"):
        load_run(folder)
    path.unlink()
    with pytest.raises(RoofbenchError, match=f"{path.name}: is missing"):
        load_run(folder)


@pytest.mark.parametrize(
    ("name", "keys", "value", "message"),
    [
        ("run.json", "role", "winner", "run.json: role: Input should be"),
        ("run.json", "format", 2, "has format 2"),
        ("scores.json", "rmmd", "6.0", "scores.json: rmmd: Input should be a valid number"),
        ("scores.json", "rmmd", float("nan"), "scores.json: rmmd: "),
        ("scores.json", "about.rmmd.symmetry", [8], r"about\.rmmd\.symmetry\.0"),
        (
            "scores.json",
            "about.samples.count",
            19,
            "scored 19 roofs as its samples, but samples.json counts 20",
        ),
        ("scores.json", "about.rmmd.per_reference", [1.0], "one entry for each of the 8 test roofs"),
        ("scores.json", "about.rmmd.nearest", [20] * 8, "points past the 20 samples"),
        ("../../split.json", "test", 0, "the split has no test roofs"),
    ],
)
def test_a_wrong_field_is_named(folder, name, keys, value, message):
    edit(folder / name, keys, value)
    with pytest.raises(RoofbenchError, match=message):
        load_run(folder)


def test_a_log_saved_again_by_a_spreadsheet_reads_the_same(folder):
    (folder / "log.csv").write_bytes(
        b"\xef\xbb\xbfStage, Step, Loss, Value\r\n \r\nGAN, 1, critic, 0.5\r\n,,,\r\n"
    )
    assert load_run(folder).curves() == {("gan", "critic"): [(1, 0.5)]}


def test_a_damaged_log_names_its_line(folder):
    (folder / "log.csv").write_text("stage,step,loss,value\ngan,1,critic,0.5\ngan,2,cri")
    with pytest.raises(RoofbenchError, match=r"log\.csv, line 3"):
        load_run(folder).curves()


def test_scores_of_an_earlier_training_are_refused(folder):
    edit(folder / "samples.json", "run_digest", "of other weights")
    with pytest.raises(RoofbenchError, match="trained again after it was sampled"):
        load_run(folder)


def test_scores_of_earlier_samples_are_refused(folder):
    others = load_run(folder).samples()[::-1]
    Sampling(len(others), len(others), digest=roofs_digest(others)).write(folder)
    assert load_run(folder).scores["rmmd"]  # as when samples.jsonl was replaced by hand, and then scored
    write_roofs(folder / "samples.jsonl", others)
    with pytest.raises(RoofbenchError, match=r"samples\.jsonl: has changed since"):
        load_run(folder)
