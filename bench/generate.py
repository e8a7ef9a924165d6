"""Writes a made-up incident log: `python -m bench.generate SHAPE FILE [--lines N] [--seed S]`."""

import argparse
import gzip
import secrets
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.incident import Incident
from bench.shapes import SHAPES


def lines(shape: str, seed: int) -> Iterator[bytes]:
    """An endless log. "distinct" is bare JSON in which no two requests share a key."""
    entries = Incident(seed, distinct=shape == "distinct")
    return (f"{line}\n".encode() for line in SHAPES[shape](entries))


def write(shape: str, path: Path, count: int, seed: int) -> None:
    # Level 6 is what the kubelet and logrotate use.
    with gzip.open(path, "wb", compresslevel=6) if shape == "gzip" else path.open("wb") as file:
        file.writelines(islice(lines(shape, seed), count))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lines", type=int, default=200_000, help="lines in a log (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.generate", description="Write an incident log.")
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("file", type=Path)
    add_options(parser)
    options = parser.parse_args()
    write(options.shape, options.file, options.lines, options.seed)
    print(f"{options.file}: {options.lines:,} lines, seed {options.seed}")


if __name__ == "__main__":
    main()
