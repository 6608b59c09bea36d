"""Builds in PyTorch the network that a list of our layers describes, as serde writes them."""

from typing import Any

import torch
from torch import Tensor, nn

RECURRENT = {"Lstm": nn.LSTM, "Gru": nn.GRU, "Rnn": nn.RNN}
ACTIVATIONS = {
    "Relu": torch.relu,
    "Tanh": torch.tanh,
    "Sigmoid": torch.sigmoid,
    "Morlet": lambda x: torch.cos(1.75 * x) * torch.exp(-x * x / 2),
}


class Step(nn.Module):  # type: ignore[misc, unused-ignore]
    """One layer, on examples x steps x features."""

    def __init__(self, layer: Any, features: int) -> None:
        super().__init__()
        self.size: Any
        [(self.kind, self.size)] = layer.items() if isinstance(layer, dict) else [(layer, None)]
        self.inner: Any = None
        self.only_last = False
        if self.kind in RECURRENT:
            self.inner = RECURRENT[self.kind](features, self.size, batch_first=True)
        elif self.kind == "Dense":
            self.inner = nn.Linear(features, self.size)
        elif self.kind == "Conv1d":
            self.inner = nn.Conv1d(features, *self.size.values())
        elif self.kind == "MaxPool":
            self.inner = nn.MaxPool1d(*self.size.values())
        elif self.kind == "BatchNorm":
            self.inner = nn.BatchNorm1d(features)
        elif self.kind == "Dropout":
            self.inner = nn.Dropout(self.size)

    def forward(self, x: Tensor) -> Any:
        match self.kind:
            case "Lstm" | "Gru" | "Rnn":
                sequence, state = self.inner(x)
                last = state[0] if self.kind == "Lstm" else state
                return last.transpose(0, 1) if self.only_last else sequence
            case "Dense" | "Dropout":
                return self.inner(x)
            case "Conv1d" | "MaxPool" | "BatchNorm":
                return self.inner(x.transpose(1, 2)).transpose(1, 2)
            case "Activation":
                return ACTIVATIONS[self.size](x)
            case "Parallel":
                return torch.cat([branch(x) for branch in self.inner], dim=2)
            case "Last":
                return x[:, -self.size :]
            case "Select":
                return x[:, :, self.size["start"] : self.size["end"]]
            case "Reverse":
                return x.flip(1)
            case "Flatten":
                return x.flatten(1).unsqueeze(1)
            case "Unflatten":
                return x.reshape(len(x), self.size, -1)
            case _:
                return x[:, -1:].expand(-1, self.size, -1)

    def matrices(self) -> list[list[Tensor]]:
        """Its weights as our matrices, each a list of blocks of columns."""
        inner = self.inner
        match self.kind:
            case "Lstm" | "Rnn":
                return [[inner.weight_ih_l0, inner.weight_hh_l0, inner.bias_ih_l0]]
            case "Gru":
                return [
                    [inner.weight_ih_l0, inner.bias_ih_l0],
                    [inner.weight_hh_l0, inner.bias_hh_l0],
                ]
            case "Dense" | "Conv1d":
                return [[inner.weight, inner.bias]]
            case "BatchNorm":
                rows = (inner.weight, inner.bias, inner.running_mean, inner.running_var)
                return [[row] for row in rows]
            case _:
                return []


def build(layers: list[Any], example: Tensor) -> nn.Sequential:
    """`example` is an input, from which each layer's size follows."""
    steps: list[Step] = []
    for layer in layers:
        # Taking the final state spares PyTorch a gradient for every other step.
        if layer == {"Last": 1} and steps and steps[-1].kind in RECURRENT:
            steps[-1].only_last = True
            example = example[:, -1:]
            continue
        step = Step(layer, example.shape[2])
        if step.kind == "Parallel":
            step.inner = nn.ModuleList(build(branch, example) for branch in step.size)
        with torch.no_grad():
            example = step.eval()(example)
        steps.append(step)
    return nn.Sequential(*steps).train()


def steps_of(network: nn.Module) -> list[Step]:
    return [module for module in network.modules() if isinstance(module, Step)]
