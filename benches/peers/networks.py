"""Networks against PyTorch: a whole training step (forward, backward, Adam), or one prediction.

The two sides take turns, and each reports the best of its rounds' medians. Ours also clips the
gradient, which PyTorch is spared.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from harness import Comparison, Settings, run_rust

ROUNDS = 5
SECONDS_PER_ROUND = 0.6


@dataclass
class Case:
    steps: int
    inputs: int
    hidden: int
    threads: int = 1
    train: bool = True


CASES = {
    "h20": Case(5, 1, 20),
    "h64": Case(48, 4, 64),
    "h120": Case(48, 4, 120),
    "h250": Case(50, 1, 250),
    "h250-2t": Case(50, 1, 250, threads=2),
    "infer": Case(48, 4, 64, train=False),
}


def median_ms(work: Callable[[], object]) -> float:
    end = time.perf_counter() + SECONDS_PER_ROUND
    times: list[float] = []
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def pytorch_ms(case: Case, inputs: torch.Tensor, targets: torch.Tensor) -> float:
    torch.set_num_threads(case.threads)
    torch.set_flush_denormal(True)
    lstm = torch.nn.LSTM(case.inputs, case.hidden, batch_first=True)
    head = torch.nn.Linear(case.hidden, 1)
    adam = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=0.001, fused=True)

    def predict() -> torch.Tensor:
        outputs: torch.Tensor = head(lstm(inputs)[1][0][0])
        return outputs

    def step() -> None:
        adam.zero_grad()
        torch.nn.functional.mse_loss(predict(), targets).backward()
        adam.step()

    if case.train:
        return median_ms(step)
    with torch.inference_mode():
        return median_ms(predict)


def compare(settings: Settings) -> Iterator[Comparison]:
    torch.manual_seed(0)
    for name, case in CASES.items():
        if not settings.wants(name):
            continue
        batch = 64 if case.train else 1
        inputs, targets = torch.randn(batch, case.steps, case.inputs), torch.randn(batch, 1)
        job = {
            "input": {"steps": case.steps, "features": case.inputs},
            "layers": [{"LstmLast": case.hidden}, {"Dense": 1}],
            "batch": batch,
            "train": case.train,
            "inputs": inputs.flatten().tolist(),
            "targets": targets.flatten().tolist(),
            "seconds": SECONDS_PER_ROUND,
        }
        rounds = [
            (run_rust("network", job, case.threads)["ms"], pytorch_ms(case, inputs, targets))
            for _ in range(ROUNDS)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        yield Comparison(name, ours, "PyTorch", theirs)
