#!/usr/bin/env python3
"""Times tarn's file indexes, their baselines and Java Paimon's: tables of docs/benchmarks.md."""

import argparse
from pathlib import Path

from timings import ROOT, Timings, figure, java_command, print_table, run_json, tarn_command

STATES = ("warm", "fresh")
CONTENDERS = ("java", "baseline", "tarn")
INDEXES = ("bloom-filter/int-1m", "bitmap/int-1k", "range-bitmap/int-1m", "bsi/int-1m")
QUERIES = (
    "bloom-filter/int-1m/point",
    "bitmap/int-1k/point",
    "bitmap/int-1k/in-100",
    "range-bitmap/int-1m/between",
    "range-bitmap/int-1m/top-10",
    "bsi/int-1m/between",
)
# The workloads that have no query, with their units in nanoseconds.
JOBS = {"open": 1e3, "build": 1e6}


def print_queries(timings: Timings) -> None:
    """Microseconds a query, warm / fresh."""
    lines = []
    for case in QUERIES:
        times = [[timings.time(case, state, who) / 1e3 for state in STATES] for who in CONTENDERS]
        gains = [slow / fast for slow, fast in zip(times[0], times[2], strict=True)]
        lines.append([case, *(" / ".join(map(figure, pair)) for pair in [*times, gains])])
    print_table(["Case", "Java", "Baseline", "tarn", "Java ÷ tarn"], lines)
    alone = timings.time(QUERIES[0], "warm", "tarn-payload")
    print(f"tarn's warm Bloom probe without its container: {figure(alone)} ns\n")


def print_jobs(timings: Timings) -> None:
    def cell(case: str, unit: float) -> str:
        return " / ".join(figure(timings.time(case, "fresh", who) / unit) for who in CONTENDERS)

    lines = [
        [index, *(cell(f"{index}/{job}", unit) for job, unit in JOBS.items())] for index in INDEXES
    ]
    print_table(["Index", "Open, µs", "Build, ms"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=ROOT / "build/release/tarn_bench")
    parser.add_argument("--rows", default="1000000")
    parser.add_argument("--repetitions", type=int, default=5)
    parser.add_argument("--paimon", default="2.1.1", help="Java Paimon's version, or none")
    args = parser.parse_args()

    cases = [f"{query}/{state}" for query in QUERIES for state in STATES]
    cases += [f"{index}/{job}/fresh" for index in INDEXES for job in JOBS]
    timings = Timings()
    bench = tarn_command(args.bench, f"file-index/({'|'.join(cases)})", args.repetitions)
    timings.add(run_json(bench, {"TARN_BENCH_ROWS": args.rows}))
    if args.paimon != "none":
        timings.add(run_json(java_command(args.paimon, "FileIndexBench", args.rows, *cases), {}))
    print_queries(timings)
    print_jobs(timings)


if __name__ == "__main__":
    main()
