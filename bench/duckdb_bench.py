#!/usr/bin/env python3
"""Times tarn_scan against read_parquet on the same files, which Java Paimon wrote.

Prints tables of docs/benchmarks.md, and fails if two results differ. Run it with the Python of
build/duckdb/tests/duckdb/venv.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from timings import ROOT, figure, java_command, print_table

LAYOUTS = {
    "defaults": [],
    "lookups": [
        "parquet.block.size=1048576",
        "parquet.page.row.count.limit=2048",
        "btree-index.block-size=4kb",
        "sorted-index.records-per-file=10000000",
    ],
}
# {k} is a key, which changes from turn to turn, and {n} is 1% of the rows.
QUERIES = {
    "COUNT of a 1% range": "SELECT count(*) FROM {t} WHERE k >= {k} AND k < {k} + {n}",
    "COUNT of a 10% range": "SELECT count(*) FROM {t} WHERE k >= {k} AND k < {k} + 10 * {n}",
    "the top 10 keys": "SELECT k FROM {t} ORDER BY k DESC LIMIT 10",
    "the rows of the top 10": "SELECT * FROM {t} ORDER BY k DESC LIMIT 10",
    "SUM of the key, 1%": "SELECT sum(k) FROM {t} WHERE k >= {k} AND k < {k} + {n}",
    "one whole row": "SELECT * FROM {t} WHERE k = {k}",
    "100 whole rows": "SELECT * FROM {t} WHERE k >= {k} AND k < {k} + 100 ORDER BY k",
    "other columns, 1%": "SELECT max(v), max(s) FROM {t} WHERE k >= {k} AND k < {k} + {n}",
    "other columns, 10%": "SELECT max(v), max(s) FROM {t} WHERE k >= {k} AND k < {k} + 10 * {n}",
    "other columns, 50%": "SELECT max(v), max(s) FROM {t} WHERE k >= {k} AND k < {k} + 50 * {n}",
    "SUM of every key": "SELECT sum(k) FROM {t}",
    "a filter without an index": "SELECT count(*), max(id) FROM {t} WHERE v < 100",
    "GROUP BY, no filter": "SELECT cat, max(v) FROM {t} GROUP BY cat ORDER BY cat",
}
LAST_ROWS = """(SELECT id, run FROM (FROM {files} QUALIFY
    row_number() OVER (PARTITION BY id ORDER BY _SEQUENCE_NUMBER DESC) = 1)
    WHERE _VALUE_KIND IN (0, 2))"""


def write_missing_tables(folder: Path, rows: int) -> None:
    for name, options in LAYOUTS.items():
        if not (folder / "shop.db" / name).exists():
            command = java_command("2.1.1", "SqlBenchTable", str(folder), name, str(rows), *options)
            subprocess.run(command, check=True, stdout=sys.stderr)
    if not (folder / f"shop.db/string_{rows}").exists():
        subprocess.run(java_command("2.1.1", "MergeBench", str(folder), str(rows)), check=True)


def compare(db: Any, sources: list[str], query: str, rows: int, turns: int) -> list[float]:
    """CPU milliseconds: tarn_scan's first, and medians of the plain query, a new key and a repeat."""

    def run(source: str, key: int, results: list[Any]) -> float:
        sql = query.format(t=source, k=key, n=rows // 100)
        start = time.process_time()
        results.append(db.execute(sql).fetchall())
        return (time.process_time() - start) * 1e3

    plain, tarn = sources
    turn_times = []
    for turn in range(turns + 1):
        key = turn * 0x9E3779B1 % (rows // 2)
        results: list[Any] = []
        slow, new = run(plain, key, results), run(tarn, key, results)
        repeats = [run(tarn, key, results)]
        while sum(repeats) < 50:
            repeats.append(run(tarn, key, results))
        if not results[0] or any(result != results[0] for result in results):
            sys.exit(f"the results of {query} differ")
        turn_times.append((slow, new, statistics.median(repeats)))
    return [turn_times[0][1], *map(statistics.median, zip(*turn_times[1:], strict=True))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extension", default=str(ROOT / "build/duckdb/tarn.duckdb_extension"))
    parser.add_argument("--tables", type=Path, help="keeps the tables, about 1 GB, in this folder")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    sys.path.append(str(ROOT / "docs/examples/duckdb"))
    connect = import_module("connect").connect

    def cells(table: Path, query: str, plain: str = "{files}") -> list[str]:
        path = str(table).replace("'", "''")
        files = f"read_parquet('{path}/bucket-*/*.parquet')"
        sources = [plain.format(files=files), f"tarn_scan('{path}')"]
        with connect(args.extension) as db:
            db.execute("SET threads = 1; SET parquet_metadata_cache = true")
            first, slow, new, again = compare(db, sources, query, args.rows, args.turns)
        return [*map(figure, (slow, first, new, again)), f"{slow / new:.2f} / {slow / again:.2f}"]

    header = ["`read_parquet`", "`tarn_scan`: first", "New key", "Repeated", "Ratios"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.tables or Path(scratch)).resolve()
        write_missing_tables(folder, args.rows)
        for layout in LAYOUTS:
            table = folder / "shop.db" / layout
            lines = [[title, *cells(table, query)] for title, query in QUERIES.items()]
            print_table([f"{layout}, ms", *header], lines)
        query = "SELECT count(*), sum(run), max(id) FROM {t}"
        lines = [
            [key, *cells(folder / f"shop.db/{key}_{args.rows}", query, LAST_ROWS)]
            for key in ("bigint", "string")
        ]
        print_table(["Five runs, by key, ms", *header], lines)


if __name__ == "__main__":
    main()
