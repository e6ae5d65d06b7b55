"""Writes pypaimon's part of goldens/other-writers, after Java's. Run it under 1.3.1 and 2.0.0."""

import datetime as dt
import importlib.metadata
import os
import shutil
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pypaimon import CatalogFactory, Schema


def write(output, name, columns, partitioned=False):
    """Adds rows to a table, creating it if need be. `id` counts from 0, or from 10 if it exists."""
    with tempfile.TemporaryDirectory() as warehouse:
        catalog = CatalogFactory.create({"warehouse": warehouse})
        catalog.create_database("shop", False)
        folder = Path(warehouse) / "shop.db" / "t"
        first = 10 if (output / name).exists() else 0
        count = len(next(iter(columns.values())))
        rows = pa.table({"id": pa.array(range(first, first + count), pa.int32()), **columns})
        if first:
            shutil.move(output / name, folder)
        else:
            keys = list(columns) if partitioned else []
            catalog.create_table("shop.t", Schema.from_pyarrow_schema(rows.schema, keys), False)
        builder = catalog.get_table("shop.t").new_batch_write_builder()
        writer = builder.new_write()
        writer.write_arrow(rows)
        builder.new_commit().commit(writer.prepare_commit())
        shutil.move(folder, output / name)


def old_release(output):
    os.environ["TZ"] = "Asia/Shanghai"
    time.tzset()
    noons = [dt.datetime(2026, 1, 1, 12), dt.datetime(2026, 1, 2, 12)]
    write(
        output,
        "pypaimon-statistics",
        {
            "wide": pa.array([Decimal("0.01"), Decimal("0.05")], pa.decimal128(38, 2)),
            "micros": pa.array(noons, pa.timestamp("us")),
            "millis": pa.array(noons, pa.timestamp("ms")),
        },
    )
    write(output, "pypaimon-null-key", {"x": pa.array([None], pa.int32())}, partitioned=True)


def new_release(output):
    write(output, "two-writers", {"x": pa.array([dt.date(2026, 3, 2), dt.date(2026, 3, 3)])})
    moments = [dt.datetime(2026, 1, 1, 12), dt.datetime(1969, 12, 31, 23, 59, 59, 500_000)]
    write(
        output,
        "pypaimon-keys",
        {
            "s": pa.array(["a/b:c", "50%"]),
            "b": pa.array([True, False]),
            "t": pa.array(moments, pa.timestamp("us")),
            "h": pa.array([moment.time() for moment in moments], pa.time32("ms")),
            "n": pa.array([Decimal(0), Decimal("-1.2e-8")], pa.decimal128(18, 9)),
            "f": pa.array([0.1, float("inf")], pa.float32()),
            "d": pa.array([1e16, 1e-5]),
        },
        partitioned=True,
    )


if __name__ == "__main__":
    releases = {"1.3.1": old_release, "2.0.0": new_release}
    releases[importlib.metadata.version("pypaimon")](Path(sys.argv[1]))
