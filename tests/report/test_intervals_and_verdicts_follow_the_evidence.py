import operator

import numpy as np
import pytest
from scipy import stats

from roofbench.benchmarks.paper import CLAIMS
from roofbench.report.bootstrap import paired
from roofbench.report.comparison import Comparison, comparisons_by_count
from roofbench.report.tables.claims import claims, judge
from roofbench.report.tables.results import table1
from roofbench.runs.scored import load_study
from tests.report.studies import edit, write_run

COSTS = np.array([2.0, 3.5, 4.0, 5.5, 6.0, 7.5, 9.0, 12.0])
BEST_RMMD, BEST_FID, RELATIONS, NO_RELATIONS, NO_DIFF, _, BEST_FID_OF_3, LEAD_GROWS, *_ = CLAIMS


def estimates(study, metric="rmmd"):
    return [entry.estimates[metric] for entry in Comparison(load_study(study)).entries.values()]


def finding(claim, study):
    return judge(claim, comparisons_by_count(load_study(study)))


def test_one_runs_interval_is_scipys_bootstrap_over_its_test_roofs(tmp_path):
    write_run(tmp_path, "roof-gan", COSTS)
    expected = stats.bootstrap([COSTS], np.mean, method="percentile", rng=0).confidence_interval
    assert estimates(tmp_path)[0].interval == pytest.approx(tuple(expected), abs=0.15)


def test_more_seeds_do_not_hide_the_uncertainty_of_the_test_roofs(tmp_path):
    write_run(tmp_path, "roof-gan", COSTS)
    (alone,) = estimates(tmp_path)
    for seed in (1, 2, 3):
        write_run(tmp_path, "roof-gan", COSTS, seed=seed)
    assert estimates(tmp_path)[0].interval == pytest.approx(alone.interval)


def test_fid_is_resampled_over_runs_only(tmp_path):
    write_run(tmp_path, "roof-gan", COSTS, scores={"fid": 10.0})
    assert estimates(tmp_path, "fid")[0].interval is None
    write_run(tmp_path, "roof-gan", COSTS, scores={"fid": 14.0}, seed=1)
    (both,) = estimates(tmp_path, "fid")
    assert (both.value, both.interval) == (12.0, (10.0, 14.0))


def test_comparisons_are_paired_by_fold_and_roof(tmp_path):
    for fold, costs in (("fold1", COSTS), ("fold2", 3 * COSTS)):
        write_run(tmp_path, "pq-net", costs + 0.1, split=fold)
        write_run(tmp_path, "roof-gan", costs, split=fold)
    worse, better = estimates(tmp_path)
    assert better.value == pytest.approx(2 * COSTS.mean())
    assert np.ptp(better.interval) > 10
    assert paired(operator.sub, worse, better).interval == pytest.approx((0.1, 0.1))
    table = table1(load_study(tmp_path))
    assert table.cells("rmmd_released")[0].interval == better.interval
    assert table.cells("behind_best")[1].interval_text == "[+0.10, +0.10]"


def test_the_papers_gaps_are_those_that_its_text_states():
    assert [f"{RELATIONS.quoted:.0%}", f"{NO_RELATIONS.quoted:.1%}", f"{NO_DIFF.quoted:.1%}"] == [
        "11%",
        "6.6%",
        "4.5%",
    ]


@pytest.mark.parametrize(
    ("factor", "verdict", "reason"),
    [
        (0.5, "reproduced", "the gap is larger than the paper's"),
        (0.99, "reproduced", "the gap is smaller than the paper's"),
        (1.2, "contradicted", "the interval lies below 0"),
        (np.resize([0.7, 1.25], 8), "inconclusive", "the interval includes 0"),
    ],
)
def test_the_verdict_follows_the_interval(tmp_path, factor, verdict, reason):
    write_run(tmp_path, "pq-net", COSTS)
    write_run(tmp_path, "pq-net-relation", COSTS * factor)
    found = finding(RELATIONS, tmp_path)
    assert (found.verdict, found.reasons, found.provisional) == (verdict, (reason,), True)
    assert found.gap == pytest.approx(1 - (COSTS * factor).mean() / COSTS.mean())


def test_three_runs_of_each_method_make_a_verdict_firm(tmp_path):
    for seed in range(3):
        write_run(tmp_path, "pq-net", 8.0, seed=seed)
    for seed in range(3):
        write_run(tmp_path, "pq-net-relation", 7.0, seed=seed)
        assert finding(RELATIONS, tmp_path).provisional == (seed < 2)


@pytest.mark.parametrize(
    ("control", "verdict", "reason"),
    [
        (7.5, "inconclusive", "undertrained: Pq-Net"),
        (9.0, "holds in these runs", "the gap is larger than the paper's"),
        (None, "inconclusive", "shortened, with no shuffled control to check it: Pq-Net"),
    ],
)
def test_a_shortened_run_decides_only_if_it_beats_the_control(tmp_path, control, verdict, reason):
    write_run(tmp_path, "pq-net", 8.0, shortened=True)
    write_run(tmp_path, "pq-net-relation", 7.0)
    if control:
        write_run(tmp_path, "shuffled", control)
    found = finding(RELATIONS, tmp_path)
    assert (found.verdict, found.reasons[-1]) == (verdict, reason)


def test_best_means_better_than_every_rival(tmp_path):
    for method in BEST_RMMD.rivals:
        write_run(tmp_path, method, 8.0, scores={"fid": 20.0})
    write_run(tmp_path, "roof-gan", 6.0, scores={"fid": 10.0})
    assert finding(BEST_RMMD, tmp_path).verdict == "reproduced"
    assert finding(BEST_FID, tmp_path).reasons[0] == "one run gives FID no interval"
    write_run(tmp_path, "house-gan", 5.0)
    found = finding(BEST_RMMD, tmp_path)
    assert (found.verdict, found.reasons[-1]) == ("contradicted", "strongest rival: House-Gan")


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(1.1, 1.4, "reproduced"), (1.4, 1.1, "contradicted"), (0.5, 0.9, "contradicted")],
)
def test_a_lead_grows_only_if_there_is_one(tmp_path, before, after, verdict):
    for split, factor in (("random", before), ("without3", after)):
        write_run(tmp_path, "roof-gan", COSTS, split=split)
        write_run(tmp_path, "pq-net", COSTS * factor, split=split)
    found = finding(LEAD_GROWS, tmp_path)
    assert (found.verdict, found.gap) == (verdict, pytest.approx(after - before))


@pytest.mark.parametrize(
    ("full_recipe", "rmmd", "verdict", "note"),
    [
        (True, 7.0, "reproduced", "provisional; at 1.75% of the paper's schedule"),
        (True, 8.5, "contradicted", "provisional; at 1.75% of the paper's schedule"),
        (False, 7.0, "holds in these runs", "provisional"),
        (False, 8.5, "fails in these runs", "provisional"),
    ],
)
def test_only_the_papers_networks_and_recipe_reproduce_or_contradict(
    tmp_path, full_recipe, rmmd, verdict, note
):
    for method, score in (("pq-net", 8.0), ("pq-net-relation", rmmd)):
        write_run(tmp_path, method, score, steps=3500, shortened=True, full_recipe=full_recipe)
    write_run(tmp_path, "shuffled", 9.0)
    cell = claims(load_study(tmp_path)).cells("verdict")[CLAIMS.index(RELATIONS)]
    assert (cell.text, cell.note) == (verdict, note)


def test_gaps_from_runs_with_different_steps_are_never_subtracted(tmp_path):
    for split, factor, steps in (("random", 1.1, 12_000), ("without3", 1.4, 4000)):
        write_run(tmp_path, "roof-gan", COSTS, split=split, steps=steps)
        write_run(tmp_path, "pq-net", COSTS * factor, split=split, steps=steps)
    found = finding(LEAD_GROWS, tmp_path)
    assert (found.verdict, found.gap) == ("inconclusive", None)
    caption = claims(load_study(tmp_path)).caption
    assert (
        "For random split: budget quick, 12,000 steps. For 3 primitives held out: budget quick, 4,000"
        in caption
    )


def test_unequal_training_a_copy_or_an_unfit_metric_decides_no_claim(tmp_path):
    write_run(tmp_path, "pq-net", 8.0)
    write_run(tmp_path, "pq-net-relation", 7.0, steps=200)
    assert finding(RELATIONS, tmp_path).reasons == ("trained for different numbers of steps: 100 and 200",)
    folder = write_run(tmp_path, "pq-net-relation", 7.0, scores={"copy-share": 0.5})
    edit(folder / "scores.json", "about.rmmd.unfit", "skew")
    found = finding(RELATIONS, tmp_path)
    assert found.verdict == "inconclusive"
    assert found.reasons == ("marked as a copy: Pq-Net-Relation", "the metric is unfit: Pq-Net-Relation")


def test_claims_without_their_runs_are_inconclusive(tmp_path):
    write_run(tmp_path, "roof-gan", 6.0)
    assert {cell.text for cell in claims(load_study(tmp_path)).cells("verdict")} == {"inconclusive"}
    assert finding(NO_DIFF, tmp_path).reasons == ("not run: roof-gan-no-diff",)
    assert finding(BEST_FID_OF_3, tmp_path).reasons == ("no runs with 3 primitives held out",)
