"""Time reading tables, against pandas in the same run. Every result is checked."""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from page import header, main, row

import cpmsolve as cpm
from cpmsolve.oracles import Subset


def seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """The least CPU time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def named(values: np.ndarray) -> pd.DataFrame:
    rows, cols = values.shape
    return pd.DataFrame(values, [f"worker {i}" for i in range(rows)], [f"queue {j}" for j in range(cols)])


def csv_cases(size: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    rng = np.random.default_rng(0)
    values = rng.random((size, size))
    yield "whole numbers", named((100 * values).astype(int)), {}
    yield "4 decimals", named(values.round(4)), {}
    yield "17 digits", named(values), {}
    yield "a third are gaps", named(np.where(rng.random(values.shape) < 1 / 3, np.nan, values.round(4))), {}
    yield "semicolons, decimal commas", named(values.round(4)), {"sep": ";", "decimal": ","}


def compare(case: str, path: Path, table: pd.DataFrame, peer: Callable[[], object], repeats: int) -> None:
    np.testing.assert_allclose(cpm.read_table(path), table, rtol=1e-15)
    ours, theirs = seconds(lambda: cpm.read_table(path), repeats), seconds(peer, repeats)
    row(case, f"{ours * 1e3:,.0f}", f"{theirs * 1e3:,.0f}", f"{ours / theirs:.2f}")


def files(*, size: int = 1000) -> None:
    print(f"The CSV files have {size:,} x {size:,} scores. Each time is the least CPU time of several.")
    header("file", "`read_table`, ms", "pandas, ms", "ratio")
    warnings.filterwarnings("ignore", ".*left out")
    with tempfile.TemporaryDirectory() as folder:
        time_files(Path(folder), size)


def time_files(folder: Path, size: int) -> None:
    for case, table, style in csv_cases(size):
        table.to_csv(path := folder / "scores.csv", **style)
        compare(case, path, table, lambda p=path, s=style: pd.read_csv(p, index_col=0, **s), 5)

    table = named(np.random.default_rng(0).random((size, size)).round(4))
    table.rename_axis(index="worker", columns="task").stack().rename("score").to_csv(path)
    compare("long, a line for each pair", path, table, lambda: pd.read_csv(path), 3)

    table = named(np.random.default_rng(0).random((size // 5, size // 5)).round(4))
    table.to_excel(path := folder / "scores.xlsx", engine="openpyxl")
    case = f"workbook, {len(table)} x {len(table)}"
    compare(case, path, table, lambda: pd.read_excel(path, index_col=0, engine="openpyxl"), 2)

    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = "checked"
    book.save(far := folder / "far.xlsx")
    case = "the same with a note in its last cell; pandas without it"
    compare(case, far, table, lambda: pd.read_excel(path, index_col=0, engine="openpyxl"), 2)


def features() -> None:
    """What a table of features adds to building a step's game."""
    header("a table of features", "ms added to building a game")
    for rows, numbers, categories in (1, 1000, 0), (32, 64, 0), (32, 61, 3):
        table = named(np.random.default_rng(0).random((rows, numbers)))
        table = table.assign(**{f"site {j}": "north" for j in range(categories)})
        oracle = Subset(table.index, 1)

        def build(features: pd.DataFrame | None, oracle: Subset = oracle) -> None:
            for _ in range(100):
                cpm.Game(oracle, cpm.SemiBandit(), features=features)

        added = seconds(lambda table=table: build(table)) - seconds(lambda: build(None))
        row(f"{rows} rows, {numbers} numbers, {categories} categories", f"{added * 10:.2f}")


if __name__ == "__main__":
    main(files=files, features=features)
