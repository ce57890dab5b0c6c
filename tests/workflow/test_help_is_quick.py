import subprocess
import sys


def test_help_loads_no_heavy_library():
    code = "import sys, roofbench.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "Commands:" in words
    assert {"numpy", "torch", "numba", "pandas", "matplotlib"}.isdisjoint(words)
