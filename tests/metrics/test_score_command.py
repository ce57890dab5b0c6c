import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.files import digest, read_record
from roofbench.metrics import fid, metrics_of
from roofbench.metrics.shared.threads import thread_count
from roofbench.roofs.file import roofs_digest
from tests.metrics.support import GOLDEN, SAMPLES

REFERENCE, SAMPLE_FILE = GOLDEN / "reference.jsonl", GOLDEN / "samples.jsonl"


def run(*arguments):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], catch_exceptions=False)


def test_json_is_printed_and_written_alike(tmp_path):
    printed = run(
        REFERENCE, SAMPLE_FILE, "--metrics", "RMMD, validity", "--json", "--out", tmp_path / "s.json"
    )
    scores = json.loads(printed.stdout)
    assert scores == read_record(tmp_path / "s.json")
    assert scores["rmmd"] == pytest.approx(np.mean(scores["about"]["rmmd"]["per_reference"]))
    assert scores["about"]["samples"] == {
        "count": 80,
        "digest": roofs_digest(SAMPLES),
        "file": digest(SAMPLE_FILE),
    }


def test_text_gives_no_bare_number():
    assert (
        "8.4541  variant released, samples 80, references 16"
        in run(REFERENCE, SAMPLE_FILE, "--metrics=rmmd").stdout
    )


def test_fid_takes_the_same_nested_choice_each_time_and_records_it(monkeypatch):
    seen = []

    def record(references, samples, backbone, device):
        seen.append(([*references], {image.tobytes() for image in samples}))
        return 1.0

    monkeypatch.setattr(fid, "fid", record)
    for count in (5, 10):
        result = run(
            REFERENCE, SAMPLE_FILE, "--metrics=fid", "--json", "--fid-references=3", "--fid-samples", count
        )
    about = {"backbone": "timm/inception_v3.tv_in1k", "samples": 10, "references": 3, "reference_images": 24}
    recorded = json.loads(result.stdout)["about"]["fid"]
    assert recorded.pop("made_by") and recorded == about | {"revision": 2}
    assert len(seen[0][0]) == 24
    np.testing.assert_array_equal(seen[0][0], seen[1][0])
    assert seen[0][1] < seen[1][1]


def test_no_samples_give_nulls_with_out_and_a_message_without(tmp_path):
    (empty := tmp_path / "samples.jsonl").touch()
    refused = run(REFERENCE, empty)
    assert refused.exit_code == 1 and f"{empty}: holds no roofs" in refused.stderr
    run(
        REFERENCE,
        empty,
        "--metrics",
        ",".join(metrics_of()),
        "--train",
        SAMPLE_FILE,
        "--out",
        tmp_path / "s.json",
    )
    scores = read_record(tmp_path / "s.json")
    assert [scores[name] for name in (*metrics_of(), "near-copies")] == [None] * (len(metrics_of()) + 1)
    assert scores["novelty-held-out"] > 0


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--metrics=rmdd", "did you mean 'rmmd'"),
        ("--metrics=,", "unknown metric"),
        ("--metrics=novelty", "give them with --train"),
        ("--backbone=inception", "unknown backbone"),
        ("--scale=nan", "--scale must be"),
    ],
)
def test_a_wrong_option_names_its_cause(option, cause):
    result = run(REFERENCE, SAMPLE_FILE, option)
    assert result.exit_code == 1 and cause in result.stderr


def test_an_input_is_never_overwritten(tmp_path):
    (samples := tmp_path / "samples.jsonl").write_bytes(SAMPLE_FILE.read_bytes())
    assert "is an input" in run(REFERENCE, samples, "--metrics=rmmd", "--out", samples).stderr
    assert digest(samples) == digest(SAMPLE_FILE)


def test_a_roofs_file_is_known_by_its_content(tmp_path):
    (samples := tmp_path / "samples.TXT").write_bytes(SAMPLE_FILE.read_bytes())
    assert "8.4541" in run(REFERENCE, samples, "--metrics=rmmd").stdout


def test_omp_num_threads_caps_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1


def test_rmmd_alone_imports_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "roofbench", "score", REFERENCE, SAMPLE_FILE]
    imports = subprocess.run([*command, "--metrics=rmmd"], capture_output=True, text=True, check=True).stderr
    assert {"torch", "shapely", "cv2"}.isdisjoint(imports.split())
