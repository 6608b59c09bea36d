#!/usr/bin/env python3
"""Writes the peers' results that the tests compare with: make_references.py [NAME ...]

Needs the packages in benches/peers/requirements.txt, and R with forecast and jsonlite (on Debian,
r-cran-forecast and r-cran-jsonlite).
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reference import preprocessing, python_peers, pytorch, series, stan_prophet

SCRIPTS = Path(__file__).resolve().parent


def from_r(name: str) -> Callable[[], Any]:
    """The result of reference/NAME.R, which is given the series."""

    def run() -> Any:
        command = ["Rscript", "-e", f'source("common.R"); source("{name}.R")']
        text = json.dumps(rounded(series.load()))
        folder = SCRIPTS / "reference"
        return json.loads(subprocess.check_output(command, input=text.encode(), cwd=folder))

    return run


REFERENCES: dict[str, tuple[str, Callable[[], Any]]] = {
    "series": ("timeseries-stat", series.load),
    "baselines": ("timeseries-stat", from_r("baselines")),
    "ets": ("timeseries-stat", from_r("ets")),
    "arima": ("timeseries-stat", from_r("arima")),
    "choices": ("timeseries-stat", from_r("choices")),
    "theta": ("timeseries-stat", from_r("theta")),
    "tbats": ("timeseries-stat", from_r("tbats")),
    "optimised_theta": ("timeseries-stat", python_peers.optimised_theta),
    "diagnostics": ("timeseries-stat", python_peers.diagnostics),
    "decompositions": ("timeseries-stat", python_peers.decompositions),
    "svr": ("timeseries-stat", python_peers.svr),
    "prophet": ("timeseries-stat", stan_prophet.fits),
    "preprocessing": ("timeseries-core", preprocessing.cases),
    "networks": ("timeseries-nn", pytorch.networks),
}


def rounded(value: Any) -> Any:
    """With 10 significant digits, and null for NaN."""
    if hasattr(value, "tolist"):
        return rounded(value.tolist())
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.10g}") if value == value else None
    return value


def main() -> None:
    for name in sys.argv[1:] or REFERENCES:
        crate, make = REFERENCES[name]
        cases = ",\n".join(json.dumps(case, separators=(",", ":")) for case in rounded(make()))
        (SCRIPTS.parent / crate / "tests/reference" / f"{name}.json").write_text(f"[\n{cases}\n]\n")


if __name__ == "__main__":
    main()
