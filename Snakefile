"""Targets and rules. Each rule is one roofbench command; docs/workflow.md explains the config."""

import re
import sys

from roofbench.errors import RoofbenchError
from roofbench.provenance import source_digest
from roofbench.workflow.announcement import announcement
from roofbench.workflow.commands import Commands
from roofbench.workflow.config import parse_config
from roofbench.workflow.floorplans import PlanCommands, PlanStudy
from roofbench.workflow.study import Study

try:
    study = Study(parse_config(config))
    plan_study = PlanStudy(study.config)
except RoofbenchError as error:
    sys.exit(f"Error: {error}")
commands, plan_commands = Commands(study), PlanCommands(plan_study)
OUT, TABLE, FIGURE, BOTH = study.outputs, (".md", ".csv", ".tex"), (".png", ".pdf"), ("table1", "table2")
GPUS = int(study.config.device == "cuda" and not study.config.cards)  # asked of a cluster only
CORES = 12 if study.config.cluster else workflow.cores
THREADS = 1 if study.config.device == "cuda" else max(1, CORES // 6)  # Table 1 has about six long jobs


def of_run(function):
    """Lets a rule ask `function(commands, row)` about its run, in whichever study that is."""

    def of_wildcards(wildcards):
        own = commands if wildcards.run in study.rows else plan_commands
        return function(own, own.study.rows[wildcards.run])

    return of_wildcards


def untracked(function):
    """Snakemake does not rerun a job for a change in a parameter that takes `output`."""
    return lambda wildcards, output: function(wildcards)


wildcard_constraints:
    run=f"({re.escape(study.folder)}|{re.escape(plan_study.folder)})" + r"/\w+/[^/]+/seed\d+",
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


rule floorplans:
    localrule: True
    input:
        plan_study.needs("floorplans"),
    output:
        multiext(f"{plan_study.outputs}/floorplans", *TABLE, *FIGURE),
    params:
        table=lambda _: plan_commands.summary(["floorplans", "table"], ["floorplans"], "floorplans"),
        figure=lambda _: plan_commands.summary(["floorplans", "figure"], ["floorplans"], "floorplans"),
        code=lambda _: source_digest("roofbench.report.tables.floorplans", "roofbench.report.figures.floorplans"),
    shell:
        "{params.table} && {params.figure}"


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


rule split_plans:
    localrule: True
    input:
        plan_study.source_files,
    output:
        multiext(plan_study.folder + "/{split}/", "train.jsonl", "test.jsonl", "split.json"),
    params:
        command=lambda wildcards: plan_commands.split(wildcards.split),
        dataset=lambda _: plan_study.dataset_digest,
    shell:
        "{params.command}"


# The stamp's name already says when to train again.
rule train:
    input:
        of_run(lambda own, row: own.study.training_file(row.split)),
    output:
        touch("{run}/.trained-{digest}"),
    params:
        command=untracked(of_run(lambda own, row: own.train([row]))),
    priority: 1
    threads: THREADS
    resources:
        gpu=of_run(lambda _, row: GPUS * row.trains),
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
        of_run(lambda own, row: own.study.to_sample(row)),
    output:
        "{run}/samples.jsonl",
        "{run}/samples.json",
    params:
        card=untracked(of_run(Commands.on_card)),
        command=of_run(lambda own, row: own.sample(row)),
        code=of_run(lambda own, _: source_digest(own.study.sampling_module)),
    threads: THREADS
    resources:
        gpu=of_run(lambda _, row: GPUS * row.trains),
    shell:
        "{params.card}{params.command}"


rule score:
    input:
        "{run}/samples.jsonl",
        of_run(lambda own, row: own.study.to_score_against(row)),
    output:
        "{run}/scores.json",
    params:
        card=untracked(of_run(Commands.on_card)),
        command=of_run(lambda own, row: own.score(row)),
        code=of_run(lambda own, _: source_digest(own.study.scoring_module)),
    threads: THREADS
    resources:
        gpu=GPUS,
    shell:
        "{params.card}{params.command}"
