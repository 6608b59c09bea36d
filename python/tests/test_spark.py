"""On a cluster, the results are those of a single process."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cluster
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fleets import fleet, rows, shuffled
from pyspark.sql import functions
from timeseries_forecast import by_step, forecast, write_models

ASK = {"horizon": "12h", "threshold": 72, "save_models": True}
HOSTS = 24


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """The latest is last."""
    started = [cluster.start(tmp_path_factory.mktemp("spark"))]
    yield started
    started[-1].stop()


@pytest.fixture
def spark(sessions):
    session = sessions[-1].newSession()
    session.conf.set("spark.sql.shuffle.partitions", 4)
    session.conf.set("spark.sql.adaptive.enabled", False)
    return session


def test_any_partitioning_gives_the_results_of_one_process(spark):
    points = fleet(HOSTS)
    expected = rows(forecast(points, **ASK))
    frame = spark.createDataFrame(shuffled(points))
    for before, partitions, batch in [
        (frame.coalesce(1), 1, 10_000),
        (frame.repartition(5), 3, 7),
        (frame.repartitionByRange(3, "time"), 40, 100),
    ]:
        spark.conf.set("spark.sql.shuffle.partitions", partitions)
        spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", batch)
        assert rows(forecast(before, **ASK).toArrow()) == expected


def test_a_bad_series_gives_a_row_with_its_error(spark):
    lonely, pasted = fleet(3).slice(240, 1), fleet(2).slice(120)
    pasted = pasted.set_column(2, "cpu", fleet(1)["cpu"])
    points = pa.concat_tables([fleet(2), lonely, pasted])
    results = forecast(spark.createDataFrame(points), horizon=2)
    good, twice, short = rows(results.toArrow())
    assert [good] == rows(forecast(fleet(1), horizon=2))
    assert "several different values" in twice["error"] and twice["forecast"] is None
    assert "too short" in short["error"]
    assert rows(by_step(results).toArrow()) == rows(by_step(forecast(points, horizon=2)))


def test_other_types_of_ids_and_times(spark):
    frame = spark.createDataFrame(fleet(3)).withColumns(
        {
            "disk": functions.hash("host"),
            "local": functions.col("time").cast("timestamp_ntz"),
            "unix": functions.unix_seconds("time"),
            "cpu.percent": functions.col("cpu").cast("decimal(6, 2)"),
        }
    )
    for times in ("local", "unix"):
        ask = {"id": ["host", "disk"], "time": times, "value": "cpu.percent", "threshold": "60%"}
        assert rows(forecast(frame, **ask).toArrow()) == rows(forecast(frame.toArrow(), **ask))
    one = frame.filter("host = 'host-000'").select("time", "cpu")
    assert forecast(one).toArrow().to_pylist() == forecast(one.toArrow()).to_pylist()


def ancestors(process):
    while process > 1:
        status = Path(f"/proc/{process}/stat").read_text()
        process = int(status.rpartition(")")[2].split()[1])
        yield process


def executor_above(worker):
    """The JVM that runs this Python worker. It must be one that this test started."""
    for process in ancestors(worker):
        if b"CoarseGrainedExecutorBackend" in Path(f"/proc/{process}/cmdline").read_bytes():
            assert os.getpid() in ancestors(process)
            return process
    raise AssertionError("no executor runs this worker")


def test_killing_an_executor_in_the_middle_of_a_task_changes_no_result(spark, tmp_path):
    held, released = tmp_path / "held", tmp_path / "released"

    def hold_one_task(batches):
        """Runs after the forecast in the same task, which has given its first results by then."""
        for batch in batches:
            yield batch
            try:
                held.symlink_to(str(os.getpid()))
            except FileExistsError:
                continue
            while not released.exists():
                time.sleep(0.05)

    points = fleet(2 * HOSTS)
    results = forecast(spark.createDataFrame(shuffled(points)).repartition(4), **ASK)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(results.mapInArrow(hold_one_task, results.schema).toArrow)
        try:
            while not held.is_symlink():
                assert not job.done(), job.result()
                time.sleep(0.05)
            os.kill(executor_above(int(held.readlink().name)), signal.SIGKILL)
        finally:
            released.touch()
        assert rows(job.result()) == rows(forecast(points, **ASK))


def test_a_new_application_resumes_from_parquet_with_new_points_only(sessions, spark, tmp_path):
    history, latest = fleet(HOSTS, range(96)), fleet(HOSTS - 1, range(96, 120))
    forecast(spark.createDataFrame(history), **ASK).write.parquet(str(tmp_path / "models"))
    spark.stop()
    sessions.append(spark := cluster.start(tmp_path / "spark"))

    models = spark.read.parquet(str(tmp_path / "models"))
    with pytest.raises(ValueError, match="the models have the ids"):
        forecast(spark.createDataFrame(latest), models=models, id=[])
    resumed = forecast(spark.createDataFrame(latest), models=models, **ASK).toArrow()
    assert rows(resumed) == rows(forecast(latest, models=pq.read_table(tmp_path / "models"), **ASK))
    anew = forecast(pa.concat_tables([history, latest]), **ASK)
    forecasts = ["host", "ds", "forecast", "q0_1", "q0_9", "error"]
    assert rows(resumed.select(forecasts)) == rows(anew.select(forecasts))


def test_models_go_through_a_fleets_file_and_events_reach_the_workers(spark, tmp_path):
    events = tmp_path / "events.csv"
    events.write_text("holiday,ds,factor\nsale,2026-01-10,2\n")
    first = forecast(spark.createDataFrame(fleet(3, range(100))), save_models=True)
    write_models(first, tmp_path / "models")
    later = spark.createDataFrame(fleet(3, range(90, 120)))
    resumed = forecast(later, models=tmp_path / "models", events=events, horizon=6)
    expected = forecast(fleet(3), events=events, horizon=6)
    assert rows(resumed.drop("saved_model").toArrow()) == rows(expected)
