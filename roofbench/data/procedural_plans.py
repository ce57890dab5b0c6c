"""The floor plans of the synthetic houses. Primitive 0 is the main block, and each part adds the next."""

from dataclasses import dataclass

LOW, MIDDLE, HIGH = -1, 0, 1


@dataclass(frozen=True)
class Wing:
    """Leaves the host's eave on `side`, at one `end` or in the middle, and juts out by `reach` metres."""

    side: int
    end: int
    host: int = 0
    reach: tuple[float, float] | None = None


@dataclass(frozen=True)
class Cross:
    """Passes through the host and juts out on both sides."""

    host: int = 0


@dataclass(frozen=True)
class Step:
    """Continues the host beyond one `end`, narrower and lower."""

    end: int
    host: int = 0


Part = Wing | Cross | Step


@dataclass(frozen=True)
class Plan:
    name: str
    weight: float
    parts: tuple[Part, ...]


_L = (Wing(HIGH, HIGH),)
_T = (Wing(HIGH, MIDDLE),)
_U = (*_L, Wing(HIGH, LOW))
_Z = (*_L, Wing(LOW, LOW))
_HOOK = (Wing(HIGH, HIGH, reach=(7, 12)), Wing(HIGH, HIGH, host=1, reach=(1.5, 5)))
_BACK_WING = Wing(LOW, MIDDLE)
_STEP_OF_WING = Step(HIGH, host=1)

PLANS = {
    2: (
        Plan("L", 9, _L),
        Plan("T", 5, _T),
        Plan("stepped", 4, (Step(HIGH),)),
        Plan("cross", 2, (Cross(),)),
    ),
    3: (
        Plan("U", 5, _U),
        Plan("Z", 4, _Z),
        Plan("Z", 1, _HOOK),
        Plan("cross", 2, (*_T, _BACK_WING)),
        Plan("cross", 1, (Cross(), Step(HIGH))),
        Plan("L", 3, (*_L, _BACK_WING)),
        Plan("L", 3, (*_L, Step(LOW))),
        Plan("L", 2, (*_L, _STEP_OF_WING)),
        Plan("T", 2, (*_T, Step(HIGH))),
        Plan("stepped", 2, (Step(HIGH), Step(LOW))),
        Plan("stepped", 1, (Step(HIGH), Step(HIGH, host=1))),
    ),
    4: (
        Plan("U", 3, (*_U, _BACK_WING)),
        Plan("U", 2, (*_U, _STEP_OF_WING)),
        Plan("Z", 2, (*_Z, Step(HIGH))),
        Plan("Z", 2, (*_Z, _STEP_OF_WING)),
        Plan("L", 3, (*_L, _BACK_WING, Step(LOW))),
        Plan("cross", 1, (*_T, _BACK_WING, Step(HIGH))),
        Plan("stepped", 2, (*_T, Step(HIGH), Step(LOW))),
    ),
    5: (
        Plan("U", 3, (*_U, _BACK_WING, Step(LOW))),
        Plan("U", 2, (*_U, _BACK_WING, _STEP_OF_WING)),
        Plan("Z", 2, (*_Z, _STEP_OF_WING, Step(LOW))),
        Plan("L", 2, (*_L, _STEP_OF_WING, _BACK_WING, Step(LOW))),
        Plan("cross", 1, (*_T, _BACK_WING, Step(HIGH), Step(LOW))),
    ),
}
