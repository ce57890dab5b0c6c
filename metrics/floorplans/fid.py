"""FID between drawings of true plans and of all the layouts for them."""

from roofbench.choice import chosen_indices
from roofbench.floorplans.scores import layouts_by_plan
from roofbench.metrics.metric import Job, Measured, Metric


def measure(job: Job) -> Measured:
    from roofbench.floorplans.drawing import plan_image
    from roofbench.metrics.fid import fid

    chosen = chosen_indices(len(job.references), job.fid_references)
    by_plan = layouts_by_plan(job.references, job.samples)
    plans, layouts = [job.references[at] for at in chosen], [one for at in chosen for one in by_plan[at]]
    images = map(plan_image, plans), map(plan_image, layouts)
    value = fid(*images, job.backbone, job.device) if len(plans) > 1 else None
    return Measured(
        value, about={"backbone": job.backbone, "references": len(plans), "samples": len(layouts)}
    )


METRIC = Metric(
    "fid",
    "FID",
    "How unlike the true plans the layouts look, as a set of images.",
    format=".1f",
    measure=measure,
    task="floorplans",
    options=("fid_references", "backbone"),
    needs_device=True,
)
