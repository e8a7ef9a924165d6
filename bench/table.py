"""Prints the results as a Markdown table, a row at a time."""

from collections.abc import Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    figure: str
    passed: bool


class Row(NamedTuple):
    measure: str
    target: str
    mtail: str  # empty where mtail cannot do the job
    cells: list[Cell]  # one for each install


def _print(measure: str, target: str, mtail: str, cells: Sequence[str]) -> None:
    columns = [measure.ljust(50), target.ljust(18), mtail.rjust(8), *(cell.rjust(22) for cell in cells)]
    print(f"| {' | '.join(columns)} |", flush=True)


def print_header(names: Sequence[str]) -> None:
    _print("measure", "target", "mtail", names)
    _print("-" * 50, "-" * 18, "-" * 7 + ":", ["-" * 21 + ":"] * len(names))


def print_row(row: Row) -> None:
    cells = [f"{cell.figure} {'pass' if cell.passed else 'MISS'}" for cell in row.cells]
    _print(row.measure, row.target, row.mtail, cells)
