"""Which code made a result."""

import ast
import functools
import importlib.util
import os
import subprocess
from pathlib import Path
from typing import Any

from roofbench.files import digest

_PACKAGE = Path(__file__).parent
_PLUMBING = ("methods.shared.tensor_file", "errors", "files", "json_lines", "processes")
_CHANGE_NO_RESULT = ("methods.kernels", *_PLUMBING)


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
    """A digest of these modules and all they import from their own package or roofbench. Runs none.

    Comments, docstrings, layout, the kernels and the plumbing are no part of it.
    """
    packages = {"roofbench", *(module.partition(".")[0] for module in modules)}
    left_out = tuple(f"roofbench.{name}." for name in _CHANGE_NO_RESULT)
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and not f"{module}.".startswith(left_out) and (read := _read(module)):
            found[module], imported = read
            waiting += [name for name in imported if name.partition(".")[0] in packages]
    return digest(found)


@functools.cache
def _read(module: str) -> tuple[str, list[str]] | None:
    """A module's digest and the names it imports, or None if the name is not a module's."""
    path = _source_file(module)
    if path is None:
        return None
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imported: list[str] = []

    def plain(node: Any) -> Any:
        """Empty fields are left out, since each version of Python adds some."""
        if isinstance(node, list):
            return [plain(item) for item in node if not _is_docstring(item)]
        if not isinstance(node, ast.AST) or isinstance(node, ast.Constant):
            return repr(getattr(node, "value", node))
        if isinstance(node, ast.Import):
            imported.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imported.extend([base, *(f"{base}.{alias.name}" for alias in node.names)])
        fields = ((name, plain(value)) for name, value in ast.iter_fields(node) if value)
        return [type(node).__name__, *(one for one in fields if one[1])]

    return digest(plain(ast.parse(path.read_bytes(), path))), imported


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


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
