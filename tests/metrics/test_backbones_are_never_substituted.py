"""Every download here is a mock, but for fetching the default weights by name."""

import hashlib
from unittest import mock
from urllib.error import URLError

import huggingface_hub
import pytest
import torch
from pytorch_fid import inception

from roofbench.errors import RoofbenchError
from roofbench.metrics.inception import backbones
from roofbench.metrics.inception.backbones import PYTORCH_FID, TIMM, backbone_name, load_weights


@pytest.fixture
def torch_file(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.hub, "get_dir", lambda: str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", mock.Mock(side_effect=URLError("offline")))
    (tmp_path / "checkpoints").mkdir()
    return tmp_path / "checkpoints" / inception.FID_WEIGHTS_URL.rpartition("/")[2]


def test_cached_weights_need_no_network(monkeypatch):
    load_weights(TIMM)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", mock.Mock(side_effect=OSError("offline")))
    assert load_weights(TIMM)["Conv2d_1a_3x3.conv.weight"].shape == (32, 3, 3, 3)


def test_offline_the_message_names_the_weights(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", mock.Mock(side_effect=OSError("offline")))
    with pytest.raises(RoofbenchError, match=f"FID needs the weights {TIMM}"):
        load_weights(TIMM)


def test_offline_pytorch_fids_weights_are_asked_for_by_address_and_place(torch_file):
    with pytest.raises(RoofbenchError) as raised:
        load_weights(PYTORCH_FID)
    assert f"Fetch {inception.FID_WEIGHTS_URL} and save it as {torch_file}" in str(raised.value)


def test_only_the_file_with_the_right_checksum_is_loaded(torch_file, monkeypatch):
    torch.save({"weight": torch.ones(2)}, torch_file)
    with pytest.raises(RoofbenchError, match="damaged, or not the weights pytorch-fid"):
        load_weights(PYTORCH_FID)
    monkeypatch.setitem(backbones.CHECKSUMS, PYTORCH_FID, hashlib.sha256(torch_file.read_bytes()).hexdigest())
    assert load_weights(PYTORCH_FID)["weight"].tolist() == [1, 1]


def test_a_misspelt_backbone_gets_the_nearest_name():
    with pytest.raises(RoofbenchError, match="did you mean 'pytorch-fid'"):
        backbone_name("pytorch_fid")
