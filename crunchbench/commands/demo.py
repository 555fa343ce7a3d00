from pathlib import Path

import click

from ..api import example
from .common import FILE, database_option, format_option, progress, say, show

EXAMPLES = """\b
Examples:
  crunchbench demo
  crunchbench demo --keep example
"""


@click.command("demo", epilog=EXAMPLES)
@click.option(
    "--chart",
    type=FILE,
    default="crunchbench-demo.png",
    show_default=True,
    help="Where to draw the chart.",
)
@click.option(
    "--keep",
    type=click.Path(exists=False, path_type=Path),
    metavar="FOLDER",
    help="Save the example's files and database in a new folder.",
)
@format_option("text", "json")
@database_option
def command(chart: Path, keep: Path | None, format: str) -> None:
    """See it work on a simulated farm.

    The example is imported into a scratch database. Your own is not touched.
    """
    import shutil

    from ..analysis.compare.results import Comparisons
    from ..analysis.render.document import Block, Heading, Notes, Paragraph
    from ..analysis.render.formats import render
    from ..analysis.render.layout import document
    from ..errors import CrunchbenchError

    with progress() as tell:
        tell("Importing the simulated farm")
        db = example()
    main = db.compare(host="study")
    stories = {
        "Does every card gain?": db.compare(pool="architecture", since="2015-04-01", tz="UTC"),
        "Does a narrow slot matter?": db.compare("pcie", host="workshop"),
        "What did the optimised app gain on each link?": db.compare(host="workshop"),
        "And the built-in Intel GPU?": db.compare("gpu", host="workshop"),
    }
    blocks: list[Block] = [
        Paragraph(
            "All of this is simulated: a small farm on Einstein@Home, in BOINC's own file formats."
        )
    ]
    blocks += [Heading("Is the new app faster on my card?"), *document(main)]
    for question, answers in stories.items():
        blocks += [Heading(question), Notes([each.headline for each in answers])]
    everything = [each for answers in (main, *stories.values()) for each in answers]
    show(
        Comparisons(everything, notes=["The data is simulated."])
        if format == "json"
        else render(blocks, "text"),
        format,
    )
    main.chart(chart, caption="Simulated data")
    if keep:
        try:
            shutil.copytree(db.path.parent, keep)
        except OSError as error:
            raise CrunchbenchError(
                f"Can't make the folder {keep}: {error.strerror}. Name a new one."
            ) from None
    click.echo(err=True)
    say(f"The chart is in {chart}")
    if keep:
        say(f"Try: crunchbench summary --db {keep / db.path.name}")
    say("For your own computer, run `crunchbench import`, then `crunchbench compare`.")
