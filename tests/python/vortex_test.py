"""Has Vortex's own package read files whose type tarn serialized."""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import pyarrow as pa
import vortex

GOLDENS = Path(__file__).parents[2] / "goldens" / "vortex"


def number(data: bytearray, code: str, at: int) -> int:
    return int(struct.unpack_from(code, data, at)[0])


def field(flatbuffer: bytearray, table: int, slot: int) -> int:
    vtable = table - number(flatbuffer, "<i", table)
    return table + number(flatbuffer, "<H", vtable + 4 + 2 * slot)


def with_type(original: Path, dtype: bytes) -> bytes:
    """The file with its own type zeroed, and its postscript pointed at `dtype`."""
    data = bytearray(original.read_bytes())
    start = len(data) - 8 - number(data, "<H", len(data) - 6)
    body, end = data[:start], data[start:]
    reference = field(end, number(end, "<I", 0), 0)
    segment = reference + number(end, "<I", reference)
    offset_at, length_at = field(end, segment, 0), field(end, segment, 1)
    offset, length = number(end, "<Q", offset_at), number(end, "<I", length_at)
    body[offset : offset + length] = bytes(length)
    body += bytes(-len(body) % 8)
    struct.pack_into("<Q", end, offset_at, len(body))
    struct.pack_into("<I", end, length_at, len(dtype))
    return bytes(body + dtype + bytes(-len(dtype) % 8) + end)


class VortexReadsTarn(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def graft(self, original: Path, name: str) -> str:
        dtype = subprocess.check_output([os.environ["VORTEX_PEER"], name])
        path = self.folder / f"tarn-{original.name}"
        path.write_bytes(with_type(original, dtype))
        return str(path)

    def test_same_schema_and_values(self) -> None:
        goldens = sorted(GOLDENS.glob("*.vortex"))
        self.assertEqual(len(goldens), 5)
        for golden in goldens:
            with self.subTest(golden.name):
                theirs, ours = (
                    vortex.open(str(golden)),
                    vortex.open(self.graft(golden, str(golden))),
                )
                self.assertEqual(ours.dtype, theirs.dtype)
                values = [file.scan().read_all().to_arrow_array() for file in (ours, theirs)]
                self.assertGreater(len(values[0]), 0)
                self.assertTrue(values[0].equals(values[1]))

    def with_three_columns(self, name: str) -> tuple[str, list[Any]]:
        """A file with the peer's type, and the types of its columns as `tarn inspect` has them."""
        plain = self.folder / "plain.vortex"
        vortex.io.write(pa.table({column: [1] for column in "abc"}), str(plain))
        path = self.graft(plain, name)
        report = subprocess.check_output([os.environ["TARN"], "inspect", path, "--format", "json"])
        return path, [each["dtype"] for each in json.loads(report)["dtype"]["fields"]]

    def test_types_that_its_writer_refuses(self) -> None:
        path, (zoned, duration, union) = self.with_three_columns("unusual")
        self.assertEqual(
            str(vortex.open(path).dtype),
            "{a=vortex.timestamp[s, tz=Asia/Tokyo](i64), b=vortex.duration[ms](i64), "
            "c=union(i@3=i64, s@5=utf8)}",
        )
        self.assertEqual(zoned["metadata"], {"unit": "s", "zone": "Asia/Tokyo"})
        self.assertEqual(duration["metadata"], {"unit": "ms"})
        self.assertEqual([each["type_id"] for each in union["fields"]], [3, 5])

    def test_inspect_shows_an_unknown_extension_as_opaque(self) -> None:
        _, (custom, *_) = self.with_three_columns("custom")
        self.assertEqual((custom["id"], custom["metadata"]), ("acme.thing", {"hex": "2a"}))


if __name__ == "__main__":
    unittest.main()
