"""Test functions for tuners. Each returns its regret: the value less the known minimum."""

import math
from typing import Protocol


class Trial(Protocol):
    """The part of Optuna's trial that the functions use."""

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = False) -> float: ...
    def suggest_int(self, name: str, low: int, high: int) -> int: ...
    def suggest_categorical(self, name: str, choices: list[str]) -> str: ...


def branin(trial: Trial) -> float:
    x, y = trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)
    valley = y - 5.1 / (4 * math.pi**2) * x * x + 5 / math.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10 - 5 / (4 * math.pi)


DEPTHS = [1.0, 1.2, 3.0, 3.2]
STEEPNESS = [
    [10, 3, 17, 3.5, 1.7, 8],
    [0.05, 10, 17, 0.1, 8, 14],
    [3, 3.5, 1.7, 10, 17, 8],
    [17, 8, 0.05, 10, 0.1, 14],
]
CENTRES = [
    [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
    [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
    [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
    [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
]


def hartmann6(trial: Trial) -> float:
    point = [trial.suggest_float(f"x{axis}", 0, 1) for axis in range(6)]
    return 3.32237 - sum(
        depth * math.exp(-sum(s * (x - c) ** 2 for s, x, c in zip(steep, point, at, strict=True)))
        for depth, steep, at in zip(DEPTHS, STEEPNESS, CENTRES, strict=True)
    )


def mixed(trial: Trial) -> float:
    """Shaped like the choice of a model: each kind has its own settings and its own best."""
    shared = (trial.suggest_float("share", 0, 1) - 0.3) ** 2
    match trial.suggest_categorical("kind", ["linear", "tree", "network"]):
        case "linear":
            penalty = math.log10(trial.suggest_float("penalty", 1e-4, 1e2, log=True))
            return shared + 0.6 + 0.1 * (penalty + 1) ** 2
        case "tree":
            return shared + 0.3 + 0.03 * (trial.suggest_int("depth", 1, 16) - 6) ** 2
        case _:
            rate = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True))
            units = math.log2(trial.suggest_int("units", 4, 256))
            gate = trial.suggest_categorical("gate", ["relu", "tanh", "sigmoid"])
            cost = {"relu": 0.1, "tanh": 0.0, "sigmoid": 0.3}[gate]
            return shared + cost + 0.2 * (rate + 2.5) ** 2 + 0.1 * (units - 6) ** 2


def sphere(trial: Trial) -> float:
    return sum(trial.suggest_float(f"x{axis}", -5, 5) ** 2 for axis in range(10))
