#!/usr/bin/env python3
"""Times tarn, its baseline and floor, and Java Paimon on the same BTree files.

Prints the tables of docs/benchmarks.md, and draws its chart.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

from timings import ROOT, Timings, figure, java_command, print_table, run_json, tarn_command

DATA_SETS = ("bigint-unique", "string-unique", "int-100k", "bigint-sorted", "bigint-unique-zstd")
RANGES = ("range-0.01", "range-1", "range-10", "range-50", "range-100")
COLOURS = {"java": "#b0b7bf", "baseline": "#6b7785", "tarn": "#0b7a75"}


def print_queries(timings: Timings, data_sets: list[str], workloads: tuple[str, ...]) -> None:
    """Ranges in nanoseconds a row, and look-ups in microseconds a query; warm / fresh."""
    lines = []
    for case in (f"{data}/{workload}" for data in data_sets for workload in workloads):
        unit = timings.rows[case] if "range" in case else 1e3
        times = {
            contender: [timings.time(case, state, contender) / unit for state in ("warm", "fresh")]
            for contender in ("java", "baseline", "bitset", "tarn")
        }
        gains = [slow / fast for slow, fast in zip(times["baseline"], times["tarn"], strict=True)]
        pairs = [" / ".join(map(figure, pair)) for pair in [*times.values(), gains]]
        floor = timings.time(case, "fresh", "floor") / unit
        lines.append([case, *pairs, f"{times['tarn'][1] / floor:.2f}"])
    header = ["Case", "Java", "Baseline", "Bitset", "tarn", "Baseline ÷ tarn", "Fresh tarn ÷ floor"]
    print_table(header, lines)


def print_forms(timings: Timings, data_sets: list[str]) -> None:
    """The other forms of a range's answer, and a scan of the raw column."""
    forms = ("tarn", "tarn-mask", "tarn-count")
    lines = [
        [
            case,
            *(
                " / ".join(figure(timings.time(case, s, who) / 1e3) for s in ("warm", "fresh"))
                for who in ("baseline", *forms)
            ),
            figure(timings.time(case, "warm", "scan") / 1e3),
        ]
        for case in (f"{data}/{workload}" for data in data_sets for workload in RANGES)
    ]
    print_table(["µs a query", "Baseline", "Row set", "Mask", "Count", "Scan in memory"], lines)
    lines = [
        [case, *(figure(timings.time(case, "warm", who) / 1e3) for who in ("tarn", "tarn-range"))]
        for case in (f"{data}/top-{n}" for data in data_sets for n in (1_000, 100_000))
    ]
    print_table(["Warm, µs", "Top-N", "A range of the same rows"], lines)


def print_layouts(timings: Timings) -> None:
    lines = []
    for case in (f"layout/{shards}-{size}" for shards in (10, 1) for size in (64, 16, 4)):
        cells = [
            " / ".join(
                figure(timings.median(f"{case}-{kind}", "fresh", "tarn", key) / unit)
                for kind in ("plain", "bloom")
            )
            for key, unit in (
                ("index-bytes", 1e6),
                ("point-bytes", 1e3),
                ("in-1000-bytes", 1e6),
                ("in-1000-requests", 1),
                ("cpu_time", 1e6),
            )
        ]
        lines.append([case, *cells, figure(timings.time(f"{case}-plain", "warm", "tarn") / 1e6)])
    header = ["Shards-KiB; without / with a Bloom filter", "Index, MB", "One key reads, kB"]
    print_table([*header, "1,000 keys read, MB", "Requests", "ms", "Warm 10% range, ms"], lines)


def print_composite(timings: Timings) -> None:
    lines = []
    for workload in ("point", *RANGES[:-1], "skip-1", "build"):
        java, single, tarn = (
            [timings.time(f"pairs/{workload}", state, who) / 1e3 for state in ("warm", "fresh")]
            for who in ("java", "single", "tarn")
        )
        ratios = " / ".join(f"{a / b:.2f}" for a, b in zip(tarn, single, strict=True))
        pairs = (" / ".join(map(figure, pair)) for pair in (java, single, tarn))
        lines.append([workload, *pairs, ratios.replace("nan", "-")])
    print_table(["Two columns, µs", "Java", "One column", "tarn", "tarn ÷ one column"], lines)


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


def print_long_lists(timings: Timings, data_sets: list[str]) -> None:
    sizes = (1_000, 10_000, 100_000)
    lines = [
        [
            f"{data}, {who}",
            *(figure(timings.time(f"{data}/in-{n}", "warm", who) / n) for n in sizes),
        ]
        for data in data_sets
        if data.endswith("unique")
        for who in ("baseline", "tarn")
    ]
    print_table(["Warm IN, ns a key", *(f"{n:,} keys" for n in sizes)], lines)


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
            bench = tarn_command(args.bench, f"btree/{data}", args.repetitions)
            timings.add(
                run_json(bench, {"TARN_BENCH_DIR": folder, "TARN_BENCH_ROWS": str(args.rows)})
            )
            if args.paimon != "none":
                java = java_command(args.paimon, "BTreeBench", "time")
                timings.add(run_json([*java, folder, str(args.rows), data], {}))

    print("Timing layouts and composite keys", file=sys.stderr)
    for prefix, repetitions in (("btree/layout", 1), ("composite", args.repetitions)):
        bench = tarn_command(args.bench, prefix, repetitions)
        timings.add(run_json(bench, {"TARN_BENCH_ROWS": str(args.rows)}))
    if args.paimon == "2.1.1":
        timings.add(run_json(java_command(args.paimon, "CompositeBench", str(args.rows)), {}))

    print_queries(timings, args.data_sets, RANGES)
    print_forms(timings, args.data_sets)
    print_layouts(timings)
    print_composite(timings)
    print_queries(timings, args.data_sets, ("point", "in-1000"))
    print_long_lists(timings, args.data_sets)
    print_complements(timings, args.data_sets)
    print_writes(timings, args.data_sets)
    args.chart.write_text(chart(timings, args.data_sets))


if __name__ == "__main__":
    main()
