"""What the speed benchmarks share. Run them with `pytest benchmarks/speed [--roofs=PATH] [--long]`."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from roofbench.roofs.file import read_roofs


def pytest_addoption(parser):
    parser.addoption("--roofs", type=Path, help="a file of real roofs, timed beside the procedural ones")
    parser.addoption("--long", action="store_true", help="also run the benchmarks that take many minutes")


def pytest_generate_tests(metafunc):
    if "roofs" in metafunc.fixturenames:
        sources = ["procedural", "real"] if metafunc.config.getoption("--roofs") else ["procedural"]
        metafunc.parametrize("source", sources, scope="session")


@pytest.fixture(scope="session")
def roofs(source, pytestconfig):
    """A list of roofs. Ask for `source` too, to get "procedural" or "real" for a group's name."""
    if source == "real":
        return read_roofs(pytestconfig.getoption("--roofs"))
    from roofbench.data.datasets import load_dataset

    return list(load_dataset("procedural").roofs)


@pytest.fixture
def peak_memory(benchmark):
    """Records as `peak_mb` the most memory that this process and its children held during the test."""
    with _watching(psutil.Process(), benchmark.extra_info):
        yield


@pytest.fixture
def run_python(benchmark):
    """A function that runs `python ARGUMENTS...` and returns its output. Records the last one's `peak_mb`."""

    def run(*arguments, **environment):
        command = [sys.executable, *map(str, arguments)]
        before = sum(os.times()[2:4])
        child = psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
        benchmark.extra_info.pop("peak_mb", None)
        with _watching(child, benchmark.extra_info):
            output, _ = child.communicate()
        assert child.returncode == 0
        benchmark.extra_info["core_seconds"] = sum(os.times()[2:4]) - before
        return output

    return run


@contextmanager
def _watching(process, info):
    # Sampled, because the kernel's own high-water mark is never reset and passes to children.
    done = threading.Event()

    def watch():
        while True:
            with suppress(psutil.NoSuchProcess):
                held = sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
                info["peak_mb"] = max(info.get("peak_mb", 0), round(held / 2**20))
            if done.wait(0.1):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
