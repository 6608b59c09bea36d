"""Outputs, gradients and optimiser steps of PyTorch's networks, in f64."""

from collections.abc import Callable
from typing import Any

import torch
from torch_layers import build, steps_of

STEPS, FEATURES, TARGETS = 6, 2, 2
LEARNING_RATE, L2, CLIP, UPDATES = 0.01, 0.01, 0.1, 5
LEVELS = [0.2, 0.9]
LAST = {"Last": 1}

OPTIMISERS: dict[str, Any] = {
    "Adam": torch.optim.Adam,
    "Adagrad": torch.optim.Adagrad,
    "Sgd": lambda *args, **settings: torch.optim.SGD(*args, momentum=0.5, **settings),
}


def activation(name: str) -> dict[str, str]:
    return {"Activation": name}


def networks() -> list[dict[str, Any]]:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    both_ways = {"Parallel": [[{"Lstm": 2}], ["Reverse", {"Gru": 3}, "Reverse"]]}
    convolution = {"Conv1d": {"filters": 4, "kernel": 2, "stride": 1}}
    pool = {"MaxPool": {"size": 2, "stride": 2}}
    normed = ["BatchNorm", {"Dense": 3}, activation("Tanh"), "BatchNorm", activation("Sigmoid")]
    return [
        run([{"Lstm": 5}, LAST], "Mse", "Adam"),
        run([{"Lstm": 3}, {"Lstm": 4}, LAST], "Mae", "Adam"),
        run([{"Gru": 4}, LAST, {"Repeat": 3}, {"Rnn": 3}, LAST], "Quantiles", "Sgd"),
        run([both_ways, {"Last": 2}, "Flatten", activation("Morlet")], "Mse", "Adagrad"),
        run([convolution, activation("Relu"), pool, "Flatten"], "Mse", "Adam"),
        # One whole shard, so that the batch's statistics are the shard's.
        run([*normed, "Flatten"], "Mse", "Sgd", examples=32),
    ]


def loss_of(name: str, outputs: Any, targets: Any) -> Any:
    errors = targets.unsqueeze(2) - outputs.reshape(*targets.shape, -1)
    if name == "Quantiles":
        levels = torch.tensor(LEVELS)
        return torch.maximum(levels * errors, (levels - 1) * errors).mean()
    return (errors.square() if name == "Mse" else errors.abs()).mean()


def run(body: list[Any], loss_name: str, optimiser_name: str, examples: int = 37) -> dict[str, Any]:
    inputs = torch.randn(examples, STEPS, FEATURES).round(decimals=2)
    targets = torch.randn(examples, TARGETS).round(decimals=2)
    layers = [*body, {"Dense": TARGETS * (len(LEVELS) if loss_name == "Quantiles" else 1)}]
    network = build(layers, inputs)
    for step in steps_of(network):
        if step.kind in ("Lstm", "Rnn"):
            # PyTorch has two biases per gate where one is enough.
            step.inner.bias_hh_l0.requires_grad_(False).zero_()
    parameters = [part for part in network.parameters() if part.requires_grad]

    def flat(pick: Callable[[Any], Any]) -> torch.Tensor:
        def block(part: Any) -> Any:
            # Our convolution's columns go step by step, and PyTorch's feature by feature.
            return pick(part).transpose(1, 2).flatten(1) if part.dim() == 3 else pick(part)

        matrices = (matrix for step in steps_of(network) for matrix in step.matrices())
        return torch.cat(
            [torch.column_stack([*map(block, m)]).flatten() for m in matrices]
        ).detach()

    case: dict[str, Any] = {
        "input": {"steps": STEPS, "features": FEATURES},
        "layers": layers,
        "loss": loss_name,
        "optimiser": {"Sgd": {"momentum": 0.5}} if optimiser_name == "Sgd" else optimiser_name,
        "settings": [LEARNING_RATE, L2, CLIP],
        "inputs": inputs.flatten(),
        "targets": targets.flatten(),
        "weights": flat(lambda part: part),
        "outputs": network.eval()(inputs).flatten(),
        "losses": [],
    }
    optimiser = OPTIMISERS[optimiser_name](parameters, lr=LEARNING_RATE, weight_decay=L2)
    for _ in range(UPDATES):
        loss = loss_of(loss_name, network.train()(inputs), targets)
        optimiser.zero_grad()
        loss.backward()
        case.setdefault("gradient", flat(lambda part: 0 * part if part.grad is None else part.grad))
        case["losses"].append(loss.item())
        torch.nn.utils.clip_grad_norm_(parameters, CLIP)
        optimiser.step()
    return case | {"trained": flat(lambda part: part)}
