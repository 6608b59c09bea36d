"""Made-up fleets, and comparing results."""

import numpy as np
import pyarrow as pa

START = np.datetime64("2026-01-05T00", "us")
HOUR = np.timedelta64(1, "h")


def fleet(count, hours=range(120)):
    """These hours of so many hosts, each with a daily cycle and noise of its own."""
    hours = np.asarray(hours, dtype=int)
    cycle = 50 + 20 * np.sin(2 * np.pi * hours / 24)
    noise = [np.random.default_rng(host).normal(0, 3, 1000)[hours] for host in range(count)]
    return pa.table(
        {
            "host": pa.array(np.repeat([f"host-{host:03}" for host in range(count)], len(hours))),
            "time": pa.array(np.tile(START + HOUR * hours, count), pa.timestamp("us", "UTC")),
            "cpu": (cycle + noise).ravel(),
        }
    )


def shuffled(table):
    return table.take(np.random.default_rng(0).permutation(len(table)))


def rows(results, key="host"):
    """In one order, as Python's values, which are equal only if every bit of a number is."""
    return sorted(results.to_pylist(), key=lambda row: str(row[key]))
