import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from roofbench.data.datasets import load_dataset
from roofbench.errors import RoofbenchError
from roofbench.files import write_record
from roofbench.metrics.scores import score
from roofbench.report.tables.claims import claims
from roofbench.report.tables.files import to_csv
from roofbench.report.tables.leaderboard import leaderboard
from roofbench.report.tables.results import diagnostics, table1, table2
from roofbench.roofs.file import write_roofs
from roofbench.runs.scored import load_study
from tests.metrics.support import roof, rough_roofs
from tests.report.studies import edit, texts, write_run

COSTS = np.array([2.0, 3.5, 4.0, 5.5, 6.0, 7.5, 9.0, 12.0])


def csv_rows(table):
    return {row["method"]: row for row in csv.DictReader(io.StringIO(to_csv(table)))}


def test_each_kind_of_cheat_is_unranked_and_honest_rows_are_ranked(tmp_path):
    roofs = list(load_dataset("procedural").roofs)
    test, train, fresh = roofs[0::12], roofs[1::6], roofs[2::3]
    rng, copied = np.random.default_rng(0), train[: len(test)]

    def changed(change):
        return [roof(*(replace(part, **change(part)) for part in one.primitives)) for one in copied]

    noisy = changed(lambda part: {side: tuple(getattr(part, side) + rng.normal(0, 0.2, 2)) for side in "xy"})
    garbage = rough_roofs(len(test), seed=0)
    copies = {
        "Noisy": noisy,
        "Stretched": changed(lambda part: {"x": (1.08 * part.x[0], 1.08 * part.x[1])}),
        "Scaled": [one.centred(scale=1.05) for one in copied],
        "Padded": noisy[::2] + garbage[1::2],
    }
    for name, samples in {**copies, "Leak": test, "Honest": fresh[: len(test)], "Garbage": garbage}.items():
        folder = write_run(tmp_path, name, 0, role="external", delivered=len(test), requested=len(test))
        write_roofs(folder / "samples.jsonl", samples)
        write_record(folder / "scores.json", score(test, samples, ["rmmd", "copying"], train=train))
    write_roofs(tmp_path / "random/test.jsonl", test)
    edit(tmp_path / "random/split.json", "test", len(test))

    assert {
        name: (row["rank"], row["rank_note"]) for name, row in csv_rows(table1(load_study(tmp_path))).items()
    } == {
        "Honest": ("1", ""),
        "Garbage": ("2", ""),
        "Leak": ("", "not ranked; copies test roofs"),
        **dict.fromkeys(copies, ("", "not ranked; copies training roofs")),
    }


@pytest.mark.parametrize(
    ("make", "split"), [(table2, "without3"), (diagnostics, "random"), (leaderboard, "leaderboard")]
)
def test_the_limits_hold_in_every_table(tmp_path, make, split):
    shares = {"at": (0.2, 0.3), "copier": (0.21, 0.0), "leak": (0.0, 0.31)}
    for method, (copied, leaked) in shares.items():
        write_run(tmp_path, method, 5.0, split=split, scores={"copy-share": copied, "leak-share": leaked})
    write_run(tmp_path, "old", 6.0, split=split)
    table = make(load_study(tmp_path)).tall
    assert [(cell.value, cell.note) for cell in table.cells("rank")] == [
        (1, ""),
        (2, ""),
        (None, "copies training roofs"),
        (None, "copies test roofs"),
    ]
    assert "Runs of Old were not checked for copying: score them again." in table.caveats


def test_one_seed_gets_paired_intervals_the_share_of_the_gap_and_its_own_budget(tmp_path):
    for method, offset in (("replay", 1.0), ("fresh", 0.0), ("roof-gan", 1.5)):
        write_run(tmp_path, method, COSTS + offset, split="leaderboard")
    write_run(tmp_path, "roof-flow", COSTS + 0.25, split="leaderboard", budget="paper", steps=15_000)
    table = leaderboard(load_study(tmp_path))
    assert texts(table, "gap_closed") == ["75%", "-50%", "0%", "100%"]
    assert texts(table, "budget")[:2] + texts(table, "steps")[:2] == ["paper", "quick", "15,000", "100"]
    assert np.ptp(table.cells("rmmd_released")[0].interval) > 3
    assert table.cells("gap_closed")[0].interval == pytest.approx((0.75, 0.75))
    assert table.cells("against_replay")[0].interval == pytest.approx((-0.75, -0.75))
    assert table.cells("behind_best")[1].interval == pytest.approx((1.25, 1.25))

    write_run(tmp_path, "fresh", COSTS[::-1] + 0.9, split="leaderboard")
    assert set(texts(leaderboard(load_study(tmp_path)), "gap_closed")) == {"-"}


def test_table1_and_the_claims_pass_over_the_leaderboard(tmp_path):
    write_run(tmp_path, "roof-gan", 6.0)
    alone = load_study(tmp_path)
    with pytest.raises(RoofbenchError, match="needs runs on the split named leaderboard"):
        leaderboard(alone)
    write_run(tmp_path, "roof-gan", 5.0, split="leaderboard")
    assert all(make(load_study(tmp_path)) == make(alone) for make in (table1, claims, diagnostics))
