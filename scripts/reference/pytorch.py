"""Outputs, gradients and Adam's steps of PyTorch's networks, in f64."""

from collections.abc import Callable
from typing import Any

import torch

EXAMPLES, STEPS, FEATURES, OUTPUTS = 37, 6, 2, 2
LEARNING_RATE, L2, CLIP, UPDATES = 0.01, 0.01, 0.1, 5


def lstm() -> list[dict[str, Any]]:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    return [stacked_lstm([5], "Mse"), stacked_lstm([3, 4], "Mae")]


def stacked_lstm(hidden: list[int], loss_name: str) -> dict[str, Any]:
    sizes = zip([FEATURES, *hidden], hidden, strict=False)
    layers = [torch.nn.LSTM(inputs, units, batch_first=True) for inputs, units in sizes]
    head = torch.nn.Linear(hidden[-1], OUTPUTS)
    matrices: list[list[Any]] = [[head.weight, head.bias]]
    for layer in reversed(layers):
        # PyTorch has two biases per gate where one is enough.
        layer.get_parameter("bias_hh_l0").requires_grad_(False).zero_()
        matrices.insert(0, [layer.weight_ih_l0, layer.weight_hh_l0, layer.bias_ih_l0])
    parameters = [part for matrix in matrices for part in matrix]

    def flat(pick: Callable[[Any], Any]) -> torch.Tensor:
        joined = (torch.column_stack([pick(part) for part in matrix]) for matrix in matrices)
        return torch.cat([matrix.flatten() for matrix in joined]).detach()

    inputs = torch.randn(EXAMPLES, STEPS, FEATURES).round(decimals=2)
    targets = torch.randn(EXAMPLES, OUTPUTS).round(decimals=2)
    loss_of = {"Mse": torch.nn.MSELoss(), "Mae": torch.nn.L1Loss()}[loss_name]
    adam = torch.optim.Adam(parameters, lr=LEARNING_RATE, weight_decay=L2)
    case: dict[str, Any] = {
        "input": {"steps": STEPS, "features": FEATURES},
        "layers": [
            *({"Lstm": n} for n in hidden[:-1]),
            {"LstmLast": hidden[-1]},
            {"Dense": OUTPUTS},
        ],
        "loss": loss_name,
        "settings": [LEARNING_RATE, L2, CLIP],
        "inputs": inputs.flatten(),
        "targets": targets.flatten(),
        "weights": flat(lambda part: part),
        "losses": [],
    }
    for _ in range(UPDATES):
        sequence = inputs
        for layer in layers:
            sequence = layer(sequence)[0]
        outputs = head(sequence[:, -1])
        loss = loss_of(outputs, targets)
        adam.zero_grad()
        loss.backward()
        case.setdefault("outputs", outputs.flatten())
        case.setdefault("gradient", flat(lambda part: part.grad))
        case["losses"].append(loss.item())
        torch.nn.utils.clip_grad_norm_(parameters, CLIP)
        adam.step()
    return case | {"trained": flat(lambda part: part)}
