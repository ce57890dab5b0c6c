"""Tensors on disk, with a checksum. Safetensors holds no code, so loading runs none."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from roofbench.errors import RoofbenchError
from roofbench.files import atomic


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Any = None) -> None:
    plain = {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }
    text = json.dumps(notes)
    with atomic(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(plain, {"sealed": f"{_checksum(plain, text)} {text}"}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    """The tensors, and the notes that were written with them."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            checksum, _, text = (file.metadata() or {}).get("sealed", "").partition(" ")
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except safetensors.SafetensorError as error:
        raise RoofbenchError(f"{path}: damaged ({error})") from error
    if checksum != _checksum(tensors, text):
        raise RoofbenchError(f"{path}: damaged (its checksum does not match)")
    return tensors, json.loads(text)


def _checksum(tensors: Mapping[str, Tensor], text: str) -> str:
    value = zlib.crc32(text.encode())
    for name in sorted(tensors):
        value = zlib.crc32(f"{name} {tensors[name].dtype} {list(tensors[name].shape)}".encode(), value)
        value = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, value)
    return f"{value:08x}"
