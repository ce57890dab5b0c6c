"""The floorplan study. Its rules mirror the roofs', and use the Snakefile's `study`, GPUS and THREADS."""

from roofbench.workflow.floorplans import PlanCommands, PlanStudy

try:
    plan_study = PlanStudy(study.config)
except RoofbenchError as error:
    sys.exit(f"Error: {error}")
plan_commands = PlanCommands(plan_study)


def plan_row(wildcards):
    return plan_study.rows[wildcards.plan_run]


wildcard_constraints:
    plan_run=re.escape(plan_study.folder) + r"/\w+/[^/]+/seed\d+",


rule floorplans:
    localrule: True
    input:
        plan_study.needs("floorplans"),
    output:
        multiext(f"{plan_study.outputs}/floorplans", *TABLE, *FIGURE),
    params:
        table=lambda _: plan_commands.summary(["floorplans", "table"], ["floorplans"], "floorplans"),
        figure=lambda _: plan_commands.summary(["floorplans", "figure"], ["floorplans"], "floorplans"),
        code=lambda _: source_digest("roofbench.floorplans.table", "roofbench.floorplans.study_figure"),
    shell:
        "{params.table} && {params.figure}"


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


rule train_on_plans:
    input:
        lambda wildcards: plan_study.training_file(plan_row(wildcards).split),
    output:
        touch("{plan_run}/.trained-{digest}"),
    params:
        command=lambda wildcards, output: plan_commands.train([plan_row(wildcards)]),
    priority: 1
    threads: THREADS
    resources:
        gpu=lambda wildcards: GPUS * plan_row(wildcards).trains,
    shell:
        "{params.command}"


rule sample_layouts:
    input:
        lambda wildcards: plan_study.stamp(plan_row(wildcards)),
        lambda wildcards: plan_commands.test_file(plan_row(wildcards)),
    output:
        "{plan_run}/samples.jsonl",
        "{plan_run}/samples.json",
    params:
        card=lambda wildcards, output: plan_commands.on_card(plan_row(wildcards)),
        command=lambda wildcards: plan_commands.sample(plan_row(wildcards)),
        code=lambda _: source_digest("roofbench.floorplans.training"),
    threads: THREADS
    resources:
        gpu=lambda wildcards: GPUS * plan_row(wildcards).trains,
    shell:
        "{params.card}{params.command}"


rule score_layouts:
    input:
        "{plan_run}/samples.jsonl",
        lambda wildcards: plan_commands.test_file(plan_row(wildcards)),
    output:
        "{plan_run}/scores.json",
    params:
        card=lambda wildcards, output: plan_commands.on_card(plan_row(wildcards)),
        command=lambda wildcards: plan_commands.score(plan_row(wildcards)),
        code=lambda _: source_digest("roofbench.floorplans.scores"),
    threads: THREADS
    resources:
        gpu=GPUS,
    shell:
        "{params.card}{params.command}"
