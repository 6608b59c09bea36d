"""Prophet against the Python package: fit, and forecast with an 80% interval.

Beside the times, it reports how the fits agree: the lowest gain of our log posterior over Stan's,
and the median and the largest difference of the forecasts (as a share of the data's range) and of
the intervals' widths. `--data` may also hold a folder `prophet` of `ds,y` files, such as the
package's examples. The whole process is the `forecast` example, against the same time of Python's.
"""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import suites
from harness import Comparison, Settings, run_rust
from prophet import Prophet

HORIZON = 48
CAP_OVER_MAXIMUM = 1.2
VARIANTS = {
    "": ("linear", "additive"),
    "-logistic": ("logistic", "additive"),
    "-multiplicative": ("linear", "multiplicative"),
    "-logistic-multiplicative": ("logistic", "multiplicative"),
    "-flat": ("flat", "additive"),
}


def hourly(values: Any) -> pd.DataFrame:
    return pd.DataFrame(
        {"ds": pd.date_range(suites.START, periods=len(values), freq="h"), "y": values}
    )


def load(name: str, data: Path | None, count: int | None) -> list[pd.DataFrame]:
    if name == "3600":
        # The first 3,600 five-minute values of each trace stand in for as many hours.
        return [
            hourly(suites.trace(centre).iloc[:3600, 0]) for centre in ("azure_v2", "google2019")
        ]
    if name == "examples":
        found = sorted((data / "prophet").glob("*.csv")) if data else []
        return [pd.read_csv(path, parse_dates=["ds"]) for path in found]
    suite = suites.load(name, data)
    return [hourly(history) for history in suite.sample(count).histories] if suite else []


def future_of(frame: pd.DataFrame) -> pd.Series:
    step = frame.ds.sort_values().diff().median()
    return frame.ds.max() + step * pd.Series(range(1, HORIZON + 1))


def with_stan(frame: pd.DataFrame, growth: str, mode: str) -> dict[str, Any]:
    cap, future = CAP_OVER_MAXIMUM * frame.y.max(), future_of(frame)
    start = time.perf_counter()
    model = Prophet(growth=growth, seasonality_mode=mode).fit(frame.assign(cap=cap))
    forecast = model.predict(pd.DataFrame({"ds": future, "cap": cap}))
    return {
        "ms": 1000 * (time.perf_counter() - start),
        "log_posterior": float(model.stan_fit.optimized_params_dict["lp__"]),
        "point": forecast.yhat.to_numpy(),
        "width": (forecast.yhat_upper - forecast.yhat_lower).mean(),
    }


def with_ours(frames: list[pd.DataFrame], growth: str, mode: str) -> list[dict[str, Any]]:
    def seconds(times: pd.Series) -> list[int]:
        return ((times - pd.Timestamp(0)) // pd.Timedelta(seconds=1)).tolist()

    series = [
        {
            "times": seconds(frame.dropna().ds),
            "values": frame.dropna().y.tolist(),
            "future": seconds(future_of(frame)),
            "cap": CAP_OVER_MAXIMUM * float(frame.y.max()),
        }
        for frame in frames
    ]
    job = {"growth": growth.title(), "mode": mode.title(), "series": series}
    return run_rust("prophet", job)["fits"]


def agreement(frames: list[pd.DataFrame], ours: list[Any], theirs: list[Any]) -> dict[str, float]:
    gains, moves, widths = [], [], []
    for frame, our, their in zip(frames, ours, theirs, strict=True):
        gains.append(our["log_posterior"] - their["log_posterior"])
        moves.append(np.median(np.abs(our["point"] - their["point"])) / np.ptp(frame.y.dropna()))
        widths.append(abs(our["width"] / their["width"] - 1))
    apart = [
        gain
        for gain, move, width in zip(gains, moves, widths, strict=True)
        if move > 0.01 or width > 0.1
    ]
    return {
        "lowest gain": min(gains),
        "forecast, median": float(np.median(moves)),
        "forecast, worst": float(max(moves)),
        "width, median": float(np.median(widths)),
        "width, worst": float(max(widths)),
        "series apart": len(apart),
        "their lowest gain": min(apart, default=0),
    }


def compare(settings: Settings) -> Iterator[Comparison]:
    logging.disable(logging.WARNING)
    with_stan(hourly(np.arange(50.0) % 7), "linear", "additive")
    for name in ("ops-hourly", "traces-hourly", "3600", "examples"):
        wanted = {
            name + suffix: v for suffix, v in VARIANTS.items() if settings.wants(name + suffix)
        }
        frames = load(name, settings.data, settings.series) if wanted else []
        for case, (growth, mode) in wanted.items() if frames else ():
            ours = with_ours(frames, growth, mode)
            theirs = [with_stan(frame, growth, mode) for frame in frames]
            our_ms, their_ms = (
                float(np.mean([fit["ms"] for fit in fits])) for fits in (ours, theirs)
            )
            scores = agreement(frames, ours, theirs)
            yield Comparison(case, our_ms, "prophet", their_ms, len(frames), "agreement", scores)
            if case.endswith("hourly") and (suite := suites.load(case, settings.data)):
                whole = suite.sample(settings.series).process_ms("prophet")
                yield Comparison(f"{case}, whole process", whole, "prophet", their_ms, len(frames))
