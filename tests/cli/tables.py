"""Writes Paimon tables of any size, with BIGINT columns in plain Parquet files, and runs tarn."""

import array
import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

TARN = os.environ["TARN"]
BTREE = "global-index.btree.index-columns"
SHARD_WIDTH = "sorted-index.records-per-file"


def varint(number):
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out) + bytes([number])


def zigzag(number):
    return varint(number << 1 ^ number >> 63)


class I64(int):
    """Thrift's 64-bit integer. A plain `int` is its 32-bit one."""


def thrift_value(value):
    """Its type's number and its bytes. `bytes` are a struct that has been encoded already."""
    if isinstance(value, int):
        return 6 if isinstance(value, I64) else 5, zigzag(value)
    if isinstance(value, str):
        return 8, varint(len(value)) + value.encode()
    if isinstance(value, bytes):
        return 12, value
    kinds, items = zip(*map(thrift_value, value), strict=True)
    return 9, bytes([0xF0 | kinds[0]]) + varint(len(items)) + b"".join(items)


def thrift(fields):
    """A struct in Thrift's compact form, from its fields by ascending id."""
    out, last = b"", 0
    for number, value in fields.items():
        kind, body = thrift_value(value)
        out += bytes([(number - last) << 4 | kind]) + body
        last = number
    return out + b"\0"


def parquet(columns, rows):
    """One row group, in pages of 100,000 values."""
    out, chunks = bytearray(b"PAR1"), []
    for name, values in columns.items():
        start = I64(len(out))
        for at in range(0, rows, 100_000):
            page = array.array("q", values[at : at + 100_000])
            header = thrift({1: len(page), 2: 0, 3: 3, 4: 3})
            out += thrift({1: 0, 2: 8 * len(page), 3: 8 * len(page), 5: header}) + page.tobytes()
        size = I64(len(out) - start)
        meta = thrift({1: 2, 2: [0], 3: [name], 4: 0, 5: I64(rows), 6: size, 7: size, 9: start})
        chunks.append(thrift({2: start, 3: meta}))
    schema = [thrift({4: "t", 5: len(columns)})] + [thrift({1: 2, 3: 0, 4: c}) for c in columns]
    group = thrift({1: chunks, 2: I64(len(out)), 3: I64(rows)})
    footer = thrift({1: 1, 2: schema, 3: I64(rows), 4: [group]})
    return out + footer + struct.pack("<I", len(footer)) + b"PAR1"


def avro_type(name, value):
    if isinstance(value, dict):
        fields = [{"name": key, "type": avro_type(key, item)} for key, item in value.items()]
        return {"type": "record", "name": name, "fields": fields}
    if isinstance(value, list):
        return {"type": "array", "items": "string"}
    return {I64: "long", int: "int", str: "string", bytes: "bytes"}[type(value)]


def avro_value(value):
    if isinstance(value, dict):
        return b"".join(map(avro_value, value.values()))
    if isinstance(value, (int, list)):
        return zigzag(value or 0)  # every list is empty
    value = value.encode() if isinstance(value, str) else value
    return zigzag(len(value)) + value


def avro(records, example=None):
    """A container whose schema is that of `example`, or of its first record."""
    schema, marker = json.dumps(avro_type("r", example or records[0])), b"M" * 16
    out = b"Obj\1" + zigzag(1) + avro_value("avro.schema") + avro_value(schema) + b"\0" + marker
    body = b"".join(map(avro_value, records))
    return out + (zigzag(len(records)) + avro_value(body) + marker if records else b"")


class Table:
    def __init__(self, path, columns, options):
        self.path, self.rows, self.manifests = path, 0, []
        schema = {
            "version": 3,
            "id": 0,
            "fields": [{"id": i, "name": c, "type": "BIGINT"} for i, c in enumerate(columns)],
            "partitionKeys": [],
            "primaryKeys": [],
            "options": {"row-tracking.enabled": "true", "data-evolution.enabled": "true"} | options,
        }
        self.write("schema/schema-0", json.dumps(schema).encode())

    def __fspath__(self):
        return str(self.path)

    def write(self, name, data):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(data)

    def names_in(self, folder):
        return sorted(path.name for path in (self.path / folder).glob("*"))

    def append(self, columns, form="parquet"):
        """Commits one data file, with the indexes of the snapshot before."""
        snapshots = sorted((self.path / "snapshot").glob("snapshot-?"))
        before = json.loads(snapshots[-1].read_text()) if snapshots else {}
        number, rows = len(snapshots) + 1, len(next(iter(columns.values())))
        if form == "parquet":
            data = parquet(columns, rows)
        else:
            data = avro([{c: I64(values[i]) for c, values in columns.items()} for i in range(rows)])
        name = f"{os.urandom(8).hex()}.{form}"
        self.write(f"bucket-0/{name}", data)
        no_values = bytes(12)
        statistics = {"_MIN_VALUES": no_values, "_MAX_VALUES": no_values}
        file = {
            "_FILE_NAME": name,
            "_FILE_SIZE": I64(len(data)),
            "_ROW_COUNT": I64(rows),
            "_MIN_KEY": no_values,
            "_MAX_KEY": no_values,
            "_KEY_STATS": statistics,
            "_VALUE_STATS": statistics,
            "_MIN_SEQUENCE_NUMBER": I64(number),
            "_MAX_SEQUENCE_NUMBER": I64(number),
            "_SCHEMA_ID": I64(0),
            "_LEVEL": 0,
            "_FILE_SOURCE": 0,
            "_VALUE_STATS_COLS": [],
            "_FIRST_ROW_ID": I64(self.rows),
        }
        entry = {"_KIND": 0, "_PARTITION": no_values, "_BUCKET": 0, "_FILE": file}
        listed = {"_FILE_NAME": f"manifest-{name}", "_NUM_ADDED_FILES": I64(1)}
        self.write(f"manifest/manifest-{name}", avro([entry]))
        self.write(f"manifest/base-{name}", avro(self.manifests, listed))
        self.write(f"manifest/delta-{name}", avro([listed]))
        self.manifests.append(listed)
        self.rows += rows
        snapshot = {
            "version": 3,
            "id": number,
            "schemaId": 0,
            "baseManifestList": f"base-{name}",
            "deltaManifestList": f"delta-{name}",
            "indexManifest": before.get("indexManifest"),
            "commitUser": "writer",
            "commitIdentifier": number,
            "commitKind": "APPEND",
            "timeMillis": number,
            "nextRowId": self.rows,
        }
        self.write(f"snapshot/snapshot-{number}", json.dumps(snapshot).encode())


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def new_table(self, columns, options=None, form="parquet"):
        table = Table(Path(tempfile.mkdtemp(dir=self.scratch)), columns, options or {})
        table.append(columns, form)
        return table

    def run_tarn(self, *words, program=(TARN,), **settings):
        line = [*program, *words, "--format", "json"]
        return subprocess.run(line, capture_output=True, text=True, check=False, **settings)

    def tarn(self, *words, **settings):
        done = self.run_tarn(*words, **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def refuses(self, status, text, *words, **settings):
        done = self.run_tarn(*words, **settings)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(text, done.stderr)
