"""The command line. Each public module here holds one command, and imports heavy libraries late."""

import importlib
import pkgutil
from typing import Any

import click

from roofbench.errors import RoofbenchError, unknown_name


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.rstrip("_") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            raise click.UsageError(str(unknown_name("command", cmd_name, self.list_commands(ctx))))
        module = "import_" if cmd_name == "import" else cmd_name
        return importlib.import_module(f"{__name__}.{module}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RoofbenchError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="roofbench")
def main() -> None:
    """Train, sample and score generators of house roofs."""
