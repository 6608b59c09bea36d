#!/usr/bin/env python3
"""Runs timeseries-forecast and a peer in turn on the same work, and prints how they compare.

Needs cargo and `pip install -r benches/peers/requirements.txt`. Set TIMESERIES_FEATURES=blas
to build our side with that feature.
"""

import argparse
import importlib
import json
import os
import sys
from pathlib import Path

from harness import Comparison, Settings

# The module that holds each comparison. Only the one that runs is imported.
MODULES = {
    **dict.fromkeys(["ets", "arima", "theta", "otheta", "mstl", "tbats", "svr"], "statistical"),
    **dict.fromkeys(["lstm", "networks"], "networks"),
    "auto": "pretrained",
    **dict.fromkeys(["csv", "parquet"], "reading"),
    "events": "events",
    "papers": "papers",
    "prophet": "stan",
    "spark": "on_spark",
    "tpe": "tuners",
}
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODULES)
    parser.add_argument("--json", action="store_true", help="print one JSON object per case")
    parser.add_argument("--case", action="append", default=[], help="run only this case")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("TIMESERIES_SUITES"),
        help="a folder of suites, each a folder with history.csv and actual.csv in the form"
        " unique_id,ds,y (default: $TIMESERIES_SUITES)",
    )
    parser.add_argument("--peer", action="append", default=[], help="run only this peer")
    parser.add_argument("--series", type=int, help="how many series of each suite to use")
    return parser.parse_args()


def as_json(result: Comparison) -> str:
    return json.dumps({key: value for key, value in vars(result).items() if value is not None})


def as_row(result: Comparison) -> str:
    row = (
        f"{result.case:<30}{result.ours_ms:>10.4g}  {result.peer:<18}{result.peer_ms:>10.5g}"
        f"{result.peer_ms / result.ours_ms:>9.1f}x"
    )
    if result.scores:
        scores = ", ".join(f"{name} {error:.3g}" for name, error in result.scores.items())
        row += f"  {result.metric}: {scores}" + (
            f"; {result.series} series" if result.series else ""
        )
    if result.failures:
        row += "; failures: " + ", ".join(f"{name} {n}" for name, n in result.failures.items())
    if result.all_ms and len(result.all_ms) > 2:
        row += "; ms: " + ", ".join(f"{name} {ms:.4g}" for name, ms in result.all_ms.items())
    return row


def main() -> None:
    arguments = parse_arguments()
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    try:
        module = importlib.import_module(MODULES[arguments.name])
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: run `pip install -r benches/peers/requirements.txt`")
    if not arguments.json:
        print(f"{'case':<30}{'ours, ms':>10}  {'fastest peer':<18}{'ms':>10}{'ratio':>10}")
    settings = Settings(
        arguments.name, arguments.case, arguments.peer, arguments.data, arguments.series
    )
    for result in module.compare(settings):
        print(as_json(result) if arguments.json else as_row(result), flush=True)


if __name__ == "__main__":
    main()
