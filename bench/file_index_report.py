#!/usr/bin/env python3
"""Times tarn's file indexes, their baselines and Java Paimon's: a table of docs/benchmarks.md."""

import argparse
from pathlib import Path

from timings import ROOT, Timings, figure, java_command, print_table, run_json, tarn_command

STATES = ("warm", "fresh")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=ROOT / "build/release/tarn_bench")
    parser.add_argument("--rows", default="1000000")
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument("--paimon", default="2.1.1", help="Java Paimon's version, or none")
    args = parser.parse_args()

    timings = Timings()
    bench = tarn_command(args.bench, "file-index", args.repetitions)
    timings.add(run_json(bench, {"TARN_BENCH_ROWS": args.rows}))
    if args.paimon != "none":
        timings.add(run_json(java_command(args.paimon, "FileIndexBench", args.rows), {}))

    lines = []
    for case in sorted({name.rsplit("/", 2)[0] for name in timings.runs}):
        times = {
            who: [timings.time(case, state, who) / 1e3 for state in STATES]
            for who in ("java", "baseline", "oneil", "tarn", "tarn-payload")
        }
        gains = [
            [slow / fast for slow, fast in zip(times[who], times["tarn"], strict=True)]
            for who in ("java", "baseline")
        ]
        lines.append([case, *(" / ".join(map(figure, p)) for p in [*times.values(), *gains])])
    header = ["Case", "Java", "Baseline", "O'Neil", "tarn", "Payload alone"]
    print_table([*header, "Java ÷ tarn", "Baseline ÷ tarn"], lines)


if __name__ == "__main__":
    main()
