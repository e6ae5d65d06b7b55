"""Writes the Vortex goldens with Vortex's own package: vortex_goldens.py FOLDER."""

# mypy: disable-error-code="import-not-found, import-untyped"

import datetime
import sys
import uuid
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import vortex

UNITS = ["s", "ms", "us", "ns"]


def required(name: str, type_: pa.DataType) -> pa.Field:
    return pa.field(name, type_, nullable=False)


def table(*columns: tuple[pa.Field, Sequence[object]]) -> pa.Table:
    arrays = [pa.array(values, field.type) for field, values in columns]
    return pa.table(arrays, schema=pa.schema([field for field, _ in columns]))


def scalars() -> pa.Table:
    integers = [pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
    integers += [pa.int8(), pa.int16(), pa.int32(), pa.int64()]
    floats = [pa.float16(), pa.float32(), pa.float64()]
    return table(
        (pa.field("nothing", pa.null()), [None, None]),
        (required("flag", pa.bool_()), [True, False]),
        (pa.field("maybe", pa.bool_()), [True, None]),
        *((required(str(type_), type_), [1, 2]) for type_ in integers),
        *((pa.field(str(type_), type_), [1.5, None]) for type_ in floats),
        (required("price", pa.decimal128(10, 2)), [Decimal("1.25"), Decimal(-3)]),
        (pa.field("hundreds", pa.decimal128(5, -2)), [Decimal(100), None]),
        (pa.field("wide", pa.decimal256(76, 3)), [Decimal(1), None]),
        (pa.field("名前", pa.string()), ["tarn", None]),
        (required("blob", pa.binary()), [b"\x00\xff", b""]),
    )


def temporal() -> pa.Table:
    day = datetime.date(2024, 2, 29)
    zones = ["UTC", "Asia/Kolkata", "+05:30", "America/Argentina/Buenos_Aires"]
    return table(
        (required("date_days", pa.date32()), [day]),
        (pa.field("date_ms", pa.date64()), [day]),
        *((pa.field(f"time_{unit}", pa.time32(unit)), [1]) for unit in UNITS[:2]),
        *((pa.field(f"time_{unit}", pa.time64(unit)), [1]) for unit in UNITS[2:]),
        *((pa.field(f"local_{unit}", pa.timestamp(unit)), [1]) for unit in UNITS),
        *(
            (required(f"zoned_{unit}", pa.timestamp(unit, zone)), [1])
            for unit, zone in zip(UNITS, zones, strict=True)
        ),
    )


def nested() -> pa.Table:
    stamp = pa.timestamp("us", "Europe/Oslo")
    event = pa.struct([required("day", pa.date32()), pa.field("at", pa.list_(stamp))])
    return table(
        (pa.field("events", pa.list_(required("item", event))), [[{"day": 1, "at": [1, None]}]]),
        (required("embedding", pa.list_(required("item", pa.float32()), 3)), [[1, 2, 3]]),
        (pa.field("alarms", pa.list_(pa.time32("ms"), 2)), [[1, None]]),
        (pa.field("seen", pa.map_(pa.string(), stamp)), [[("a", 1)]]),
        (required("sorted", pa.map_(pa.date32(), pa.int8(), keys_sorted=True)), [[(1, 2)]]),
    )


def others() -> pa.Table:
    variant = pa.struct([required("metadata", pa.binary()), pa.field("value", pa.binary())])
    marked = {"ARROW:extension:name": "arrow.parquet.variant"}
    return table(
        (pa.field("id", pa.uuid()), [uuid.UUID(int=7).bytes]),
        (required("document", pa.json_()), ['{"a": 1}']),
        (pa.field("any", variant, metadata=marked), [{"metadata": b"\1\0\0", "value": b"\0"}]),
    )


def main() -> None:
    folder = Path(sys.argv[1])
    for make in (scalars, temporal, nested, others):
        vortex.io.write(make(), str(folder / f"{make.__name__}.vortex"))
    column = vortex.array(pa.array([1, None], pa.timestamp("ns", "UTC")))
    vortex.io.write(column, str(folder / "column.vortex"))


if __name__ == "__main__":
    main()
