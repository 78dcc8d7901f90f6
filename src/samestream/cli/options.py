"""Options that several commands take."""

import click

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
SEQ = click.IntRange(0, 2**62 - 1)
