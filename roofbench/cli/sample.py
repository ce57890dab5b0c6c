from collections import Counter
from pathlib import Path

import click

from roofbench.cli import _options
from roofbench.errors import RoofbenchError
from roofbench.files import write_record
from roofbench.roofs.file import MAX_PRIMITIVES, write_roofs


@click.command("sample")
@click.argument("run", type=click.Path(path_type=Path))
@click.option("-n", "number", type=click.IntRange(1, 10**7), default=1000, help="How many roofs.")
@click.option(
    "--primitives",
    type=click.IntRange(1, MAX_PRIMITIVES),
    help="Per roof.  [default: as in the training set]",
)
@_options.seed
@_options.device
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write how many roofs were drawn and delivered; delivering none is then not an error.",
)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The roofs file.")
def command(
    run: Path, number: int, primitives: int | None, seed: int, device: str, record: Path | None, out: Path
) -> None:
    """Draw roofs from the trained RUN folder."""
    from roofbench.training import sample

    roofs, drawn = sample(run, number, primitives, seed, device)
    failed_share = 1 - len(roofs) / drawn
    if not roofs and not record:
        raise RoofbenchError(f"{run}: none of {drawn:,} attempts gave a valid roof; train it for longer")
    write_roofs(out, roofs)
    if record:
        counts = Counter(len(roof.primitives) for roof in roofs)
        facts = {"requested": number, "delivered": len(roofs), "drawn": drawn, "redrawn_share": failed_share}
        shares = {str(count): counts[count] / len(roofs) for count in sorted(counts)}
        write_record(record, facts | {"seed": seed, "primitives": primitives, "count_shares": shares})
    click.echo(f"{out}: {len(roofs):,} of {number:,} roofs; {failed_share:.1%} of attempts failed", err=True)
