"""How the compiled loops share their work among as many threads as PyTorch has."""

import numba
import torch


def use_torchs_threads() -> int:
    """Called before each parallel loop, as the count may have changed. It decides how sums are rounded."""
    wanted = torch.get_num_threads()
    threads = min(wanted, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    numba.set_num_threads(threads)
    if torch.get_num_threads() != wanted:  # starting numba's threads resets it
        torch.set_num_threads(wanted)
    return threads


@numba.njit("List(UniTuple(intp, 2))(intp, intp, intp, intp)", cache=True)  # prange counts unsigned
def chunks_of(thread: int, threads: int, total: int, chunk: int) -> list[tuple[int, int]]:
    """One thread's share of `total` items, as the first and the number in each chunk."""
    start, end = total * thread // threads, total * (thread + 1) // threads
    return [(first, min(chunk, end - first)) for first in range(start, end, chunk)]
