"""Statistical models against their peers: fit, and forecast with an 80% interval.

Times are the mean per series, on one thread and with default settings. Errors are over the
series that every library forecasts, and failures are counted.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import suites
from harness import Comparison, Settings, run_rust
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.svm import SVR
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
    # Whether the `forecast` example is timed too, against the same time of the peer.
    whole_process: bool = False


BOTH = ["statsforecast", "anofox-forecast"]
CONTESTS = {
    "ets": Contest(BOTH, {"m4-hourly": 52, "traces-hourly": None, "m3-monthly": 357}),
    "arima": Contest(BOTH, {"m4-hourly": 3, "m3-monthly": 51}),
    "theta": Contest(["statsforecast"], {"m4-hourly": None, "traces-hourly": None}),
    "otheta": Contest(["statsforecast"], {"m4-hourly": None, "traces-hourly": None}),
    "mstl": Contest(
        ["augurs"],
        {"m4-hourly": None, "ops-5min": None, "traces-5min": None},
        all_seasons=True,
        whole_process=True,
    ),
    "tbats": Contest(BOTH, {"m4-hourly": 8, "traces-hourly": 4}, all_seasons=True),
    "svr": Contest(["scikit-learn"], {"traces-600": None, "traces-6000": None}),
}
STATSFORECAST: dict[str, Callable[[list[int]], Any]] = {
    "ets": lambda seasons: models.AutoETS(season_length=seasons[0]),
    "arima": lambda seasons: models.AutoARIMA(season_length=seasons[0]),
    "theta": lambda seasons: models.Theta(season_length=seasons[0]),
    "otheta": lambda seasons: models.OptimizedTheta(season_length=seasons[0]),
    "tbats": lambda seasons: models.AutoTBATS(season_length=seasons),
}
SVR_WINDOWS = 3000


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


def scikit_learn(suite: Suite) -> Timed:
    """One fit with our settings and windows, and no interval. Ours fits twice more to get that."""
    window = suite.seasons[0]

    def forecast(history: Values) -> Values | None:
        values = (history - history.mean()) / history.std()
        windows = sliding_window_view(values, window + 1)[-SVR_WINDOWS:]
        machine = SVR(C=1, epsilon=0.05, gamma=1 / window).fit(windows[:, :-1], windows[:, -1])
        for _ in range(suite.horizon):
            values = np.append(values, machine.predict([values[-window:]]))
        return np.asarray(values[-suite.horizon :] * history.std() + history.mean())

    forecast(suite.histories[0][:100])
    start = time.perf_counter()
    forecasts = [forecast(history) for history in suite.histories]
    return 1000 * (time.perf_counter() - start) / len(forecasts), forecasts


def run(library: str, model: str, suite: Suite) -> Timed:
    if library == "statsforecast":
        return statsforecast(model, suite)
    if library == "scikit-learn":
        return scikit_learn(suite)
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
    for case, most in contest.suites.items():
        whole = suites.load(case, settings.data) if settings.wants(case) else None
        if whole is None:
            continue
        suite = whole.sample(settings.series or most)
        if not contest.all_seasons:
            suite.seasons = suite.seasons[:1]
        peers = [peer for peer in contest.peers if peer in settings.peers] or contest.peers
        runs = {name: run(name, settings.name, suite) for name in ["ours", *peers]}
        times = {name: ms for name, (ms, _) in runs.items()}
        fastest = min(peers, key=times.__getitem__)
        usable = {
            name: {
                place: forecast
                for place, forecast in enumerate(forecasts)
                if forecast is not None and np.isfinite(forecast).all()
            }
            for name, (_, forecasts) in runs.items()
        }
        count = len(suite.histories)
        common = [place for place in range(count) if all(place in own for own in usable.values())]
        scores = {
            name: suite.only(common).error([own[place] for place in common])
            for name, own in usable.items()
        }
        failures = {name: count - len(own) for name, own in usable.items() if len(own) < count}
        yield Comparison(
            case, times["ours"], fastest, times[fastest], count, "error", scores, times, failures
        )
        if contest.whole_process:
            ours = suite.process_ms(settings.name)
            yield Comparison(f"{case}, whole process", ours, fastest, times[fastest], count)
