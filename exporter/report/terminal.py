"""The report as text, and the progress bar. Every string goes in as `Text`, which is never markup."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn
from rich.table import Table as Grid
from rich.text import Text

from exporter.report.document import Entry
from exporter.report.tables import Table, tables

_MOST_ROWS = 15
_PROSE_WIDTH = 100
_FILE_WIDTH = 400  # so that in a file or a pipe a row is one line
_LONG_INPUT = 20_000_000
_COLOURS = {"none": "green", "undetermined": "yellow"}


def render_text(report: Entry, to_terminal: bool) -> str:
    text = io.StringIO()
    width = None if to_terminal else _FILE_WIDTH
    console = Console(file=text, force_terminal=to_terminal, width=width, highlight=False)
    prose = min(console.width, _PROSE_WIDTH)
    verdict = report["verdict"]
    style = f"bold {_COLOURS.get(verdict['cause'], 'red')}"
    console.print(
        Text.assemble((verdict["headline"], style), (f"  [{verdict['cause']}]", "dim")), "\n", sep=""
    )
    for sentence in verdict["evidence"]:
        console.print(Text(sentence), width=prose)
    if verdict["next_steps"]:
        console.print(Text("\nWhat to check next", "bold"))
        steps = Grid.grid(padding=(0, 1))
        steps.add_column()
        steps.add_column(overflow="fold")
        for step in verdict["next_steps"]:
            steps.add_row("-", Text(step))
        console.print(steps, width=prose)
    for table in tables(report, _MOST_ROWS):
        console.print(Text(f"\n{table.title}", "bold"))
        if table.note:
            console.print(Text(table.note, "dim"))
        console.print(Padding(_grid(table), (0, 0, 0, 2), expand=False))
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())


def _grid(table: Table) -> Grid:
    grid = Grid(box=None, header_style="cyan", pad_edge=False)
    for column in table.columns:
        is_figure = column.endswith(">")
        justify: JustifyMethod = "right" if is_figure else "left"
        grid.add_column(column.removesuffix(">"), justify=justify, overflow="fold", no_wrap=is_figure)
    for row in table.rows:
        grid.add_row(*map(Text, row))
    return grid


@contextmanager
def progress_bar(total: int | None) -> Iterator[Callable[[int], None]]:
    """Gives the function that takes the bytes read. The bar shows only on a terminal, for long input."""
    if not sys.stderr.isatty() or (total is not None and total < _LONG_INPUT):
        yield lambda size: None
        return
    with Progress(
        "Reading",
        BarColumn(),
        DownloadColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda size: bar.advance(task, size)
