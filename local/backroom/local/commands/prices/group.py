"""The command `backroom prices`, which groups its subcommands."""

import typer

from backroom.local.commands.prices import carts, exporting, importing, reading

app = typer.Typer(help="Import pricing records, and read, export and verify prices.", no_args_is_help=True)
app.command("import")(importing.import_)
for command in (
    exporting.export,
    exporting.feed,
    reading.show,
    reading.history,
    reading.offers,
    reading.verify,
    carts.cart,
):
    app.command()(command)
