"""Which code made a result."""

import ast
import functools
import importlib.util
import os
import subprocess
from pathlib import Path

from roofbench.files import digest

_PACKAGE = Path(__file__).parent


def commit() -> str | None:
    """The checkout's commit. $ROOFBENCH_COMMIT names it for a copy of the code that has no git history."""
    if named := os.environ.get("ROOFBENCH_COMMIT"):
        return named
    if not (_PACKAGE.parent / ".git").exists():
        return None
    command = ["git", "-C", str(_PACKAGE), "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None


@functools.cache
def source_digest(*modules: str) -> str:
    """A digest of these modules and all they import from roofbench or their own package. Runs none."""
    packages = {"roofbench", *(module.partition(".")[0] for module in modules)}
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and module.partition(".")[0] in packages and (read := _read(module)):
            found[module], imported = read
            waiting += imported
    return digest(found)


@functools.cache
def _read(module: str) -> tuple[str, list[str]] | None:
    """A module's digest and the names it imports, or None if the name is not a module's."""
    path = _source_file(module)
    if path is None:
        return None
    source = path.read_bytes()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imported = []
    for node in ast.walk(ast.parse(source, path)):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imported += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return digest(source), imported


@functools.cache
def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    spec = importlib.util.find_spec(top)
    if spec is None:
        return None
    if not rest:
        return Path(spec.origin) if spec.origin and spec.origin.endswith(".py") else None
    stems = [Path(folder, *rest) for folder in spec.submodule_search_locations or []]
    candidates = (path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return next((path for path in candidates if path.is_file()), None)
