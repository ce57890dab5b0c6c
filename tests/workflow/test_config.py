import importlib
import shlex
import shutil

import pytest

from roofbench import provenance
from roofbench.benchmarks.published import PUBLISHED
from roofbench.benchmarks.roofs import PAPERS
from roofbench.errors import RoofbenchError
from roofbench.provenance import source_digest
from roofbench.workflow import commands, config
from roofbench.workflow.plan import Plan


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(config, "_cards", list)


def study(**given):
    return Plan([], given, 2).studies[0]


def jobs_of(rule, *targets, **given):
    return [(job, job.rows) for job in Plan(targets, given, 2).jobs.values() if job.rule == rule]


def trained(*targets, **given):
    groups = (
        [(row.split, row.name) for row in runs if row.trains]
        for _, runs in jobs_of("train", *targets, **given)
    )
    return list(filter(None, groups))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"budgt": "quick"}, "unknown config key 'budgt'; did you mean 'budget'"),
        ({"budget": "qick"}, "did you mean 'quick'"),
        ({"methods": "pq-net,roofgan"}, "did you mean 'roof-gan'"),
        ({"dataset": "procedual"}, "did you mean 'procedural'"),
        ({"dataset": "missing.jsonl"}, "missing.jsonl: no such file"),
        ({"steps": 0}, "steps must be a whole number"),
        ({"minutes": 0}, "minutes must be a number above 0"),
        ({"minutes": 5, "steps": 9}, "cannot be combined"),
        ({"samples": "missing.jsonl"}, "missing.jsonl: no such file"),
        ({"seeds": "two"}, "seeds must be a whole number"),
        ({"settings": {"rate": "1"}}, "by method"),
        ({"folds": 3, "samples": "mine.jsonl"}, "each fold needs its own samples"),
        ({"samples": "a/x.jsonl,b/x.jsonl"}, "the same name"),
    ],
)
def test_a_wrong_config_is_refused(given, message):
    with pytest.raises(RoofbenchError, match=message):
        Plan(["table1"], given, 2)


def test_the_budget_follows_the_hardware_and_runs_are_dealt_to_the_cards(monkeypatch):
    assert study().config.budget == "quick"
    assert all(len(group) == 1 for group in trained("table1"))
    monkeypatch.setattr(config, "_cards", lambda: ["2", "5"])
    assert study().config.budget == "paper"
    assert [len(group) for group in trained("table1", steps=77)] == [4, 3]
    first, second = (job.command for job, _ in jobs_of("train", "table1")[:2])
    assert (first.split()[0], second.split()[0]) == ("CUDA_VISIBLE_DEVICES=2", "CUDA_VISIBLE_DEVICES=5")
    assert study(cluster=True, device="cuda").config.cards == []
    assert jobs_of("train", "table1", cluster=True, device="cuda")[0][0].cluster_gpus == 1


def test_one_process_trains_both_tables_on_a_card_with_the_papers_methods_first(monkeypatch):
    monkeypatch.setattr(config, "_cards", lambda: ["0"])
    (group,) = trained("table1", "table2", "claims")
    assert {split for split, _ in group} == {"random", "without3", "without4"}
    assert [name == "roof-flow" for _, name in group] == [False] * 12 + [True] * 3
    for rule in ("sample", "score"):
        for job, _ in jobs_of(rule, "table1"):
            assert job.cuda_processes == ("CUDA_VISIBLE_DEVICES=0" in job.command)


def test_minutes_pace_the_papers_methods_and_no_other():
    for job, (row,) in jobs_of("train", "table1", minutes=20):
        assert ("--paced-by" in job.command) == (row.name in PAPERS)
        assert "/pace/" in job.needs[-1]


def test_a_row_joins_the_published_leaderboard_and_trains_nothing_else(tmp_path):
    for seed in range(2):
        shutil.copy(PUBLISHED / "procedural/random/fresh/seed0/samples.jsonl", f"mine{seed}.jsonl")
    assert trained("leaderboard", samples="mine0.jsonl") == []
    assert trained("leaderboard", methods="pq-net") == [[("random", "pq-net")]]
    assert len(trained("leaderboard")) == 7
    rows = study(samples="mine{seed}.jsonl", seeds=2).rows("leaderboard")
    assert [row.source.name for row in rows if row.label == "mine"] == ["mine0.jsonl", "mine1.jsonl"]
    assert "Roof-GAN (published)" in [row.label for row in rows]
    others = study(samples="mine0.jsonl", split_seed=1).rows("leaderboard")
    assert not [row for row in others if "published" in str(row.label)]


def test_the_leaderboard_asks_only_for_its_published_metrics_unless_told_otherwise():
    def metrics(table, **given):
        return {name for row in study(**given).rows(table) for name in row.metrics}

    assert metrics("leaderboard") == {"rmmd", "rmmd-exact", "copying"}
    assert metrics("leaderboard", metrics="chamfer") == {"rmmd", "chamfer", "copying"}
    assert "fid" in metrics("table1")


def test_too_few_supplied_samples_are_refused_before_any_job(tmp_path):
    shutil.copy(PUBLISHED / "procedural/random/test.jsonl", "few.jsonl")
    with pytest.raises(RoofbenchError, match=r"few\.jsonl: has 64 roofs, but the other rows have 1,000"):
        trained("leaderboard", samples="few.jsonl")


def test_overrides_never_overwrite_each_others_tables(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "city.jsonl").touch()
    overrides = [
        {},
        *(
            {key: value}
            for key in ("steps", "seeds", "folds", "train_size", "split_seed")
            for value in (2, 3)
        ),
        *({"methods": names} for names in ("pq-net", "pq-net,roof-gan")),
        *({"settings": {"roof-gan": {"rate": rate}}} for rate in ("0.1", "0_1", "0.2")),
        *({"dataset": str(tmp_path / folder / "city.jsonl")} for folder in "ab"),
    ]
    assert len({study(**given).outputs for given in overrides}) == len(overrides)


def test_a_users_text_stays_one_word_of_the_command():
    hostile = study(samples={"$(reboot); 'x'": "my file; rm.jsonl"})
    (row,) = (row for row in hostile.rows("table1") if row.name.startswith("$"))
    words = shlex.split(commands.sample(row))
    assert {"--label=$(reboot); 'x'", "--samples=my file; rm.jsonl"} <= set(words)
    assert shlex.quote(str(row.folder)) == str(row.folder)


def test_a_methods_digest_follows_what_it_imports_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def digest_of(**files):
        for name, text in files.items():
            (tmp_path / "plug").mkdir(exist_ok=True)
            (tmp_path / "plug" / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        for cached in (source_digest, provenance._read, provenance._source_file):
            cached.cache_clear()
        return source_digest("plug.model")

    first = digest_of(__init__="", model="from . import layers", layers="WIDTH = 1", other="")
    assert digest_of(other="CHANGED = True") == first
    assert digest_of(layers='"""Layers."""\n\n# How wide\nWIDTH = (1)  # enough') == first
    assert digest_of(layers="WIDTH = 2") != first


def test_kernels_and_plumbing_are_no_part_of_a_runs_identity(monkeypatch):
    read, seen = provenance._read, []
    monkeypatch.setattr(provenance, "_read", lambda module: seen.append(module) or read(module))
    source_digest.__wrapped__("roofbench.methods.roof_gan")
    assert "roofbench.methods.shared.wgan" in seen
    assert not [
        name for name in seen if ".kernels" in name or name.startswith(("roofbench.errors", "roofbench.runs"))
    ]
