"""What the Roof-GAN paper reports (Qian, Zhang and Furukawa, CVPR 2021): its two tables and its claims.

Every figure here is quoted. The authors measured on their own 502 houses, with the `released` RMMD.
"""

from dataclasses import dataclass
from typing import Literal

FIGURES: dict[int | None, dict[str, dict[str, float]]] = {
    None: {
        "pq-net": {"fid": 12.0, "rmmd": 7.80},
        "pq-net-relation": {"fid": 13.5, "rmmd": 6.97},
        "house-gan": {"fid": 18.4, "rmmd": 7.43},
        "roof-gan-no-relations": {"fid": 10.6, "rmmd": 6.61},
        "roof-gan-no-diff": {"fid": 11.9, "rmmd": 6.48},
        "roof-gan": {"fid": 9.8, "rmmd": 6.20},
    },
    3: {
        "pq-net": {"fid": 13.0, "rmmd": 10.4},
        "house-gan": {"fid": 27.5, "rmmd": 8.5},
        "roof-gan": {"fid": 11.1, "rmmd": 7.5},
    },
    4: {
        "pq-net": {"fid": 14.6, "rmmd": 12.9},
        "house-gan": {"fid": 27.2, "rmmd": 12.5},
        "roof-gan": {"fid": 13.8, "rmmd": 10.9},
    },
}
"""Held-out primitive count (None for Table 1) -> method -> metric -> figure."""

PQ_NET_HELD_OUT_SHARE = 0.03
"""Roughly how many of PQ-Net's samples have the held-out count (section 6.2)."""


@dataclass(frozen=True)
class Claim:
    """That `winner` scores lower than every rival or, for `lead-grows`, by more than it does in Table 1.

    The paper states a gap as a share of the winner's score, except for one `reduction` of the rival's.
    """

    text: str
    winner: str
    rivals: tuple[str, ...]
    metric: str = "rmmd"
    held_out: int | None = None
    kind: Literal["lead", "reduction", "lead-grows"] = "lead"

    def gap(self, winner: float, rival: float) -> float:
        return (rival - winner) / (rival if self.kind == "reduction" else winner)

    @property
    def quoted(self) -> float:
        """The gap to the closest rival, worked out from the paper's tables."""

        def closest(table: dict[str, dict[str, float]]) -> float:
            return min(
                self.gap(table[self.winner][self.metric], table[one][self.metric]) for one in self.rivals
            )

        return closest(FIGURES[self.held_out]) - (closest(FIGURES[None]) if self.kind == "lead-grows" else 0)


def _best(metric: str, held_out: int | None) -> Claim:
    where = f"with {held_out} primitives held out" if held_out else "in Table 1"
    rivals = tuple(method for method in FIGURES[held_out] if method != "roof-gan")
    text = f"Of the paper's methods, Roof-GAN has the best {metric.upper()} {where}"
    return Claim(text, "roof-gan", rivals, metric, held_out)


def _lead_grows(rival: str, label: str, held_out: int) -> Claim:
    text = f"Its RMMD lead over {label} grows with {held_out} primitives held out"
    return Claim(text, "roof-gan", (rival,), held_out=held_out, kind="lead-grows")


CLAIMS = (
    _best("rmmd", None),
    _best("fid", None),
    Claim("Relations lower PQ-Net's RMMD", "pq-net-relation", ("pq-net",), kind="reduction"),
    Claim("Dropping relations raises Roof-GAN's RMMD", "roof-gan", ("roof-gan-no-relations",)),
    Claim("Dropping the differentiable modules raises it too", "roof-gan", ("roof-gan-no-diff",)),
    *(
        claim
        for count in (3, 4)
        for claim in (
            _best("rmmd", count),
            _best("fid", count),
            _lead_grows("pq-net", "PQ-Net", count),
            _lead_grows("house-gan", "House-GAN", count),
        )
    ),
)
