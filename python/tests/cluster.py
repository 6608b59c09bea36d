"""Spark with two executor processes on this machine, which listen on 127.0.0.1 alone."""

import os
import sys

from pyspark.sql import SparkSession

EXECUTORS = 2
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.master.rest.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
}


def start(home):
    """Its scratch files go into the folder `home`."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master(f"local-cluster[{EXECUTORS},1,1024]")
    return builder.config(map=SETTINGS | {"spark.local.dir": str(home)}).getOrCreate()
