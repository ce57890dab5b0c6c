# Targets and rules. Each job is one roofbench command; docs/workflow.md explains the config.

from roofbench.benchmarks.task import target_names
from roofbench.workflow.invocation import Invocation
from roofbench.workflow.jobs import RULES

this = Invocation(workflow, config, logger)


wildcard_constraints:
    number=r"\d+",


onstart:
    this.start()


onsuccess:
    this.finish()


onerror:
    this.finish()


for target in target_names():

    rule:
        name:
            target
        input:
            workflow.main_snakefile,
            this.stamps_of(target),


for step in RULES:

    rule:
        name:
            step
        input:
            this.about(step, "needs"),
        output:
            touch("{folder}/" + step + "/{number}.done"),
        priority: int(step == "train")
        localrule: step in ("split", "check", "summarise")
        threads: this.threads
        resources:
            gpu=this.about(step, "cluster_gpus"),
            cuda_processes=this.about(step, "cuda_processes"),
        params:
            command=this.about(step, "command"),
        shell:
            "{params.command}"
