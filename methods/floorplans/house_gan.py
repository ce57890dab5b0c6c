"""House-GAN (Nauata et al., ECCV 2020): a 32 x 32 mask for each room of a bubble diagram."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor, nn

from roofbench.floorplans.plan import ROOM_TYPES, Diagram, Plan
from roofbench.methods.floorplans.base import PlanMethod
from roofbench.methods.floorplans.rooms import POSES, SIZE, PlanBatches, Rooms, boxes_of, masks_of, turned
from roofbench.methods.kernels import kernels_for, tape
from roofbench.methods.shared.convolutional import image_head
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Trunk
from roofbench.methods.shared.layers import Conv, Dense, Volume, convs, join, precise
from roofbench.methods.shared.recipe import ConvolutionalSettings, gan_step
from roofbench.methods.shared.step import Step
from roofbench.methods.shared.wgan import Batch, WganStep


@dataclasses.dataclass(frozen=True)
class PlanSettings(ConvolutionalSettings):
    batch: int = 32
    beta2: float = 0.999
    message_scale: float = 1.0
    """A constant factor on the sums over rooms, which at a high rate would swamp a room's own volume."""


class SumPassing(nn.Module):
    """Conv-MPN: each room joined with the sum of its adjacent rooms and the sum of the others."""

    def __init__(self, channels: int, scale: float) -> None:
        super().__init__()
        self.scale = scale
        self.convs = convs(3 * channels, 2 * channels, 2 * channels, channels)

    def forward(self, x: Tensor, rooms: Rooms) -> Tensor:
        return self.convs(join(x, *rooms.messages(x, self.scale)))


class Generator(nn.Module):
    """Its one part: masks (rooms, 1, 32, 32) from -1 to 1."""

    def __init__(self, settings: PlanSettings) -> None:
        super().__init__()
        self.trunk = Trunk(
            settings.noise + len(ROOM_TYPES),
            settings.levels(settings.trunk_width)[::-1],
            lambda width: SumPassing(width, settings.message_scale),
        )
        self.mask = image_head(settings, 1)

    def forward(self, noise: Tensor, rooms: Rooms) -> tuple[Tensor]:
        return (precise(self.mask(self.trunk(torch.cat([noise, rooms.types], dim=1), rooms))).tanh(),)


class Critic(nn.Module):
    def __init__(self, settings: PlanSettings) -> None:
        super().__init__()
        width, coarse, coarsest = settings.levels(settings.critic_width)
        of_type = -(-width // 2)
        self.types = Volume(len(ROOM_TYPES), of_type, SIZE)
        self.encode = convs(1 + of_type, width, width, width)
        self.fine, self.halve = SumPassing(width, settings.message_scale), Conv(width, coarse, stride=2)
        self.coarse = SumPassing(coarse, settings.message_scale)
        self.summary = convs(coarse, coarsest, *settings.summary(256, 128, 128), stride=2)
        self.score = Dense(settings.summary(128)[0], 1)

    def forward(self, parts: Sequence[Tensor], rooms: Rooms) -> Tensor:
        (masks,) = parts
        types = tape.constant(rooms.types.repeat(len(masks) // len(rooms.types), 1))
        x = self.halve(self.fine(self.encode(join(self.types(types), masks)), rooms))
        return precise(self.score(rooms.pooled(self.summary(self.coarse(x, rooms))))).flatten()


class WatchedStep(WganStep):
    """Also logs the compatibility of the layouts that it generates, which gives a learning curve."""

    def __call__(self) -> dict[str, Tensor]:
        return super().__call__() | {"compatibility": self._compatibility}

    def _update_critic(self, batch: Batch, fake: list[Tensor]) -> tuple[Tensor, Tensor]:
        self._compatibility = batch.context.compatibility(boxes_of(fake[0]))
        return super()._update_critic(batch, fake)


class HouseGan(PlanMethod):
    label = "House-GAN"
    role = "paper"
    settings_type = PlanSettings

    def __init__(self, settings: PlanSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.generator = Generator(settings)

    def stages(self, items: Sequence[Plan], random: Random) -> Iterator[Step]:
        settings = self.settings
        plans = PlanBatches(items, settings.batch, random, settings.one_pose)

        def batches() -> Batch:
            boxes, rooms = plans.draw()
            mixing, noise = random.uniform(plans.rooms), random.normal(plans.rooms, settings.noise)
            return Batch((masks_of(boxes),), (mixing,), noise, rooms)

        yield gan_step(settings, self.generator, Critic(settings), batches, random, WatchedStep)

    def draw(self, diagrams: Sequence[Diagram], random: Random) -> list[Plan]:
        chunk = 4 if random.device.type == "cpu" else 32
        boxes = []
        for start in range(0, len(diagrams), chunk):
            rooms = Rooms.of_diagrams(diagrams[start : start + chunk], random.device)
            with tape.Tuned(kernels_for(random.device, random.dtype)).active():
                drawn = boxes_of(*self.generator(random.normal(len(rooms.types), self.settings.noise), rooms))
            if self.settings.one_pose:
                drawn = turned(drawn, random.integers(POSES, len(rooms.members))[rooms.members.argmax(dim=0)])
            boxes.append(drawn)
        return self.layouts(diagrams, torch.cat(boxes))


METHOD = HouseGan
