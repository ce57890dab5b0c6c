"""Roofs for a whole file of footprints, on every core. Houses are written as they come."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from shapely.errors import GEOSException

from roofbench.benchmarks.published import PUBLISHED
from roofbench.data.export_formats import House
from roofbench.data.reference_systems import reference_system
from roofbench.data.sites import site_of
from roofbench.data.town import Placing, house_on
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.footprints.building import USUAL_PITCH, built
from roofbench.footprints.footprint import Footprint
from roofbench.methods.footprints import rules
from roofbench.processes import in_processes
from roofbench.roofs.surface import Surface

SHIPPED = PUBLISHED / "footprints/shipped/weights.safetensors"
METHODS = ("learned", "skeleton", "gable-rule")
_FEW = 256


class Outcome(NamedTuple):
    houses: list[House]
    """One for each answer. There is none if the feature was skipped."""
    notes: list[str]


@cache
def roofer(method: str) -> Callable[[Footprint, int], list[Surface]]:
    """By name, which needs no PyTorch, or from the folder of any trained run of the task."""
    if method == "learned":
        from safetensors.numpy import load_file

        from roofbench.methods.footprints.learned.search import Search, networks_of

        structures = Search(networks_of(load_file(SHIPPED))).structures
    elif method in METHODS:
        structures = partial(rules.hips if method == "skeleton" else rules.gables, pitch=USUAL_PITCH)
    elif Path(method).is_dir():
        return _trained(Path(method))
    else:
        raise unknown_name("method or run folder", method, METHODS)
    return lambda footprint, answers: built(footprint, structures(footprint), answers)


def _trained(run: Path) -> Callable[[Footprint, int], list[Surface]]:
    import torch

    from roofbench.benchmarks.footprints import TASK, roofs_for
    from roofbench.runs.records import finished_run
    from roofbench.runs.train import load_model

    if (task := finished_run(run).task) != TASK.name:
        raise RoofbenchError(f"{run}: is a run for {task}, not for footprints")
    model = load_model(run, torch.device("cpu"))
    return lambda footprint, answers: roofs_for(model, [footprint], answers, 0, "cpu")[0]


@dataclass(frozen=True)
class Roofing:
    method: str
    answers: int
    placing: Placing

    def outcomes(self, features: Sequence[tuple[Any, str, str]], jobs: int | None) -> Iterator[Outcome]:
        """Each feature comes with its id and its house's name. The result does not depend on `jobs`."""
        is_shared = self.method in METHODS and len(features) > _FEW  # PyTorch does not survive a fork
        return in_processes(self._outcome, features, jobs if is_shared else 1)

    def _outcome(self, named: tuple[Any, str, str]) -> Outcome:
        feature, id, name = named
        system = reference_system(self.placing.source) if self.placing.source else None
        try:
            site = site_of(feature, id, system)
            options = [roofer(self.method)(footprint, self.answers) for footprint in site.footprints]
            if not all(options):
                raise RoofbenchError("the method gave it no roof")
            houses = []
            for rank in range(max(map(len, options))):
                roofs = [some[min(rank, len(some) - 1)] for some in options]
                tags = {"answer": rank + 1} if self.answers > 1 else {}
                own, is_tiling = f"{name}~{rank + 1}" if rank else name, self.method in METHODS
                houses.append(house_on(site, own, roofs, self.placing, tags | {**site.properties}, is_tiling))
        except (RoofbenchError, GEOSException) as error:
            return Outcome([], [str(error)])
        return Outcome(houses, site.notes)
