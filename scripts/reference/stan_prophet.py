"""Fits by the Python package prophet, which runs Stan."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from prophet import Prophet

from . import series

HORIZON = 14
# The settings' name, the series, its first time, and its hours per step.
CASES = [
    ("linear", "azure-cpu", "2026-01-01", 1),
    ("linear", "google-cpu-gaps", "2026-01-01", 1),
    ("linear", "co2-gaps", "2010-01-01", 730),
    ("multiplicative", "azure-cpu", "2026-01-01", 1),
    ("multiplicative", "elnino", "2010-01-01", 730),
    ("flat", "google-memory", "2026-01-01", 4),
    ("logistic", "gdp", "2026-01-01", 24),
    ("logistic", "google-cpu", "2026-01-01", 1),
    ("moving cap", "azure-memory", "2026-01-01", 2),
    ("extras", "azure-cpu", "2026-01-01", 1),
]


def set_up(name: str, frame: pd.DataFrame) -> Any:
    """The model of that name. Adds the columns that it needs to `frame`."""
    top, step = frame.y.max(), np.arange(len(frame))
    if name in ("logistic", "moving cap"):
        frame["cap"] = 1.2 * top if name == "logistic" else top * (1.1 + 0.001 * step)
        frame["floor"] = 0 if name == "logistic" else 0.2 * top
        return Prophet(growth="logistic")
    if name != "extras":
        mode = "multiplicative" if name == "multiplicative" else "additive"
        return Prophet(growth="flat" if name == "flat" else "linear", seasonality_mode=mode)
    frame["early"], frame["jobs"] = step % 100 < 50, np.sin(step / 5) + 3
    dates = pd.to_datetime(["2026-01-06", "2026-01-13"])
    holidays = pd.DataFrame(
        {"holiday": "release", "ds": dates, "lower_window": -1, "upper_window": 1}
    )
    model = Prophet(changepoints=["2026-01-04", "2026-01-09"], holidays=holidays)
    model.add_seasonality("shift", 0.5, 2, condition_name="early", prior_scale=0.1)
    return model.add_regressor("jobs", mode="multiplicative")


def fits() -> list[dict[str, Any]]:
    logging.disable(logging.INFO)
    np.random.seed(0)
    values = {one["name"]: one["values"] for one in series.load()}
    cases = []
    for name, key, start, hours in CASES:
        times = pd.date_range(start, periods=len(values[key]), freq=f"{hours}h")
        frame = pd.DataFrame({"ds": times, "y": values[key]})
        model = set_up(name, frame).fit(frame[:-HORIZON])
        model.uncertainty_samples = 20_000
        forecast = model.predict(frame[-HORIZON:])
        k, m, delta, beta = (model.params[part][0] for part in ("k", "m", "delta", "beta"))
        if name == "extras":
            # Prophet sorts a holiday's days as text: +0, +1, -1.
            beta[-4:-1] = beta[[-2, -4, -3]]
        case = {"name": name, "series": key, "start": f"{start}T00:00Z", "hours_per_step": hours}
        case["coefficients"] = np.concatenate([k, m, [] if name == "flat" else delta, beta])
        case["log_posterior"] = float(model.stan_fit.optimized_params_dict["lp__"])
        parts = {"point": forecast.yhat, "upper": forecast.yhat_upper, "trend": forecast.trend}
        cases.append(case | parts)
    return cases
