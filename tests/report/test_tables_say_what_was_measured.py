import csv

import pytest
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.cli._runs import with_metrics
from roofbench.errors import RoofbenchError
from roofbench.metrics import metrics_of
from roofbench.metrics.metric import Metric
from roofbench.report.tables.results import diagnostics, table1, table2
from roofbench.runs.frame import scores_frame
from roofbench.runs.scored import load_runs, load_study
from tests.report.studies import edit, texts, write_run


def test_the_command_prints_and_writes_table1_best_first(tmp_path):
    folders = [
        write_run(tmp_path, "pq-net", 7.5, scores={"fid": 30.0, "rmmd-exact": 9.0}, shared_with=2),
        write_run(tmp_path, "roof-flow", 5.0, scores={"fid": 20.0, "rmmd-exact": 8.0}),
        write_run(tmp_path, "shuffled", 8.0),
    ]
    result = CliRunner().invoke(main, ["table", "table1", *map(str, folders), "--out", str(tmp_path / "t")])
    printed = " ".join(result.stdout.split())
    for phrase in (
        "toy roofs (synthetic), 48 in all",
        "Budget quick, 100 steps",
        "RMMD released, RMMD exact and FID with backbone toy-net on 20 samples",
        "other data",
    ):
        assert phrase in printed
    second, first, third = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert float(first["rmmd_released"]) == pytest.approx(7.5)
    assert (first["rank"], first["rmmd_exact"], first["paper_rmmd_released"]) == ("2", "9.0", "7.8")
    assert (first["train_seconds"], first["train_seconds_note"]) == ("90.0", "GPU shared by 3")
    assert (second["rank"], second["method_note"], second["paper_fid"]) == ("1", "not from the paper", "")
    assert (third["rank"], third["rank_note"], third["fid_note"]) == ("", "control", "not scored")


def test_methods_no_better_than_shuffled_are_marked_and_if_shortened_not_ranked(tmp_path):
    folders = [
        write_run(tmp_path, "house-gan", 8.0, shortened=True),
        write_run(tmp_path, "pq-net", 9.0),
        write_run(tmp_path, "roof-gan", 7.0, shortened=True),
        write_run(tmp_path, "shuffled", 8.0),
    ]
    table = table1(load_runs(folders))
    assert texts(table, "rank") == ["1", "2", "undertrained", "control"]
    assert [cell.note for cell in table.cells("rank")] == ["", "below shuffled", "", ""]
    assert "Reduced networks or recipe for all but Pq-Net" in table.caption
    assert "FID was not scored." in table.notes


def test_a_method_short_of_roofs_says_so_in_its_cells(tmp_path):
    folders = [
        write_run(tmp_path, "pq-net", 5.0, delivered=12),
        write_run(tmp_path, "house-gan", 0, delivered=0),
        write_run(tmp_path, "roof-gan", 7.0),
    ]
    table = table1(load_runs(folders))
    assert [(cell.text, cell.note) for cell in table.cells("rmmd_released")] == [
        ("7.00", ""),
        ("5.00", "only 12 of 20 roofs"),
        ("no score", "none of 20 roofs"),
    ]
    assert texts(table, "rank") == ["1", "not ranked", "not ranked"]
    assert "released on 20 samples" in table.caption


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"split": "validation"}, "differ in split"),
        ({"dataset_digest": "other"}, "differ in dataset"),
        ({"delivered": 10, "requested": 10}, r"rmmd sample count \(20 against 10\)"),
        ({"delivered": 5, "requested": 10}, r"rmmd sample count \(20 against 10\)"),
        ({"delivered": 30, "requested": 40}, r"rmmd sample count \(20 against 30\)"),
        ({"method": "roof-gan", "seed": 1, "settings": {"width": 8}}, "differ in settings"),
        ({"method": "roof-gan"}, "both seed 0 of roof-gan"),
        ({"method": "roof-gan", "seed": 1, "steps": 5}, "differ in steps"),
    ],
)
def test_runs_that_differ_are_refused_one_column(tmp_path, other, cause):
    folders = [
        write_run(tmp_path / "a", "roof-gan", 6.0),
        write_run(tmp_path / "b", **{"method": "pq-net", "rmmd": 7.0, **other}),
    ]
    with pytest.raises(RoofbenchError, match=cause):
        table1(load_runs(folders))


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        ("about.fid.backbone", "other-net", "fid backbone"),
        ("about.fid.samples", 10, "fid sample count"),
        ("about.fid.references", 4, "fid reference count"),
        ("about.fid.revision", 2, r"fid revision \(1 against 2\); score the older one again"),
        ("about.rmmd.variant", "exact", "rmmd variant"),
        ("about.reference.digest", "other", "test roofs"),
    ],
)
def test_scores_measured_differently_are_refused_one_column(tmp_path, keys, value, cause):
    folders = [write_run(tmp_path, method, 6.0, scores={"fid": 9.0}) for method in ("roof-gan", "pq-net")]
    edit(folders[1] / "scores.json", keys, value)
    (tmp_path / "random/test.jsonl").unlink()  # as for published real roofs, whose digests alone tell
    with pytest.raises(RoofbenchError, match=cause):
        table1(load_runs(folders))


def test_a_method_trained_on_other_roofs_is_refused(tmp_path):
    folders = [write_run(tmp_path, method, 6.0) for method in ("roof-gan", "pq-net")]
    edit(folders[1] / "run.json", "dataset_digest", "other")
    with pytest.raises(RoofbenchError, match="split's training roofs"):
        table1(load_runs(folders))


def test_a_method_that_lacks_a_fold_is_refused(tmp_path):
    for method, split in (("roof-gan", "fold1"), ("roof-gan", "fold2"), ("pq-net", "fold1")):
        write_run(tmp_path, method, 6.0, split=split)
    with pytest.raises(RoofbenchError, match=r"split \(fold1 against fold1, fold2\)"):
        table1(load_study(tmp_path))


def test_published_figures_stand_beside_runs_on_the_same_roofs_only(tmp_path):
    runs = load_runs([write_run(tmp_path / "mine", method, 9.0) for method in ("roof-gan", "pq-net")])
    write_run(tmp_path / "same", "roof-gan", 5.0, budget="paper", steps=200_000, delivered=40, requested=40)
    write_run(tmp_path / "same", "pq-net", 6.0, split="validation")
    write_run(tmp_path / "other", "roof-gan", 5.0, dataset_digest="other")
    table = table1(runs, load_study(tmp_path / "same"))
    assert texts(table, "rmmd_released") == ["9.00", "9.00"]
    assert texts(table, "published_rmmd_released") == ["-", "5.00"]
    assert "Budget paper, 200,000 steps. RMMD released on 40 samples" in table.facts["published"]
    assert "Budget paper, 200,000 steps." in table.caveats[1]
    assert table1(runs, load_study(tmp_path / "other")) == table1(runs)


def test_table2_keeps_the_counts_apart_and_gives_the_share_with_the_held_out_count(tmp_path):
    write_run(tmp_path, "pq-net", 1.0)
    write_run(tmp_path, "pq-net", 10.0, split="without3")
    write_run(tmp_path, "pq-net", 12.0, split="without4")
    write_run(tmp_path, "roof-gan", 7.0, split="without3")
    table = table2(load_study(tmp_path))
    assert texts(table, "without3_rmmd_released") == ["7.00", "10.00"]
    assert texts(table, "without4_rmmd_released") == ["-", "12.00"]
    assert texts(table, "without4_rank") == ["not run", "1"]
    assert [texts(table, f"without{count}_count_share")[1] for count in (3, 4)] == ["5.0%", "0.0%"]
    assert texts(table, "without3_paper_rmmd_released") == ["7.5", "10.4"]


def test_a_table_without_its_runs_says_which_it_needs(tmp_path):
    result = CliRunner().invoke(main, ["table", "table2", str(write_run(tmp_path, "pq-net", 7.0))])
    assert result.exit_code == 1
    assert "needs runs on the splits without3 or without4" in result.stderr


def test_diagnostics_show_a_copier_beside_the_floor(tmp_path):
    shared = {"precision": 5.0, "novelty-held-out": 4.0, "validity": 1.0}
    folders = [
        write_run(tmp_path, "replay", 4.8, scores=shared | {"novelty": 0.1, "near-copies": 1.0}),
        write_run(tmp_path, "fresh", 4.3, scores=shared | {"novelty": 4.1, "near-copies": 0.0}),
    ]
    table = diagnostics(load_runs(folders))
    assert [cell.text for cell in table.grid[0]] == [
        "Replay",
        "control",
        "4.80",
        "5.00",
        "0.10",
        "4.00",
        "100.0%",
        "100.0%",
        "20.0%",
    ]
    assert table.notes[-1].startswith("Fresh: other roofs from the same source")
    assert "no floor row" in diagnostics(load_runs(folders[:1])).notes[-1]


def test_a_plug_in_metric_gets_a_column_in_its_own_direction_and_format(tmp_path, monkeypatch):
    likelihood = Metric(
        "likelihood", "Log p", "How likely.", higher_is_better=True, format=".3f", measure=print
    )
    monkeypatch.setitem(metrics_of("roofs"), "likelihood", likelihood)
    for method, rmmd, score in (("a", 5.0, -0.0009), ("b", 6.0, -0.0001)):
        write_run(tmp_path, method, rmmd, scores={"likelihood": score, "uninstalled": 1.0})
    table = table1(load_study(tmp_path))
    assert [(cell.value, cell.bold) for cell in table.cells("likelihood")] == [
        (-0.0009, False),
        (-0.0001, True),
    ]
    assert texts(table, "likelihood")[0] == "-0.001"
    assert any(note.startswith("Log p: How likely.") for note in table.footnotes)
    assert texts(table, "uninstalled") == ["1.00", "1.00"]


def test_the_frame_has_a_row_for_each_number_of_each_run(tmp_path):
    write_run(tmp_path, "a", 5.0, scores={"fid": 9.0})
    write_run(tmp_path, "b", 0, delivered=0)
    frame = scores_frame(load_study(tmp_path))
    assert frame[["method", "metric", "backbone"]].to_numpy().tolist() == [
        ["a", "rmmd", None],
        ["a", "fid", "toy-net"],
        ["b", "rmmd", None],
    ]
    assert frame.value.tolist() == pytest.approx([5.0, 9.0, float("nan")], nan_ok=True)


@pytest.mark.parametrize(
    ("make", "split"), [(table1, "random"), (table2, "without3"), (diagnostics, "random")]
)
def test_the_order_of_the_folders_changes_nothing_and_controls_stand_apart(tmp_path, make, split):
    scores = {"fresh": 3.0, "replay": 4.0, "pq-net": 7.0, "roof-gan": 7.0, "mine": 6.0}
    runs = load_runs([write_run(tmp_path, method, rmmd, split=split) for method, rmmd in scores.items()])
    assert make(runs) == make(runs[::-1])
    assert texts(make(runs), "method") == ["Mine", "Pq-Net", "Roof-Gan", "Replay", "Fresh"]
    assert make(runs).breaks == [3]


def test_a_users_own_method_gets_no_note(tmp_path):
    table = table1(load_runs([write_run(tmp_path, "gaussian", 5.0, role="extra")]))
    assert table.cells("method")[0].note == ""


def test_an_unfit_rmmd_ranks_nothing(tmp_path):
    write_run(tmp_path, "roof-gan", 5.0, scores={"rmmd-exact": 3.0})
    skew = write_run(tmp_path, "mine", 8.0, scores={"rmmd-exact": 2.0})
    edit(skew / "scores.json", "about.rmmd.unfit", "skew edges")
    table = table1(load_study(tmp_path))
    assert (texts(table, "method"), texts(table, "rank")) == (["Mine", "Roof-Gan"], ["1", "2"])
    released = [(cell.note, cell.bold) for cell in table.cells("rmmd_released")]
    assert released == [("unfit: skew edges", False), ("", False)]
    assert any(note.startswith("Ranks go by RMMD exact") for note in table.caveats)
    assert table1(with_metrics(load_study(tmp_path), "rmmd")) == table

    edit(write_run(tmp_path, "mine", 2.0) / "scores.json", "about.rmmd.unfit", "skew edges")
    write_run(tmp_path, "roof-gan", 5.0)
    ranks = table1(load_study(tmp_path)).cells("rank")
    assert [(cell.text, cell.note) for cell in ranks] == [("1", ""), ("not ranked", "RMMD released is unfit")]


def test_metrics_that_are_not_asked_for_are_hidden_but_still_mark_a_copier(tmp_path):
    runs = load_runs([write_run(tmp_path, "mine", 5.0, scores={"fid": 9.0, "copy-share": 0.9})])
    table = table1(with_metrics(runs, "RMMD"))
    assert "fid" not in [column.key for column in table.columns]
    assert table.cells("rank")[0].note == "copies training roofs"
    with pytest.raises(RoofbenchError, match="did you mean 'fid'"):
        with_metrics(runs, "fdi")


def test_the_terminal_gets_one_table_of_100_columns_unless_asked_for_all(tmp_path):
    scores = {"fid": 30.0, "rmmd-exact": 9.0}
    folders = [
        str(
            write_run(
                tmp_path, method, 7.0, split=split, seed=seed, scores=scores, label=f"{method} at length"
            )
        )
        for method in ("pq-net", "roof-gan")
        for split in ("without3", "without4")
        for seed in (0, 1)
    ]
    command = ["table", "table2", *folders, "--published", str(tmp_path), "--out", str(tmp_path / "t")]
    short, whole = (CliRunner().invoke(main, [*command, *flags]) for flags in ([], ["--verbose"]))
    assert max(map(len, short.stdout.splitlines())) <= 100
    assert short.stdout.count(" Method ") == 1 < whole.stdout.count(" Method ")
    assert "Not shown here: " in short.stdout
    assert "Right count: " in whole.stdout
    assert all(f"{tmp_path}/t.{suffix}" in short.stderr for suffix in ("md", "csv", "tex"))
