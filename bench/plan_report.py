#!/usr/bin/env python3
"""Times the planning of tables that Java Paimon committed, by tarn and by Java.

Prints tables of docs/benchmarks.md, and fails if the two select different rows.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timings import ROOT, Timings, figure, java_command, print_table, run_json, tarn_command

PAIMON = "2.1.1"
# A heap that is in memory from the start, so that no plan pays for its growth.
JVM = {"JDK_JAVA_OPTIONS": "-Xms3g -Xmx3g -XX:+AlwaysPreTouch -XX:+UseParallelGC"}
SHARDS_BY_FILES = {100_000: 100, 1_000: 10, 10: 10}
LARGE = "files-100000"
QUERIES = {
    "point-small": "`k = x`, in a small manifest",
    "point-large": "`k = x`, in the large one",
    "partition-point-small": "`p = y AND k = x`, small",
    "partition-point-large": "`p = y AND k = x`, large",
    "partition": "`p = y`",
    "in-100": "`k IN` 100 keys",
    "range-1": "1% of `k`",
    "range-10": "10% of `k`",
    "point-and-range": "`k = x` AND 50% of `j`",
    "statistics": "10% of `id`, by statistics",
    "all": "no filter",
}


def write_missing_tables(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for files, shards in SHARDS_BY_FILES.items():
        table = folder / f"files-{files}"
        if not table.exists():
            print(f"Writing {table}", file=sys.stderr)
            write = java_command(PAIMON, "PlanBench", "write", str(table), str(shards), str(files))
            subprocess.run(write, check=True)


def time_all(folder: Path, bench: Path, repetitions: int, with_java: bool) -> Timings:
    timings = Timings()
    # The remote cases mostly sleep, and vary little.
    for states, times in (("(fresh|kept|load|loaded)", repetitions), ("(remote-.*|batched)", 1)):
        print(f"Timing tarn: {states}", file=sys.stderr)
        command = tarn_command(bench, f"plan/.*/{states}", times)
        timings.add(run_json(command, {"TARN_BENCH_TABLES": str(folder)}))
    if with_java:
        print("Timing Java", file=sys.stderr)
        arguments = [str(folder / LARGE), str(SHARDS_BY_FILES[100_000]), str(repetitions)]
        timings.add(run_json(java_command(PAIMON, "PlanBench", "time", *arguments), JVM))
    return timings


def check_selections(timings: Timings, folder: Path) -> None:
    """All who answer a query agree with each other, and with a count made from the keys."""
    known = {
        f"{table.parent.name}/{query['name']}": {"rows": query["rows"]}
        for table in folder.glob("*/queries.json")
        for query in json.loads(table.read_text())
    }
    known |= {f"files-{files}/top-10": {"rows": 10} for files in SHARDS_BY_FILES}
    for name, runs in timings.runs.items():
        expected = known.setdefault(name.rsplit("/", 2)[0], {})
        for run in runs:
            for key in run.keys() & {"rows", "files", "row_id_sum"}:
                if expected.setdefault(key, run[key]) != run[key]:
                    sys.exit(f"{name}: {key} is {run[key]:,.0f}, not {expected[key]:,.0f}")


def count(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.0f}"


def print_against_java(timings: Timings) -> None:
    lines = []
    all_gains = []
    for query, title in QUERIES.items():
        case = f"{LARGE}/{query}"
        java, tarn = (
            [timings.median(case, "fresh", who, key) / 1e6 for key in ("cpu_time", "real_time")]
            for who in ("java", "tarn")
        )
        gains = [slow / fast for slow, fast in zip(java, tarn, strict=True)]
        all_gains.append(gains)
        lines.append(
            [
                title,
                count(timings.median(case, "fresh", "tarn", "files")),
                *(" / ".join(map(figure, pair)) for pair in (java, tarn, gains)),
                figure(timings.time(case, "kept", "tarn") / 1e6),
                count(timings.median(case, "kept", "tarn", "requests")),
            ]
        )
    means = (statistics.geometric_mean(gains) for gains in zip(*all_gains, strict=True))
    lines.append(["geometric mean", "", "", "", " / ".join(map(figure, means)), "", ""])
    header = ["From nothing, ms: CPU / wall", "Files selected", "Java", "tarn", "Java ÷ tarn"]
    print_table([*header, "tarn, view and cache kept", "Its requests"], lines)


def io_cells(timings: Timings, case: str, state: str) -> list[str]:
    requests, trips, size = (
        timings.median(case, state, "tarn", key) for key in ("requests", "round_trips", "bytes")
    )
    return [count(requests), count(trips), figure(size / 1e6)]


def print_remote(timings: Timings) -> None:
    lines = [
        [
            title,
            *io_cells(timings, f"{LARGE}/{query}", "remote-32"),
            *(
                figure(timings.median(f"{LARGE}/{query}", state, who, "real_time") / 1e6)
                for state, who in (
                    ("remote-32", "tarn"),
                    ("remote-1", "tarn"),
                    ("remote-32", "java"),
                )
            ),
            count(timings.median(f"{LARGE}/{query}", "remote-32", "java", "requests")),
        ]
        for query, title in QUERIES.items()
    ]
    header = ["30 ms a request, 32 in flight", "Requests", "Round trips", "MB", "tarn, ms"]
    print_table([*header, "With 1 in flight", "Java, ms", "Java's requests"], lines)


def print_round_trips(timings: Timings) -> None:
    cases = {
        "btree/in-1000": "one BTree: IN of 1,000",
        "btree/range-10": "one BTree: a 10% range",
        "split/bloom-filter": "a split of 100 `.index` files: Bloom",
        "split/bitmap": "the same: bitmap",
        "split/range-bitmap": "the same: range-bitmap",
    }
    lines = [[title, *io_cells(timings, case, "batched")] for case, title in cases.items()]
    print_table(["32 in flight", "Requests", "Round trips", "MB"], lines)


def print_overheads(timings: Timings) -> None:
    def against(case: str, state: str, contender: str) -> tuple[float, float]:
        return timings.time(case, state, "tarn"), timings.time(case, state, contender)

    def against_point(state: str) -> tuple[float, float]:
        return (
            timings.time(f"{LARGE}/point-and-range", state, "tarn"),
            timings.time(f"{LARGE}/point-small", state, "tarn"),
        )

    pairs = {
        "loading all manifests; zstd and one pass": against(f"{LARGE}/all", "load", "floor"),
        "a repeated point; kept readers": against(f"{LARGE}/point-small", "kept", "shards"),
        "10% of 10 files; their shards": against("files-10/range-10", "loaded", "shards"),
        "10% of 1,000 files; their shards": against("files-1000/range-10", "loaded", "shards"),
        "a point AND a 50% range; the point": against_point("fresh"),
        "the same, with the view and cache kept": against_point("kept"),
    }
    lines = [
        [title, figure(tarn / 1e6), figure(least / 1e6), f"{tarn / least:.2f}"]
        for title, (tarn, least) in pairs.items()
    ]
    print_table(["Job; reference", "Job, ms", "Reference, ms", "Ratio"], lines)


def print_answers(timings: Timings) -> None:
    cases = {
        "COUNT of 1%": ("range-1", "count"),
        "COUNT of 1%, from a plan's rows": ("range-1", "count-by-rows"),
        "COUNT of 10%": ("range-10", "count"),
        "COUNT of 10%, from a plan's rows": ("range-10", "count-by-rows"),
        "the keys and row ids of 1%": ("range-1", "keys"),
        "the distinct keys of 1%, in order, with counts": ("range-1", "distinct-keys"),
        "the rows of the 10 least keys": ("top-10", "first-rows"),
    }
    sizes = sorted(SHARDS_BY_FILES)

    def cell(files: int, query: str, who: str) -> str:
        times = (timings.time(f"files-{files}/{query}", state, who) for state in ("fresh", "kept"))
        return " / ".join(figure(time / 1e6) for time in times)

    lines = [[title, *(cell(files, *case) for files in sizes)] for title, case in cases.items()]
    print_table(["From nothing / kept, ms", *(f"{files:,} files" for files in sizes)], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=ROOT / "build/release/tarn_bench")
    parser.add_argument("--tables", type=Path, help="keeps the tables, about 1 GB, in this folder")
    parser.add_argument("--repetitions", type=int, default=3)
    parser.add_argument("--no-java", action="store_true", help="times tarn alone")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.tables or Path(scratch)).resolve()
        write_missing_tables(folder)
        timings = time_all(folder, args.bench, args.repetitions, not args.no_java)
        check_selections(timings, folder)

    print_against_java(timings)
    print_remote(timings)
    print_round_trips(timings)
    print_overheads(timings)
    print_answers(timings)


if __name__ == "__main__":
    main()
