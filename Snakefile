"""Targets and rules. Each rule is one roofbench command; docs/workflow.md explains the config."""

import re
import sys
from pathlib import Path

import roofbench.workflow
from roofbench.errors import RoofbenchError
from roofbench.provenance import source_digest
from roofbench.workflow.announcement import announcement
from roofbench.workflow.commands import Commands
from roofbench.workflow.config import parse_config
from roofbench.workflow.study import Study

try:
    study = Study(parse_config(config))
except RoofbenchError as error:
    sys.exit(f"Error: {error}")
commands = Commands(study)
OUT, TABLE, FIGURE, BOTH = study.outputs, (".md", ".csv", ".tex"), (".png", ".pdf"), ("table1", "table2")
GPUS = int(study.config.device == "cuda" and not study.config.cards)  # asked of a cluster only
CORES = 12 if study.config.cluster else workflow.cores
THREADS = 1 if study.config.device == "cuda" else max(1, CORES // 6)  # Table 1 has about six long jobs


def row(wildcards):
    return study.rows[wildcards.run]


wildcard_constraints:
    run=re.escape(study.folder) + r"/\w+/[^/]+/seed\d+",
    split=r"\w+",


onstart:
    print(announcement(study, workflow.dag.needrun_jobs(), CORES), end="", file=sys.stderr)


def summary(name, command, tables, suffixes, published=False):
    """Declare a target that is made from scored runs."""
    stem = name + suffixes[0] if len(suffixes) == 1 else name

    rule:
        name:
            name
        localrule: True
        input:
            study.needs(*tables),
        output:
            [f"{OUT}/{name}{suffix}" for suffix in suffixes],
        params:
            command=lambda _: commands.summary(command, tables, stem, published),
            code=lambda _: source_digest(f"roofbench.cli.{command[0]}"),
        shell:
            "{params.command}"


summary("table1", ["table", "table1"], ["table1"], TABLE, published=True)
summary("table2", ["table", "table2"], ["table2"], TABLE, published=True)
summary("diagnostics", ["table", "diagnostics"], ["table1"], TABLE)
summary("claims", ["table", "claims"], BOTH, TABLE)
summary("figure4", ["figure", "figure4"], ["table1"], FIGURE)
summary("figure5", ["figure", "figure5"], ["table1"], FIGURE)
summary("report", ["report"], BOTH, [".html"], published=True)


include: Path(roofbench.workflow.__file__).with_name("floorplans.smk")


rule figures:
    input:
        rules.figure4.output,
        rules.figure5.output,


rule all:
    input:
        [getattr(rules, name).output for name in (*BOTH, "diagnostics", "claims", "figure4", "figure5", "report")],
        rules.floorplans.output,


rule split:
    localrule: True
    input:
        study.source_files,
    output:
        multiext(study.folder + "/{split}/", "train.jsonl", "test.jsonl", "fresh.jsonl", "split.json"),
    params:
        command=lambda wildcards: commands.split(wildcards.split),
        dataset=lambda _: study.dataset_digest,
    shell:
        "{params.command}"


# Snakemake does not track a parameter that takes `output`: the stamp's name already says when to train again.
rule train:
    input:
        lambda wildcards: study.training_file(row(wildcards).split),
    output:
        touch("{run}/.trained-{digest}"),
    params:
        command=lambda wildcards, output: commands.train([row(wildcards)]),
    priority: 1
    threads: THREADS
    resources:
        gpu=lambda wildcards: GPUS * row(wildcards).trains,
    shell:
        "{params.command}"


for name, rows in commands.shared_trainings().items():

    rule:
        name:
            name
        input:
            [study.training_file(one.split) for one in rows],
        output:
            [touch(study.stamp(one)) for one in rows],
        params:
            command=lambda _, output, rows=rows: commands.train(rows),
        priority: 1
        shell:
            "{params.command}"


rule sample:
    input:
        lambda wildcards: row(wildcards).file or study.stamp(row(wildcards)),
    output:
        "{run}/samples.jsonl",
        "{run}/samples.json",
    params:
        card=lambda wildcards, output: commands.on_card(row(wildcards)),
        command=lambda wildcards: commands.sample(row(wildcards)),
        code=lambda _: source_digest("roofbench.methods.shared.sampling"),
    threads: THREADS
    resources:
        gpu=lambda wildcards: GPUS * row(wildcards).trains,
    shell:
        "{params.card}{params.command}"


rule score:
    input:
        "{run}/samples.jsonl",
        lambda wildcards: [f"{study.folder}/{row(wildcards).split}/{side}.jsonl" for side in ("train", "test")],
    output:
        "{run}/scores.json",
    params:
        card=lambda wildcards, output: commands.on_card(row(wildcards)),
        command=lambda wildcards: commands.score(row(wildcards)),
        code=lambda _: source_digest("roofbench.metrics.scores"),
    threads: THREADS
    resources:
        gpu=GPUS,
    shell:
        "{params.card}{params.command}"
