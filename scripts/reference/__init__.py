"""One module or R script per kind of reference value."""

import sys
from pathlib import Path

# The networks are built in PyTorch by the code that the benchmarks use.
sys.path.append(str(Path(__file__).resolve().parents[2] / "benches" / "peers"))
