"""The weights that FID can use. They give different numbers, so neither ever stands in for the other."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from roofbench.errors import RoofbenchError, unknown_name

if TYPE_CHECKING:
    from torch import Tensor

TIMM = "timm/inception_v3.tv_in1k"
PYTORCH_FID = "pytorch-fid"

CHECKSUMS = {
    TIMM: "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
    PYTORCH_FID: "6726825d",  # the part that its file name gives
}
"""How each weights file's SHA-256 begins."""

PYTORCH_FID_URL = "https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/pt_inception-2015-12-05-6726825d.pth"


def backbone_name(name: str) -> str:
    if name.strip().lower() not in CHECKSUMS:
        raise unknown_name("backbone", name, CHECKSUMS)
    return name.strip().lower()


def load_weights(backbone: str) -> "dict[str, Tensor]":
    """By torchvision's names. They are downloaded once; after that no network is used."""
    import safetensors.torch
    import torch

    path = _timm_file() if backbone == TIMM else _pytorch_fid_file()
    with path.open("rb") as file:
        if not hashlib.file_digest(file, "sha256").hexdigest().startswith(CHECKSUMS[backbone]):
            raise RoofbenchError(
                f"{path.resolve()}: damaged, or not the weights {backbone}; delete it to download them again"
            )
    if backbone == TIMM:
        return safetensors.torch.load_file(path)
    return torch.load(path, map_location="cpu", weights_only=True)


def _timm_file() -> Path:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(TIMM, "model.safetensors")
    try:
        return Path(
            cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(TIMM, "model.safetensors")
        )
    except Exception as error:  # its HTTP client's errors share no base class with its own
        remedy = f"Run `hf download {TIMM} model.safetensors` with a network, and keep its cache ($HF_HOME)"
        raise _unavailable(TIMM, error, remedy) from error


def _pytorch_fid_file() -> Path:
    import torch.hub

    path = Path(
        torch.hub.get_dir(), "checkpoints", PYTORCH_FID_URL.rpartition("/")[2]
    )  # where pytorch-fid has it
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            torch.hub.download_url_to_file(PYTORCH_FID_URL, str(path))
        except OSError as error:
            raise _unavailable(
                PYTORCH_FID, error, f"Fetch {PYTORCH_FID_URL} and save it as {path}"
            ) from error
    return path


def _unavailable(backbone: str, error: Exception, remedy: str) -> RoofbenchError:
    return RoofbenchError(
        f"FID needs the weights {backbone}, which are not cached and could not be downloaded "
        f"({type(error).__name__}). {remedy}. The other metrics need no network."
    )
