#!/usr/bin/env python3
"""Times the fm index beside Java Paimon's, on log lines: a table of docs/benchmarks.md."""

import argparse
import tempfile
from pathlib import Path

from timings import ROOT, Timings, figure, java_command, print_table, run_json, tarn_command

STATES = ("warm", "fresh")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=ROOT / "build/release/tarn_bench")
    parser.add_argument("--rows", default="1000000")
    parser.add_argument("--repetitions", type=int, default=3)
    args = parser.parse_args()

    timings = Timings()
    with tempfile.TemporaryDirectory() as folder:
        timings.add(run_json(java_command("2.1.1", "FmBench", folder, args.rows), {}))
        bench = tarn_command(args.bench, "fm", args.repetitions)
        timings.add(run_json(bench, {"TARN_BENCH_FM": folder}))

    lines = []
    for case, rows in sorted(timings.rows.items(), key=lambda pair: pair[1]):
        java, tarn = (
            [timings.time(case, s, who) / 1e6 for s in STATES] for who in ("java", "tarn")
        )
        gains = [slow / fast for slow, fast in zip(java, tarn, strict=True)]
        pairs = (" / ".join(map(figure, pair)) for pair in (java, tarn, gains))
        lines.append(
            [case, f"{rows:,.0f}", *pairs, figure(timings.time(case, "warm", "scan") / 1e6)]
        )
    print_table(["Case", "Rows", "Java", "tarn", "Java ÷ tarn", "Scan"], lines)


if __name__ == "__main__":
    main()
