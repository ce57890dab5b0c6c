"""Only speed. Nothing here changes a result beyond rounding, so it is no part of a run's identity."""

import ctypes
import functools
import importlib.util
import platform

import torch

from roofbench.methods.kernels.plain import Kernels


@functools.cache
def kernels_for(device: torch.device, dtype: torch.dtype) -> Kernels:
    if device.type == "cuda" and dtype == torch.bfloat16 and importlib.util.find_spec("triton"):
        from roofbench.methods.kernels.triton import TritonKernels

        return TritonKernels()
    if device.type == "cpu":
        _keep_freed_memory()
    if device.type == "cpu" and dtype == torch.float32:
        from roofbench.methods.kernels.cpu.kernels import CpuKernels

        return CpuKernels()
    return Kernels()


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, so that every step would fault all its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        for trim_or_mmap_threshold in (-1, -3):
            ctypes.CDLL(None).mallopt(trim_or_mmap_threshold, 2**31 - 1)
