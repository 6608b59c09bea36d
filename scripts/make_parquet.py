#!/usr/bin/env python3
"""Writes tests/arrow/files: one small table, as pandas, Polars, DuckDB and Spark each save it.

Needs `pip install -r python/requirements.txt`, and Java for Spark. Every writer keeps its defaults.
"""

import os
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
from pyspark.sql import SparkSession, functions

FILES = Path(__file__).resolve().parents[1] / "tests" / "arrow" / "files"
HOSTS = ["db", "web/1 a=b%"]
HOURS = 72


def points() -> pd.DataFrame:
    """Three days, in which Berlin's clocks go forward. The tests know these values."""
    times = pd.date_range("2026-03-28", periods=HOURS, freq="h", tz="UTC")
    rows = [
        (host, time, 10 * (number + 1) + hour / 8)
        for number, host in enumerate(HOSTS)
        for hour, time in enumerate(times)
    ]
    return pd.DataFrame(rows, columns=["host", "time", "cpu"])


def write_pandas(table: pd.DataFrame) -> None:
    # Shuffled rows keep their old numbers, which become a column.
    table.sample(frac=1, random_state=0).to_parquet(FILES / "pandas-shuffled.parquet")
    local = table.assign(time=table["time"].dt.tz_convert("Europe/Berlin"))
    local = local.astype({"host": "category", "cpu": "float32"}).set_index(["host", "time"])
    local.to_parquet(FILES / "pandas-berlin.parquet")
    wide = table.pivot(index="time", columns="host", values="cpu").tz_localize(None)
    wide.rename_axis(index=None).to_parquet(FILES / "pandas-wide.parquet")
    table.to_parquet(FILES / "pandas-by-host", partition_cols=["host"])


def write_polars(table: pd.DataFrame) -> None:
    frame = pl.from_pandas(table)
    frame.write_parquet(FILES / "polars.parquet")
    local = pl.col("time").dt.convert_time_zone("Europe/Berlin")
    frame.with_columns(local, pl.col("host").cast(pl.Categorical)).write_parquet(
        FILES / "polars-berlin.parquet"
    )
    frame.write_parquet(FILES / "polars-by-host", partition_by="host")


def write_duckdb(table: pd.DataFrame) -> None:
    database = duckdb.connect()
    database.register("points", table)
    query = "SELECT host, time, cpu::DECIMAL(9, 3) AS cpu FROM points ORDER BY time, host"
    database.sql(f"COPY ({query}) TO '{FILES}/duckdb.parquet'")
    database.sql(f"COPY points TO '{FILES}/duckdb-by-host' (FORMAT parquet, PARTITION_BY host)")


def write_spark(table: pd.DataFrame) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    # INT96 holds instants, whatever the session's zone.
    spark = builder.config("spark.sql.session.timeZone", "America/New_York").getOrCreate()
    frame = spark.createDataFrame(table).coalesce(1)
    frame.repartition(3).write.parquet(str(FILES / "spark"))
    frame.write.partitionBy("host").parquet(str(FILES / "spark-by-host"))
    days = frame.withColumn("ds", functions.to_date("time"))
    days.write.partitionBy("ds").parquet(str(FILES / "spark-by-day"))
    spark.stop()


if __name__ == "__main__":
    shutil.rmtree(FILES, ignore_errors=True)
    FILES.mkdir()
    for write in (write_pandas, write_polars, write_duckdb, write_spark):
        write(points())
