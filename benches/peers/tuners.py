"""The tuner against rustuna, Optuna and Hyperopt with their default TPEs, and random search."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import hyperopt
import numpy as np
import objectives
import optuna
import rustuna
from harness import Comparison, Settings, run_rust
from hyperopt import hp

SEEDS, TRIALS = 30, 100
OVERHEAD_SEEDS, OVERHEAD_TRIALS = 9, 1000
Objective = Callable[[Any], float]

NETWORK = {
    "rate": hp.loguniform("rate", math.log(1e-5), 0),
    "units": hp.uniformint("units", 4, 256),
    "gate": hp.choice("gate", ["relu", "tanh", "sigmoid"]),
}
KINDS = [
    {"kind": "linear", "penalty": hp.loguniform("penalty", math.log(1e-4), math.log(1e2))},
    {"kind": "tree", "depth": hp.uniformint("depth", 1, 16)},
    {"kind": "network"} | NETWORK,
]
# Hyperopt needs each space spelt out in advance, here as a list of dictionaries to join.
SPACES: dict[str, list[Any]] = {
    "branin": [{"x": hp.uniform("x", -5, 10), "y": hp.uniform("y", 0, 15)}],
    "hartmann6": [{f"x{axis}": hp.uniform(f"x{axis}", 0, 1) for axis in range(6)}],
    "mixed": [{"share": hp.uniform("share", 0, 1)}, hp.choice("kind", KINDS)],
}


def by_optuna(objective: Objective, sampler: Any, trials: int = TRIALS) -> float:
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, trials)
    return study.best_value


def by_hyperopt(case: str, seed: int) -> float:
    def score(parts: list[dict[str, Any]]) -> float:
        values = {name: value for part in parts for name, value in part.items()}
        return getattr(objectives, case)(optuna.trial.FixedTrial(values))

    trials, random = hyperopt.Trials(), np.random.default_rng(seed)
    search = hyperopt.tpe.suggest
    hyperopt.fmin(score, SPACES[case], search, TRIALS, trials=trials, rstate=random, verbose=False)
    return min(trials.losses())


def by_rustuna(objective: Objective, seed: int, trials: int) -> float:
    study = rustuna.create_study(sampler=rustuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, trials)
    return float(study.best_trial.value)


def regrets(case: str, seeds: int, trials: int) -> Comparison:
    objective = getattr(objectives, case)
    peers: dict[str, Callable[[int], float]] = {
        "rustuna": lambda seed: by_rustuna(objective, seed, trials),
        "optuna": lambda seed: by_optuna(objective, optuna.samplers.TPESampler(seed=seed), trials),
    }
    if case in SPACES:
        peers["hyperopt"] = lambda seed: by_hyperopt(case, seed)
        peers["random"] = lambda seed: by_optuna(objective, optuna.samplers.RandomSampler(seed))
    ours = run_rust("tune", {"objective": case, "seeds": seeds, "trials": trials})
    scores, times = {"ours": statistics.median(ours["regrets"])}, {}
    for name, search in peers.items():
        start = time.perf_counter()
        scores[name] = statistics.median(search(seed) for seed in range(seeds))
        times[name] = 1000 * (time.perf_counter() - start) / seeds
    peer = min((name for name in times if name != "random"), key=times.__getitem__)
    return Comparison(case, ours["ms"], peer, times[peer], None, "median regret", scores, times)


def compare(settings: Settings) -> Iterator[Comparison]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    yield from (regrets(case, SEEDS, TRIALS) for case in SPACES if settings.wants(case))
    if settings.wants("sphere"):
        yield regrets("sphere", OVERHEAD_SEEDS, OVERHEAD_TRIALS)
