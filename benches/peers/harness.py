"""What all comparisons share: their settings, their result, and the way to the Rust side."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RUNNER = Path(__file__).resolve().parent / "runner"


@dataclass
class Settings:
    name: str
    cases: list[str]
    peers: list[str]
    data: Path | None
    series: int | None

    def wants(self, case: str) -> bool:
        return not self.cases or case in self.cases


@dataclass
class Comparison:
    """One case. `peer` is the fastest peer; `scores` and `all_ms` cover every library."""

    case: str
    ours_ms: float
    peer: str
    peer_ms: float
    series: int | None = None
    metric: str | None = None
    scores: dict[str, float] | None = None
    all_ms: dict[str, float] | None = None
    failures: dict[str, int] | None = None


@functools.cache
def build_runner() -> Path:
    build = ["cargo", "build", "--release", "--quiet", "--target-dir", "target"]
    build += ["--features", os.environ.get("TIMESERIES_FEATURES", "")]
    subprocess.run(build, cwd=RUNNER, check=True)
    return RUNNER / "target" / "release" / "runner"


def run_rust(kind: str, job: dict[str, Any], threads: int = 1) -> dict[str, Any]:
    """Does a job in the runner, which times only the work itself."""
    order = json.dumps({"threads": threads, "job": {kind: job}})
    done = subprocess.run(
        [build_runner()], input=order.encode(), stdout=subprocess.PIPE, check=True
    )
    answer: dict[str, Any] = json.loads(done.stdout)
    return answer


@functools.cache
def build_example() -> Path:
    build = ["cargo", "build", "--release", "--quiet", "--example", "forecast"]
    subprocess.run(build, cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "examples" / "forecast"


def run_example(arguments: list[Any]) -> None:
    """Runs the `forecast` example on one thread."""
    command = [str(word) for word in [build_example(), *arguments, "--threads", 1]]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
