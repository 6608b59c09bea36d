"""Tests and decompositions by statsmodels, Theta by SciPy, and SVR by scikit-learn."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.svm import SVR
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import acf, adfuller, kpss, pacf

from . import series

LAGS, HORIZON = 10, 14
# Every so many steps of a decomposition are kept.
THINNING = 9

Cases = list[dict[str, Any]]


def whole_series() -> dict[str, tuple[int, Any]]:
    loaded = {one["name"]: (one["period"], np.array(one["values"])) for one in series.load()}
    return {name: pair for name, pair in loaded.items() if not np.isnan(pair[1]).any()}


def diagnostics() -> Cases:
    warnings.simplefilter("ignore")
    cases = []
    for name, (_, values) in whole_series().items():
        correlations, limits = acf(values, nlags=LAGS, alpha=0.05)
        partial, partial_limits = pacf(values, nlags=LAGS, method="ldb", alpha=0.05)
        case = {
            "series": name,
            "acf": [correlations, limits[:, 1] - correlations],
            "pacf": [partial, partial_limits[:, 1] - partial],
            "ljung_box": acorr_ljungbox(np.diff(values), [LAGS], model_df=2).to_numpy()[0],
            # Level and trend with automatic lags, then level with 3.
            "adf": [adfuller(values, regression=kind)[:3] for kind in ("c", "ct")]
            + [adfuller(values, maxlag=3, autolag=None)[:3]],
            "kpss": [kpss(values, regression=kind)[:3] for kind in ("c", "ct")]
            + [kpss(values, nlags=3)[:3]],
        }
        cases.append(case)
    return cases


def one_season(values: Any, period: int, window: int, robust: bool) -> Any:
    """STL with the settings that Cleveland and others recommend, which are also R's defaults."""
    trend = math.ceil(1.5 * period / (1 - 1.5 / window)) | 1
    low_pass = (period + 1) | 1
    jumps = {"seasonal_jump": window, "trend_jump": trend, "low_pass_jump": low_pass}
    jumps = {key: math.ceil(length / 10) for key, length in jumps.items()}
    stl = STL(values, period, window, trend, low_pass, seasonal_deg=0, robust=robust, **jumps)
    return stl.fit(inner_iter=1, outer_iter=15) if robust else stl.fit(inner_iter=2, outer_iter=0)


def decompositions() -> Cases:
    cases = []
    several = {"azure-cpu": [24, 168], "google-memory": [6, 42]}
    for name, (period, values) in whole_series().items():
        for robust in (False, True) if period > 1 else ():
            # MSTL's loop is written out, as statsmodels' cannot vary the jumps by season.
            periods = several.get(name, [period])
            seasons = np.zeros((len(periods), len(values)))
            for place in list(range(len(periods))) * min(2, len(periods)):
                others = seasons.sum(axis=0) - seasons[place]
                fit = one_season(values - others, periods[place], 11 + 4 * place, robust)
                seasons[place] = fit.seasonal
            parts = np.vstack([fit.trend, seasons])[:, ::THINNING]
            cases.append({"series": name, "periods": periods, "robust": robust, "parts": parts})
    return cases


def theta_forecasts(values: Any, level: float, alpha: float, share: float, extra: int) -> Any:
    """The optimised Theta model as Fiorucci and others write it; share is 1 - 1 / theta."""
    slope, intercept = np.polyfit(np.arange(1, len(values) + 1), values, 1)
    forecasts = []
    for t in range(1, len(values) + extra + 1):
        line = (1 - alpha) ** (t - 1) * intercept + (1 - (1 - alpha) ** t) / alpha * slope
        forecasts.append(level + share * line)
        level += alpha * ((values[t - 1] if t <= len(values) else forecasts[-1]) - level)
    return np.array(forecasts)


def optimised_theta() -> Cases:
    def fit(values: Any) -> Any:
        def cost(x: Any) -> Any:
            return np.log(np.mean((values - theta_forecasts(values, x[0], x[1], x[2], 0)) ** 2))

        bounds = [(None, None), (1e-4, 0.9999), (0, 1)]
        starts = [[0, alpha, 0.5] for alpha in (0.1, 0.5, 0.9)]
        fits = [minimize(cost, start, bounds=bounds, tol=1e-14) for start in starts]
        level, alpha, share = min(fits, key=lambda fit: fit.fun).x
        return theta_forecasts(values, level, alpha, share, HORIZON)[-HORIZON:]

    standard = {name: (y - y.mean()) / y.std() for name, (_, y) in whole_series().items()}
    return [{"series": name, "standardised": fit(values)} for name, values in standard.items()]


def svr() -> Cases:
    cases = []
    for name, c, epsilon, gamma in [("sunspots", 1.0, 0.1, 0.2), ("google-cpu", 20.0, 0.01, 0.05)]:
        values = whole_series()[name][1]
        windows = np.lib.stride_tricks.sliding_window_view(values / values.std(), 6)
        training, test = windows[:-HORIZON], windows[-HORIZON:]
        fit = SVR(C=c, epsilon=epsilon, gamma=gamma, tol=1e-7).fit(training[:, :5], training[:, 5])
        case = {"series": name, "settings": [c, epsilon, gamma], "vectors": len(fit.support_)}
        cases.append(case | {"predictions": fit.predict(test[:, :5])})
    return cases
