"""Runs benchmark programs, and turns their JSON into Markdown tables."""

import json
import math
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


class Timings:
    """The runs of each benchmark, by its name less the first part. Times are in nanoseconds."""

    def __init__(self) -> None:
        self.runs: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.rows: dict[str, float] = {}

    def add(self, report: dict[str, Any]) -> None:
        for run in report["benchmarks"]:
            if run.get("error_occurred"):
                sys.exit(f"{run['name']}: {run['error_message']}")
            if run.get("run_type") == "aggregate":
                continue
            name = run["name"].split("/", 1)[1].split("/iterations:")[0]
            unit = 1e3 if run.get("time_unit") == "us" else 1
            times = {key: run[key] * unit for key in ("cpu_time", "real_time") if key in run}
            self.runs[name].append(run | times)
            if name.endswith("/tarn") and "rows" in run:
                self.rows[name.rsplit("/", 2)[0]] = run["rows"]

    def median(self, case: str, state: str, contender: str, key: str) -> float:
        runs = self.runs.get(f"{case}/{state}/{contender}")
        return float(statistics.median(run[key] for run in runs)) if runs else math.nan

    def time(self, case: str, state: str, contender: str) -> float:
        return self.median(case, state, contender, "cpu_time")

    def per_row(self, case: str, state: str, contender: str) -> float:
        return self.time(case, state, contender) / self.rows[case]


def figure(value: float) -> str:
    places = 0 if value >= 20 else 1 if value >= 0.3 else 3
    return "-" if math.isnan(value) else f"{value:,.{places}f}"


def print_table(header: list[str], lines: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *lines]:
        print("| " + " | ".join(cells) + " |")
    print()


def run_json(command: list[str], environment: dict[str, str]) -> Any:
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def tarn_command(program: Path, prefix: str, repetitions: int) -> list[str]:
    """The contenders take turns, so that a busy spell on the machine slows them alike.

    `prefix` is a regular expression for the leading parts of the benchmarks' names.
    """
    return [
        str(program),
        f"--benchmark_filter=^{prefix}(/|$)",
        f"--benchmark_repetitions={repetitions}",
        "--benchmark_enable_random_interleaving=true",
        "--benchmark_min_time=0.08s",
        "--benchmark_format=json",
    ]


def java_command(paimon: str, *arguments: str) -> list[str]:
    return [str(ROOT / "tests/interop/run"), paimon, *arguments]
