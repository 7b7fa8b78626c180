"""Compile the assignment solver ahead of its first use."""

from argparse import ArgumentParser, Namespace

from ..oracles._toolkit import compile_ahead


def add_arguments(parser: ArgumentParser) -> None:
    """The command takes none."""


def run(options: Namespace) -> str:
    return f"The compiled code is in {compile_ahead()}"
