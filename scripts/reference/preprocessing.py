"""Preprocessing by pandas and SciPy, on seeded random data."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import interpolate, stats

GAPS = [0, 1, 12, 25, 40, 59]


def cases() -> list[dict[str, Any]]:
    random = np.random.default_rng(6)
    whole = pd.Series(np.exp(random.normal(3, 0.3, 60)) + 20 * np.sin(np.arange(60) / 5) + 20)
    whole[[7, 33]] = [150, 1]
    gappy = whole.mask(whole.index.isin(GAPS))
    low, high = gappy.quantile([0.25, 0.75])
    reach, deviation = 1.5 * (high - low), gappy.std(ddof=0)
    lagrange = gappy.interpolate(limit_direction="both")
    for gap in GAPS[2:-1]:
        around = np.array([-3, -2, -1, 1, 2, 3])
        lagrange[gap] = interpolate.BarycentricInterpolator(around, whole[gap + around])(0)
    other = whole**2 + random.normal(0, 900, 60)

    seconds = np.sort(random.integers(0, 600, 60))
    samples = pd.Series(whole.to_numpy(), pd.to_datetime(seconds, unit="s")).resample("20s")
    results = {
        "whole": whole,
        "gappy": gappy,
        "forward": gappy.ffill().bfill(),
        "mean": gappy.fillna(gappy.mean()),
        "linear": gappy.interpolate(limit_direction="both"),
        "lagrange": lagrange,
        "box plot": gappy.where(gappy.between(low - reach, high + reach)),
        "2 sigma": gappy.where((gappy - gappy.mean()).abs() <= 2 * deviation),
        "log": np.log(gappy),
        "box-cox 0.3": stats.boxcox(whole, 0.3),
        "box-cox auto": stats.boxcox(whole / stats.gmean(whole))[0],
        "difference 3": gappy.diff(3),
        "other": other,
        "correlations": pd.DataFrame({"a": gappy, "b": other}).corr().to_numpy().ravel(),
        "seconds": seconds.astype(float),
        "Mean": samples.mean(),
        "Sum": samples.sum(min_count=1),
        "Max": samples.max(),
        "Last": samples.last(),
    }
    return [{"name": name, "values": np.asarray(values)} for name, values in results.items()]
