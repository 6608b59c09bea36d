#!/usr/bin/env python3
"""Trains the network of a paper's headline row again in PyTorch, on the same windows.

    cargo run --release --example n_lstm -- --full --data FILE --export row.json
    benches/peers/retrain.py row.json [--seeds N]

The weights start as PyTorch draws them, so only the means can agree.
"""

import argparse
import copy
import json
import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch_layers import build

BATCH = 64
PATIENCE = 10
AUTOENCODER_EPOCHS = 10


def rmse(actual: Tensor, forecast: Tensor) -> float:
    return float((actual - forecast).square().nanmean().sqrt())


def mape(actual: Tensor, forecast: Tensor) -> float:
    return float(((actual - forecast) / actual).abs().nanmean())


def r_squared(actual: Tensor, forecast: Tensor) -> float:
    return 1 - (rmse(actual, forecast.clamp(min=0)) / rmse(actual, actual.nanmean())) ** 2


@dataclass(frozen=True)
class Recipe:
    metric: Callable[[Tensor, Tensor], float]
    optimiser: Any
    rate: float
    l2: float = 0.0
    held_out: float = 0.0
    takes_ratios: bool = False


RECIPES = {
    "n_lstm": Recipe(rmse, torch.optim.Adam, 0.001),
    "crystal_lp": Recipe(mape, torch.optim.Adam, 0.001, 1e-5, 1 / 9, takes_ratios=True),
    "ae_bilstm": Recipe(r_squared, torch.optim.Adagrad, 0.02),
}


def windows(row: Any, task: Any, steps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The inputs and the targets of these steps, and what each was divided by."""
    columns = torch.tensor(task["columns"], dtype=torch.float64).T
    inputs = columns[steps[:, None] - row["lag"] * torch.arange(row["window"], 0, -1)]
    divisors = torch.ones(len(steps), dtype=torch.float64)
    if RECIPES[row["paper"]].takes_ratios:
        least = 0.1 * float(columns[: task["trained"], 0].abs().mean())
        divisors = inputs[:, 0, 0].abs().clamp(min=least)
    scaled = inputs / divisors[:, None, None]
    return scaled.float(), (columns[steps, 0] / divisors).float(), divisors


def train(network: nn.Module, inputs: Tensor, targets: Tensor, recipe: Recipe, epochs: int) -> None:
    def loss(rows: Tensor) -> Any:
        return nn.functional.mse_loss(network(inputs[rows]).flatten(), targets[rows].flatten())

    optimiser = recipe.optimiser(network.parameters(), recipe.rate, weight_decay=recipe.l2)
    count = len(inputs) - math.ceil(recipe.held_out * len(inputs))
    best = (math.inf, 0, network.state_dict())
    for epoch in range(epochs):
        network.train()
        for rows in torch.randperm(count).tensor_split(math.ceil(count / BATCH)):
            optimiser.zero_grad()
            loss(rows).backward()
            optimiser.step()
        network.eval()
        if recipe.held_out:
            with torch.no_grad():
                validation = float(loss(torch.arange(count, len(inputs))))
            if validation < best[0]:
                best = (validation, epoch, copy.deepcopy(network.state_dict()))
            elif epoch - best[1] >= PATIENCE:
                break
    if recipe.held_out:
        network.load_state_dict(best[2])


def run(row: Any, seed: int) -> float:
    torch.manual_seed(seed)
    recipe, first = RECIPES[row["paper"]], row["window"] * row["lag"]
    seen = [task for task in row["tasks"] if task["trained"]]
    parts = [windows(row, task, torch.arange(first, task["trained"])) for task in seen]
    inputs, targets = (torch.cat([part[place] for part in parts]) for place in (0, 1))

    network = build(row["layers"], inputs[:2])
    kinds = [step.kind for step in network]
    if "Unflatten" in kinds:
        autoencoder = network[: kinds.index("Unflatten") + 1]
        train(autoencoder, inputs, inputs, recipe, min(row["epochs"], AUTOENCODER_EPOCHS))
    train(network, inputs, targets, recipe, row["epochs"])

    def score(task: Any) -> float:
        steps = torch.arange(task["tested"]["start"], task["tested"]["end"])
        tested, _, divisors = windows(row, task, steps)
        actual = torch.tensor([math.nan if y is None else y for y in task["actual"]])
        with torch.no_grad():
            return recipe.metric(actual[steps], network(tested).flatten() * divisors)

    return statistics.mean(map(score, row["tasks"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    row = json.loads(arguments.row.read_text())
    theirs = [run(row, seed) for seed in range(arguments.seeds)]
    for name, scores in (("ours", row["ours"]), (f"PyTorch {torch.__version__}", theirs)):
        metric = RECIPES[row["paper"]].metric.__name__
        each = ", ".join(f"{score:.4g}" for score in scores)
        print(f"{name}: {metric} {statistics.mean(scores):.4g}, the mean of {each}")


if __name__ == "__main__":
    main()
