from collections.abc import Mapping

import pyarrow as pa

MODEL_COLUMN: str

def plan(input: pa.Schema, settings: Mapping[str, object]) -> tuple[pa.Schema, list[str]]: ...

class Results:
    schema: pa.Schema

    def __init__(
        self,
        points: object,
        models: object | None,
        settings: Mapping[str, object],
        in_any_order: bool,
    ) -> None: ...
    def __iter__(self) -> Results: ...
    def __next__(self) -> pa.RecordBatch: ...
