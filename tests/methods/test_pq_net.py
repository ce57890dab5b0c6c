import math

import pytest
import torch

from roofbench.benchmarks.baselines.textbook_autoencoder import TextbookAutoencoder
from roofbench.methods.pq_net import OWN, reconstruction_losses
from roofbench.methods.pq_net.autoencoder import Packing
from tests.methods.support import ROOFS, built


@pytest.mark.parametrize("name", ["pq-net", "pq-net-relation"])
def test_the_packed_autoencoder_is_pytorchs_gru(name):
    method = built(name)
    textbook = TextbookAutoencoder(method, ROOFS[::12]).eval()
    lengths = [len(sequence) for sequence in textbook.sequences]
    assert set(lengths) == {2, 3, 4, 5}
    packing = Packing(lengths, method.longest, "cpu")
    found = method._losses(torch.cat(textbook.sequences)[packing.order], packing, torch.tensor(True), None)
    torch.testing.assert_close(found, textbook.losses(textbook.sequences))


def test_the_stop_loss_weighs_a_hundredth_against_a_mean_squared_error():
    true = torch.zeros(3, OWN)
    losses = reconstruction_losses(true + 2, true, torch.zeros(3), torch.ones(3))
    assert (losses["box"].item(), losses["stop"].item()) == pytest.approx((4, 0.01 * math.log(2)))
