"""Statistical models against their peers: fit, and forecast with an 80% interval.

Times are the mean per series, on one thread and with default settings.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import suites
from harness import Comparison, Settings, run_rust
from statsforecast import models
from suites import Suite, Values

Timed = tuple[float, list[Values | None]]


@dataclass
class Contest:
    peers: list[str]
    # Each suite, with how many of its series to use; None for all.
    suites: dict[str, int | None]
    # Whether every library is told the week as well as the day.
    all_seasons: bool = False


BOTH = ["statsforecast", "anofox-forecast"]
CONTESTS = {
    "ets": Contest(BOTH, {"m4-hourly": 52, "m3-monthly": 357}),
    "arima": Contest(BOTH, {"m4-hourly": 4, "m3-monthly": 102}),
    "theta": Contest(["statsforecast"], {"m4-hourly": None}),
    "mstl": Contest(["augurs"], {"m4-hourly": None, "ops-5min": None}, all_seasons=True),
    "tbats": Contest(BOTH, {"m4-hourly": 8}, all_seasons=True),
}
STATSFORECAST: dict[str, Callable[[list[int]], Any]] = {
    "ets": lambda seasons: models.AutoETS(season_length=seasons[0]),
    "arima": lambda seasons: models.AutoARIMA(season_length=seasons[0]),
    "theta": lambda seasons: models.AutoTheta(season_length=seasons[0]),
    "tbats": lambda seasons: models.AutoTBATS(season_length=seasons),
}


def statsforecast(model: str, suite: Suite) -> Timed:
    def forecast(history: Values, seasons: list[int]) -> Values | None:
        try:
            result = STATSFORECAST[model](seasons).forecast(history, suite.horizon, level=[80])
        except (ValueError, ArithmeticError):
            return None
        return np.asarray(result["mean"], float)

    with warnings.catch_warnings(action="ignore"):
        # The first call pays for imports and compilation.
        forecast(suite.histories[0][:40], [4])
        start = time.perf_counter()
        forecasts = [forecast(history, suite.seasons) for history in suite.histories]
    return 1000 * (time.perf_counter() - start) / len(forecasts), forecasts


def run(library: str, model: str, suite: Suite) -> Timed:
    if library == "statsforecast":
        return statsforecast(model, suite)
    job = {
        "library": library,
        "model": model,
        "seasons": suite.seasons,
        "horizon": suite.horizon,
        "series": [history.tolist() for history in suite.histories],
    }
    answer = run_rust("forecast", job)
    return answer["ms"], [values and np.asarray(values, float) for values in answer["forecasts"]]


def compare(settings: Settings) -> Iterator[Comparison]:
    contest = CONTESTS[settings.name]
    for case, count in contest.suites.items():
        whole = suites.load(case, settings.data) if settings.wants(case) else None
        if whole is None:
            continue
        suite = whole.sample(settings.series or count)
        if not contest.all_seasons:
            suite.seasons = suite.seasons[:1]
        peers = [peer for peer in contest.peers if peer in settings.peers] or contest.peers
        runs = {name: run(name, settings.name, suite) for name in ["ours", *peers]}
        times = {name: ms for name, (ms, _) in runs.items()}
        fastest = min(peers, key=times.__getitem__)
        yield Comparison(
            case,
            times["ours"],
            fastest,
            times[fastest],
            series=len(suite.histories),
            metric="error",
            scores={name: suite.error(forecasts) for name, (_, forecasts) in runs.items()},
            all_ms=times,
        )
