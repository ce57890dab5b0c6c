import importlib
import shlex

import pytest

from roofbench import provenance
from roofbench.errors import RoofbenchError
from roofbench.provenance import source_digest
from roofbench.workflow import config
from roofbench.workflow.commands import Commands
from roofbench.workflow.config import parse_config
from roofbench.workflow.study import Study


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setattr(config, "_cards", list)


def study(**given):
    return Study(parse_config(given))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"budgt": "quick"}, "unknown config key 'budgt'; did you mean 'budget'"),
        ({"budget": "qick"}, "did you mean 'quick'"),
        ({"methods": "pq-net,roofgan"}, "did you mean 'roof-gan'"),
        ({"dataset": "procedual"}, "did you mean 'procedural'"),
        ({"dataset": "missing.jsonl"}, "missing.jsonl: no such file"),
        ({"steps": 0}, "steps must be a whole number"),
        ({"seeds": "two"}, "seeds must be a whole number"),
        ({"settings": {"rate": "1"}}, "by method"),
        ({"folds": 3, "samples": "mine.jsonl"}, "each fold needs its own samples"),
        ({"samples": "a/x.jsonl,b/x.jsonl"}, "the same name"),
    ],
)
def test_a_wrong_config_is_refused(given, message):
    with pytest.raises(RoofbenchError, match=message):
        study(**given)


def test_the_budget_follows_the_hardware_and_runs_are_dealt_to_the_cards(monkeypatch):
    assert study().config.budget == "quick"
    assert not Commands(study()).shared_trainings()
    monkeypatch.setattr(config, "_cards", lambda: ["2", "5"])
    commands = Commands(study(steps=77))
    assert commands.config.budget == "paper"
    groups = [rows for name, rows in commands.shared_trainings().items() if "table1" in name]
    assert [len(rows) for rows in groups] == [4, 3]
    assert ["CUDA_VISIBLE_DEVICES=2 " in commands.train(rows) for rows in groups] == [True, False]
    assert study(cluster=True, device="cuda").config.cards == []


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
    (row,) = (row for row in hostile.tables["table1"] if row.name.startswith("$"))
    words = shlex.split(Commands(hostile).sample(row))
    assert {"--label=$(reboot); 'x'", "--samples=my file; rm.jsonl"} <= set(words)
    assert shlex.quote(row.folder) == row.folder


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
    assert digest_of(layers="WIDTH = 2") != first
