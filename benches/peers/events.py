"""Auto against Prophet with the same holidays, on the days of the events.

Each case is a folder in --data with a daily `history.csv` as ds,y, and Prophet's `holidays.csv`.
Every occurrence but the first of each event is forecast from several leads. Our time is that of
the whole `forecast` example.
"""

import logging
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Comparison, Settings, run_example
from prophet import Prophet

LEADS = [1, 7, 30, 90, 365]
COLUMNS = ["forecast", "q0.1", "q0.9"]


def by_us(history: pd.DataFrame, holidays: Path, days: pd.DatetimeIndex) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "history.csv"), Path(folder, "forecast.csv")
        history.to_csv(source, index=False)
        horizon = (days[-1] - history.ds.max()).days
        run_example([source, "--events", holidays, "--horizon", horizon, "--output", result])
        return pd.read_csv(result)[COLUMNS].tail(len(days))


def by_prophet(history: pd.DataFrame, holidays: Path, days: pd.DatetimeIndex) -> pd.DataFrame:
    model = Prophet(holidays=pd.read_csv(holidays)).fit(history)
    forecast = model.predict(pd.DataFrame({"ds": days}))
    return forecast[["yhat", "yhat_lower", "yhat_upper"]].set_axis(COLUMNS, axis=1)


def questions(
    series: pd.DataFrame, holidays: pd.DataFrame, lead: int
) -> Iterator[tuple[pd.DataFrame, pd.DatetimeIndex]]:
    """Each history, and the days of the event that follows it by `lead` days."""
    firsts = holidays.groupby("holiday").ds.min() + pd.Timedelta(days=7)
    for event in holidays.drop_duplicates("ds").itertuples():
        days = event.ds + pd.to_timedelta(range(event.lower_window, event.upper_window + 1), "D")
        history = series[series.ds <= days[0] - pd.Timedelta(days=lead)]
        coming = holidays[holidays.ds.between(days[0] - pd.Timedelta(days=lead), days[-1])]
        are_known = (firsts[coming.holiday] < history.ds.max()).all()
        if are_known and len(history) > 365 and days.isin(series.ds).all():
            yield history, days


def compare(settings: Settings) -> Iterator[Comparison]:
    logging.getLogger("cmdstanpy").disabled = True
    files = sorted(settings.data.glob("*/holidays.csv")) if settings.data else []
    if not files:
        sys.exit("give --data, with a folder that holds history.csv and holidays.csv")
    for file in (file for file in files if settings.wants(file.parent.name)):
        series = pd.read_csv(file.with_name("history.csv"), parse_dates=["ds"])
        holidays = pd.read_csv(file, parse_dates=["ds"])
        for lead in LEADS:
            asked = list(questions(series, holidays, lead))
            actual = np.concatenate([series.set_index("ds").y[days] for _, days in asked])
            ms, scores = {}, {}
            for name, method in [("ours", by_us), ("Prophet", by_prophet)]:
                method(asked[0][0], file, asked[0][1])
                start = time.perf_counter()
                found = pd.concat([method(history, file, days) for history, days in asked])
                ms[name] = 1000 * (time.perf_counter() - start) / len(asked)
                inside = (found["q0.1"] <= actual) & (actual <= found["q0.9"])
                scores[f"{name} MAE"] = float(np.abs(found.forecast - actual).mean())
                scores[f"{name} inside"] = float(inside.mean())
            case = f"{file.parent.name}, {lead} days"
            yield Comparison(
                case, ms["ours"], "Prophet", ms["Prophet"], len(asked), "event days", scores
            )
