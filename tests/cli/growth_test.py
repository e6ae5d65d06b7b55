"""The program's work grows in step with its input. It is counted in instructions, not timed."""

import json
import random
import re
import struct
import subprocess
import unittest
import zlib
from pathlib import Path

from tables import TARN, ProgramTest, varint


def btree_of(ids):
    """A BTree of one data block, in which key n has the n-th id."""

    def block(pairs):
        entries = [b"\x08" + struct.pack("<q", k) + varint(len(v)) + v for k, v in pairs]
        offsets = [0]
        for entry in entries:
            offsets.append(offsets[-1] + len(entry))
        offsets[-1] = len(entries)
        body = b"".join(entries) + struct.pack(f"<{len(offsets)}i", *offsets) + b"\1\0"
        return body + struct.pack("<I", zlib.crc32(body))

    data = block((key, b"\1" + varint(row)) for key, row in enumerate(ids))
    index = block([(len(ids) - 1, varint(0) + varint(len(data) - 5))])
    footer = struct.pack("<qiqqiqii", 0, 0, 0, len(data), len(index) - 5, 0, 0, 1)
    return data + index + footer + b"ITBP"


class Growth(ProgramTest):
    def instructions(self, words):
        # A copy without debugging information, on which an older valgrind may give up.
        program = self.scratch / ("tarn-parquet" if words[0] == "scan" else "tarn")
        if not program.exists():
            original = Path(TARN).with_name(program.name)
            subprocess.run(["strip", "-o", program, original], check=True)
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no"]
        done = self.run_tarn(*words, program=[*counter, "--cachegrind-out-file=/dev/null", program])
        self.assertEqual(done.returncode, 0, done.stderr)
        return int(re.findall(r"refs: +([\d,]+)", done.stderr)[-1].replace(",", ""))

    def assert_linear(self, command_for, size):
        """Eight times the size may take 12 times the work, which leaves room for a logarithm."""
        start, small, large = (self.instructions(command_for(n)) for n in (1, size // 8, size))
        self.assertLess((large - start) / (small - start), 12)

    def test_in_ids_that_are_scattered_over_63_bits(self):
        def query(count):
            numbers = random.Random(1)
            (self.scratch / "i").write_bytes(
                btree_of([numbers.getrandbits(63) for _ in range(count)])
            )
            return ["query", self.scratch / "i", "--schema=k BIGINT", "--where=k >= 0", "--count"]

        self.assert_linear(query, 2000)

    def test_in_the_columns_of_a_file_index(self):
        def build(count):
            names = [f"c{i:04}" for i in range(count)]
            (self.scratch / "rows").write_text(json.dumps(dict.fromkeys(names, 1)))
            return [
                *("build", "--index", "file-index", "--schema", " INT,".join(names) + " INT"),
                *("--rows", self.scratch / "rows", "--output", self.scratch / "i"),
                *("--option", "file-index.bitmap.columns=" + ",".join(names)),
            ]

        self.assert_linear(build, 1000)

    def test_in_the_columns_of_a_scan(self):
        def scan(count):
            columns = {f"c{i:04}": [1] for i in range(count)}
            table = self.new_table(columns)
            table.append(columns, "avro")
            return ["scan", table, "--select", ",".join(reversed(columns))]

        self.assert_linear(scan, 1000)


if __name__ == "__main__":
    unittest.main()
