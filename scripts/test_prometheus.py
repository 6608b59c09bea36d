#!/usr/bin/env python3
"""Runs the recipe of docs/monitoring.md against a real Prometheus, on 127.0.0.1.

It backfills a history, queries it, forecasts it, serves the answers and waits for the alert.
Then it backfills the forecasts and queries them back.

    scripts/test_prometheus.py FORECAST_PROGRAM

`prometheus` and `promtool` come from PATH, or else from Debian's package, which is only unpacked.
"""

import contextlib
import csv
import functools
import http.server
import json
import os
import random
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

MANUAL = Path(__file__).resolve().parents[1] / "docs" / "monitoring.md"
HOUR, DAY, SIZE = 3600, 86_400, 500 * 2**30
AWKWARD = 'C:\\data "ü" <b>\n{x=1},#'
# By mount point: the share that is free now, and the share that is lost each day.
DISKS = {AWKWARD: (0.18, 0.01), "/slow": (0.35, 0.01), "/calm": (0.5, 0.0)}


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)


def shell(script: str) -> None:
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, script + done.stdout + done.stderr


def history(now: int) -> str:
    """Four weeks as OpenMetrics, every five minutes, so that any query finds a sample."""
    rng, lines = random.Random(0), []
    for metric in ["avail", "size"]:
        for mount, (free, loss) in DISKS.items():
            labels = (
                f'job="node",instance="db:9100",mountpoint={json.dumps(mount, ensure_ascii=False)}'
            )
            for age in range(28 * DAY, 0, -300):
                share = free + loss * age / DAY + rng.gauss(0, 0.0005) if metric == "avail" else 1
                name = f"node_filesystem_{metric}_bytes"
                lines.append(f"{name}{{{labels}}} {SIZE * share:.0f} {now - age}\n")
    return "".join(lines) + "# EOF\n"


def wait_for(what: str, attempt: Callable[[], Any]) -> Any:
    for _ in range(600):
        with contextlib.suppress(OSError):
            if found := attempt():
                return found
        time.sleep(0.1)
    raise TimeoutError(what)


def query(server: str, promql: str, at: float | None = None) -> list[dict[str, Any]]:
    parameters = urllib.parse.urlencode({"query": promql, "time": at or time.time()})
    with urllib.request.urlopen(f"{server}/api/v1/query?{parameters}") as response:
        return json.load(response)["data"]["result"]


@contextlib.contextmanager
def prometheus(command: str) -> Iterator[str]:
    """Runs `command`, which ends in its address, on a free port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    words = shlex.split(re.sub(r"127\.0\.0\.1:\d+$", address, command.replace("\\\n", "").strip()))
    with subprocess.Popen([*words, "--log.level=error"]) as process:
        try:
            wait_for("Prometheus did not start", lambda: query(f"http://{address}", "1"))
            yield f"http://{address}"
        finally:
            process.terminate()


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    extensions_map = {".prom": "text/plain; version=0.0.4"}

    def log_message(self, *_: Any) -> None:
        pass


def check_the_alert(recipe: str) -> None:
    Path("served").mkdir()
    handler = functools.partial(QuietHandler, directory="served")
    web = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=web.serve_forever, daemon=True).start()
    config, rules = blocks("yaml")
    config = config.replace("localhost:8000", f"127.0.0.1:{web.server_port}")
    config += "global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
    Path("forecast.rules.yml").write_text(rules)

    Path("prometheus.yml").write_text(config)
    options = "--config.file=prometheus.yml --storage.tsdb.path=data"
    options += " --storage.tsdb.retention.time=1y"
    with prometheus(f"prometheus {options} --web.listen-address=127.0.0.1:0") as server:

        def firing() -> list[dict[str, str]]:
            return [alert["metric"] for alert in query(server, 'ALERTS{alertstate="firing"}')]

        (silence,) = wait_for("no alert on a missing forecast", firing)
        assert silence["alertname"] == "ForecastIsIncomplete"
        shell(f"PROMETHEUS={server}\n{recipe}promtool check metrics < served/forecast.prom")
        wait_for("the forecast stayed incomplete", lambda: firing() and silence not in firing())
        (alert,) = firing()
        assert alert["alertname"] == "DiskFillsWithinTwoWeeks"
        assert (alert["job"], alert["instance"], alert["mountpoint"]) == (
            "node",
            "db:9100",
            AWKWARD,
        )

        waits = query(server, 'forecast_time_to_threshold_seconds{probability="0.5"} / 86400')
        days = {wait["metric"]["mountpoint"]: float(wait["value"][1]) for wait in waits}
        assert abs(days[AWKWARD] - 8) < 1 and abs(days["/slow"] - 25) < 2, days
        assert days["/calm"] == float("inf")
    web.shutdown()


def check_the_backfill(recipe: str) -> None:
    create, serve = recipe.split("\n", 1)
    shell(create)
    with Path("forecasts.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "data" in row["unique_id"]]
    columns = {"0.1": "q0.1", "0.5": "forecast", "0.9": "q0.9"}
    with prometheus(serve) as server:
        for row in (rows[0], rows[200], rows[-1]):
            at = datetime.fromisoformat(row["ds"]).timestamp() + HOUR / 2
            values = {
                sample["metric"]["probability"]: float(sample["value"][1])
                for sample in query(server, "last_over_time(forecast_value[1h])", at)
                if sample["metric"]["mountpoint"] == AWKWARD
            }
            assert values == {level: float(row[column]) for level, column in columns.items()}, row


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if not shutil.which("prometheus"):
            shell("apt-get download prometheus && dpkg --extract prometheus*.deb debian")
        folders = [str(program.parent), os.environ["PATH"], f"{folder}/debian/usr/bin"]
        os.environ.update(PATH=os.pathsep.join(folders), no_proxy="127.0.0.1")
        Path("history.om").write_text(history(int(time.time())), encoding="utf-8")
        shell(
            "promtool tsdb create-blocks-from openmetrics --max-block-duration=744h history.om data"
        )
        forecast, backfill = blocks("sh")
        check_the_alert(forecast)
        check_the_backfill(backfill)
    print("the alert fired, and the forecasts came back unchanged")


if __name__ == "__main__":
    main()
