"""The interface behind which every method trains, samples, saves and loads."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from torch import nn

from roofbench.errors import RoofbenchError, unknown_name
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Step
from roofbench.methods.shared.tensor_file import read_tensors, write_tensors
from roofbench.roofs.roof import Roof

WEIGHTS_FILE = "weights.safetensors"


@dataclasses.dataclass(frozen=True)
class Settings:
    """Subclass this. The defaults are the method's full recipe; budgets and users override them by name."""

    steps: int = 200_000

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Any:
        """Values may be text, as from a command line."""
        defaults = dataclasses.asdict(cls())
        for key in values:
            if key not in defaults:
                raise unknown_name("setting", key, defaults)
        return cls(**{key: _parsed(key, str(value), defaults[key]) for key, value in values.items()})


def _parsed(key: str, text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        if text.lower() not in ("true", "false"):
            raise RoofbenchError(f"the setting {key} must be true or false, not {text!r}")
        return text.lower() == "true"
    least = 1 if isinstance(default, int) and default > 0 else 0
    try:
        value = type(default)(text)
    except ValueError:
        value = math.nan
    if not least <= value < math.inf:
        kind = "a whole number" if isinstance(default, int) else "a number"
        raise RoofbenchError(f"the setting {key} must be {kind} of at least {least}, not {text!r}")
    if key in ("average", "beta1", "beta2") and value >= 1:
        raise RoofbenchError(f"the setting {key} must be below 1, not {text!r}")
    return value


class Model[Item](nn.Module, ABC):
    """Anything that the loop trains. Its submodules and buffers are saved: just what sampling needs."""

    label: ClassVar[str]
    role: ClassVar[Literal["paper", "extra", "control"]] = "extra"
    settings_type: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any, counts: Mapping[int, int]) -> None:
        """`counts` says how many training items have each number of parts."""
        super().__init__()
        self.settings = settings
        self.counts = dict(counts)

    @abstractmethod
    def stages(self, items: Sequence[Item], random: Random) -> Iterator[Step]:
        """Yield each stage's step. The loop runs it to its end before it asks for the next."""

    def save(self, folder: Path) -> None:
        write_tensors(folder / WEIGHTS_FILE, self.state_dict())

    def load(self, folder: Path) -> None:
        try:
            self.load_state_dict(read_tensors(folder / WEIGHTS_FILE)[0])
        except RuntimeError as error:
            raise RoofbenchError(
                f"{folder / WEIGHTS_FILE}: does not fit the run's method and settings"
            ) from error


class Method(Model[Roof]):
    """A generator of roofs."""

    takes_count: ClassVar[bool] = True
    """False for a method that chooses the number of primitives itself."""
    takes_meshes: ClassVar[bool] = False
    """Whether it trains on a dataset's meshes as they are, each a `Surface`, and not on their fits."""
    up: ClassVar[str] = "z"
    """The up axis of any meshes that it draws."""

    @abstractmethod
    def draw(self, counts: Sequence[int], random: Random) -> Sequence[Any]:
        """One roof for each count: its primitives, a `Surface`, or a mesh with `vertices` and `faces`.

        One with under two primitives, or a mesh with no roof, counts as failed, and is drawn again.
        """
