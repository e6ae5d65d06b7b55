#!/usr/bin/env python3
"""Times tarn, its baseline and floor, and Java Paimon on the same BTree files.

Prints the tables of docs/benchmarks.md, and draws its chart.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA_SETS = ("bigint-unique", "string-unique", "int-100k", "bigint-sorted", "bigint-unique-zstd")
RANGES = ("range-0.01", "range-1", "range-10", "range-50", "range-100")
COLOURS = {"java": "#b0b7bf", "baseline": "#6b7785", "tarn": "#0b7a75"}


class Timings:
    """Nanoseconds for each benchmark name: the median of its runs."""

    def __init__(self) -> None:
        self.runs: dict[str, list[float]] = defaultdict(list)
        self.rows: dict[str, float] = {}

    def add(self, report: dict[str, Any]) -> None:
        for run in report["benchmarks"]:
            if run.get("error_occurred"):
                sys.exit(f"{run['name']}: {run['error_message']}")
            if run.get("run_type") == "aggregate":
                continue
            name = run["name"].removeprefix("btree/")
            self.runs[name].append(run["cpu_time"] * (1e3 if run.get("time_unit") == "us" else 1))
            if name.endswith("/tarn"):
                self.rows[name.rsplit("/", 2)[0]] = run["rows"]

    def time(self, case: str, state: str, contender: str) -> float:
        runs = self.runs.get(f"{case}/{state}/{contender}")
        return statistics.median(runs) if runs else math.nan

    def per_row(self, case: str, state: str, contender: str) -> float:
        return self.time(case, state, contender) / self.rows[case]


def figure(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.{0 if value >= 20 else 1}f}"


def print_table(header: list[str], lines: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *lines]:
        print("| " + " | ".join(cells) + " |")
    print()


def print_queries(timings: Timings, data_sets: list[str], workloads: tuple[str, ...]) -> None:
    """Ranges in nanoseconds a row, and look-ups in microseconds a query; warm / fresh."""
    lines = []
    for case in (f"{data}/{workload}" for data in data_sets for workload in workloads):
        unit = timings.rows[case] if "range" in case else 1e3
        times = {
            contender: [timings.time(case, state, contender) / unit for state in ("warm", "fresh")]
            for contender in ("java", "baseline", "tarn", "floor")
        }
        gains = [slow / fast for slow, fast in zip(times["baseline"], times["tarn"], strict=True)]
        pairs = [" / ".join(map(figure, pair)) for pair in [*times.values(), gains]]
        lines.append([case, *pairs, f"{times['tarn'][1] / times['floor'][1]:.2f}"])
    print_table(
        ["Case", "Java", "Baseline", "tarn", "Floor", "Baseline ÷ tarn", "Fresh tarn ÷ floor"],
        lines,
    )


def print_writes(timings: Timings, data_sets: list[str]) -> None:
    lines = []
    for data in data_sets:
        java, tarn = (timings.per_row(f"{data}/write", "fresh", who) for who in ("java", "tarn"))
        build = timings.per_row(f"{data}/build", "fresh", "tarn")
        lines.append([data, *map(figure, (java, tarn, java / tarn, build))])
    print_table(["Data set", "Java", "tarn", "Java ÷ tarn", "tarn, from unsorted rows"], lines)


def print_complements(timings: Timings, data_sets: list[str]) -> None:
    lines = [
        [data, *(figure(timings.per_row(f"{data}/range-90", "warm", who)) for who in contenders)]
        for data in data_sets
        for contenders in [("tarn", "tarn-dense")]
    ]
    print_table(["Warm 90% range", "From the file alone", "With the row count"], lines)


def chart(timings: Timings, data_sets: list[str]) -> str:
    bars = [
        (data, who, value)
        for data in data_sets
        for who in COLOURS
        if not math.isnan(value := timings.per_row(f"{data}/range-10", "warm", who))
    ]
    scale = 400 / max(value for _, _, value in bars)
    shapes = []
    y, previous = 30, ""
    for data, who, value in bars:
        y += 20 if data == previous else 32
        if data != previous:
            shapes.append(f'<text x="12" y="{y}" font-weight="bold">{data}</text>')
        width = round(value * scale, 1)
        shapes += [
            f'<text x="232" y="{y}" text-anchor="end">{who}</text>',
            f'<rect x="240" y="{y - 12}" width="{width}" height="15" fill="{COLOURS[who]}"/>',
            f'<text x="{246 + width:.1f}" y="{y}">{figure(value)}</text>',
        ]
        previous = data
    title = "A warm range of 10% of the rows: nanoseconds for each matching row"
    style = 'font-family="sans-serif" font-size="13"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y + 20}" {style}>',
            '<rect width="100%" height="100%" fill="white"/>',
            f'<text x="12" y="26" font-size="15">{title}</text>',
            *shapes,
            "</svg>\n",
        ]
    )


def run_json(command: list[str], environment: dict[str, str]) -> Any:
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=ROOT / "build/release/tarn_bench")
    parser.add_argument("--chart", type=Path, default=ROOT / "docs/btree-benchmark.svg")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument("--data-sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--paimon", default="2.1.1", help="Java Paimon's version, or none")
    args = parser.parse_args()

    timings = Timings()
    for data in args.data_sets:
        print(f"Timing {data}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            bench = [
                str(args.bench),
                f"--benchmark_filter=^btree/{data}/",
                f"--benchmark_repetitions={args.repetitions}",
                "--benchmark_enable_random_interleaving=true",
                "--benchmark_min_time=0.08s",
                "--benchmark_format=json",
            ]
            timings.add(
                run_json(bench, {"TARN_BENCH_DIR": folder, "TARN_BENCH_ROWS": str(args.rows)})
            )
            if args.paimon != "none":
                java = [str(ROOT / "tests/interop/run"), args.paimon, "BTreeBench", "time"]
                timings.add(run_json([*java, folder, str(args.rows), data], {}))

    print_queries(timings, args.data_sets, RANGES)
    print_queries(timings, args.data_sets, ("point", "in-1000"))
    print_complements(timings, args.data_sets)
    print_writes(timings, args.data_sets)
    args.chart.write_text(chart(timings, args.data_sets))


if __name__ == "__main__":
    main()
