"""What the marks and the methods are, in a reader's words. The metrics declare their own meanings."""

from roofbench.metrics import values_of
from roofbench.metrics.metric import Value
from roofbench.runs.scored import Run

METHODS = {
    "pq-net": "A baseline: an autoencoder of a roof's primitives as a sequence, and a GAN over its codes.",
    "pq-net-relation": "PQ-Net with the relations between primitives added to its sequence.",
    "house-gan": "A baseline: a GAN that draws a mask for each part, and passes messages between the parts.",
    "roof-gan-no-relations": "Roof-GAN without its relations between primitives.",
    "roof-gan-no-diff": "Roof-GAN with its relations enforced only when sampling, and not in training.",
    "roof-gan": "The paper's method: a GAN that draws primitives and their relations, and enforces them.",
    "roof-flow": "roofbench's own method: flow matching over a roof's primitives.",
    "learned": "roofbench's own method: networks choose a roof's structure, and a skeleton builds it.",
    "skeleton": "The plain straight skeleton: hips all round, at the training roofs' median pitch.",
    "nearest": "The roofs of the most similar training footprints, stretched to fit.",
    "gable-rule": "The skeleton with gables on its shortest ends: the control for the best of five answers.",
    "replay": "The training roofs handed back, turned at random. It shows what copying alone scores.",
    "shuffled": "Parts of the training set put together at random. A method that has learnt does better.",
    "fresh": "Other unseen roofs from the same source: the floor that a method can hope to reach.",
}
"""In the order in which unranked rows and controls stand."""

_MARKS = {
    "control": "A yardstick that needs no training. It is never ranked.",
    "undertrained": "On a shortened schedule and no better than the shuffled control, so not ranked. "
    "It says nothing about the method.",
    "below shuffled": "No better than the shuffled control, on the metric that ranks.",
    "too few samples": "A score from fewer samples than were asked for does not compare, and is not ranked.",
    "unfit": "The metric's assumptions do not hold for these shapes, so this score ranks nothing.",
    "no score": "There were too few samples to score, in at least one run.",
    "not scored": "At least one run lacks this metric.",
    "not from the paper": "A method that roofbench adds to those of the Roof-GAN paper.",
    "supplied samples": "Scored from a file of samples; roofbench did not train it.",
    "reduced": "Narrower networks or another recipe than the method's own.",
    "GPU shared": "Several runs trained on the card at once, so each took longer than it would alone.",
}
_OVER_LIMIT = {"copy-share": "copies training roofs", "leak-share": "copies test roofs"}


def plain_name(run: Run) -> str:
    """A published run on a user's leaderboard is named apart from the user's own."""
    return run.method.removeprefix("published:")


def is_our_addition(run: Run) -> bool:
    """A user's own method has the same role, but is not ours to describe."""
    return run.role == "extra" and run.task == "roofs" and plain_name(run) in METHODS


def description(run: Run) -> str:
    if run.role == "external":
        return _MARKS["supplied samples"]
    return METHODS.get(plain_name(run), "A method that was added to this study.")


def over_limit(value: Value) -> str:
    return _OVER_LIMIT.get(value.name, f"{value.title} too high")


def marks(task: str) -> dict[str, str]:
    limited = (one for one in values_of(task).values() if one.limit is not None)
    return _MARKS | {over_limit(one): f"{_why_unranked(one)} {one.meaning}" for one in limited}


def _why_unranked(value: Value) -> str:
    return f"{value.title} is over {value.limit:{value.format}}, so the row is not ranked."
