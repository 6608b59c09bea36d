"""Reading CSV or Parquet into series, against pyarrow, which stops at a table of columns.

Each file holds about two million values of a data centre's trace. The best of five rounds counts.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import suites
from harness import Comparison, Settings, run_rust
from pyarrow import csv, parquet

HOSTS, HOURS, ROUNDS = 3000, 672, 5


def values(count: int) -> suites.Values:
    cpu = np.resize(100 * suites.trace("google2019").iloc[:, 0].to_numpy(float), count)
    return np.asarray((cpu * np.random.default_rng(0).uniform(0.2, 1.2, count)).round(3))


def times(count: int, step: str) -> pd.Index:
    return pd.date_range(suites.START, periods=count, freq=step).strftime("%Y-%m-%dT%H:%M:%SZ")


def long() -> pd.DataFrame:
    hosts = np.repeat([f"host-{host}" for host in range(HOSTS)], HOURS)
    ds = np.tile(times(HOURS, "h"), HOSTS)
    return pd.DataFrame({"unique_id": hosts, "ds": ds, "y": values(HOSTS * HOURS)})


def wide() -> pd.DataFrame:
    table = pd.DataFrame(values(HOSTS * HOURS).reshape(-1, 100)).add_prefix("host-")
    return table.set_index(times(len(table), "min")).reset_index(names="time")


CASES: dict[str, Callable[[], pd.DataFrame]] = {
    "long": long,
    "long-by-time": lambda: long().sort_values("ds", kind="stable"),
    "long-with-gaps": lambda: long().sample(frac=0.98, random_state=0).sort_index(),
    "one-series": lambda: pd.DataFrame(
        {"ds": times(HOSTS * HOURS, "10s"), "y": values(HOSTS * HOURS)}
    ),
    "wide": wide,
}


def pyarrow_ms(path: Path, threads: int) -> float:
    pyarrow.set_cpu_count(threads)
    start = time.perf_counter()
    if path.suffix == ".csv":
        csv.read_csv(path, csv.ReadOptions(use_threads=threads > 1))
    else:
        parquet.read_table(path, use_threads=threads > 1)
    return 1000 * (time.perf_counter() - start)


def write(table: pd.DataFrame, path: Path) -> None:
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    else:
        name = "ds" if "ds" in table else "time"
        table.assign(**{name: pd.to_datetime(table[name])}).to_parquet(path, index=False)


def compare(settings: Settings) -> Iterator[Comparison]:
    if settings.name == "parquet":
        os.environ["TIMESERIES_FEATURES"] = "arrow"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table.{settings.name}")
        for case in filter(settings.wants, CASES):
            write(CASES[case](), path)
            for threads in (1, 2):
                rounds = [
                    (
                        run_rust("read", {"path": str(path)}, threads)["ms"],
                        pyarrow_ms(path, threads),
                    )
                    for _ in range(ROUNDS)
                ]
                ours, theirs = map(min, zip(*rounds, strict=True))
                kilobytes = path.stat().st_size / 1000
                speeds = {"ours": kilobytes / ours, "pyarrow": kilobytes / theirs}
                name = f"{case}, threads {threads}"
                yield Comparison(name, ours, "pyarrow", theirs, metric="MB/s", scores=speeds)
