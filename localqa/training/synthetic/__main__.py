"""The generator's command line."""

import json
from collections import Counter
from pathlib import Path

import click

from localqa.errors import LocalQAError
from localqa.training.graph_names import open_graph
from localqa.training.synthetic.generator import generate_rows


@click.command()
@click.argument("store", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--size", default=5000, show_default=True, help="About how many rows to write.")
@click.option("--seed", default=1, show_default=True)
def main(store: Path, out: Path, size: int, seed: int) -> None:
    """Write training questions about a Wikidata or DBpedia STORE to OUT, as JSON Lines."""
    try:
        rows = generate_rows(open_graph(store), size, seed)
        out.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    except (LocalQAError, OSError) as error:
        raise click.ClickException(str(error)) from error
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(row["kind"] for row in rows).most_common())
    click.echo(f"{len(rows)} rows: {kinds}", err=True)


if __name__ == "__main__":
    main()
