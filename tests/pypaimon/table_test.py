"""pypaimon reads, and appends to, a table that Java wrote and tarn maintained."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]
from pypaimon import CatalogFactory  # type: ignore[import-untyped]


class MaintainedTable(unittest.TestCase):
    def setUp(self) -> None:
        warehouse = Path(self.enterContext(tempfile.TemporaryDirectory())) / "warehouse"
        shutil.copytree(os.environ["WAREHOUSE"], warehouse)
        self.folder = warehouse / "shop.db" / "orders"
        self.rows = json.loads((warehouse / "rows.json").read_text())
        self.table = CatalogFactory.create({"warehouse": str(warehouse)}).get_table("shop.orders")

    def check_lookup(self, column: str, value: object) -> None:
        """The plan's row ranges must be just the matches, which only an index can give."""
        table = self.table.copy({"scalar-index.search-mode": "fast"})
        builder = table.new_read_builder()
        builder = builder.with_filter(builder.new_predicate_builder().equal(column, value))
        splits = builder.new_scan().plan().splits()
        expected = [row["id"] for row in self.rows if row[column] == value]
        self.assertTrue(expected)
        planned = [i for s in splits for r in s.row_ranges() for i in range(r.from_, r.to + 1)]
        self.assertEqual(sorted(planned), expected)
        self.assertEqual(sorted(builder.new_read().to_arrow(splits)["id"].to_pylist()), expected)

    def test_reads_every_row(self) -> None:
        builder = self.table.new_read_builder()
        rows = builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_pylist()
        self.assertEqual(sorted(rows, key=lambda row: row["id"]), self.rows)

    def test_uses_the_indexes(self) -> None:
        self.check_lookup("k", 3)
        self.check_lookup("s", "s2")

    def test_appends_after_an_index_commit(self) -> None:
        row = {"id": self.rows[-1]["id"] + 1, "day": 3, "k": 3, "s": "s2", "tags": [1]}
        builder = self.table.new_read_builder()
        schema = builder.new_read().to_arrow(builder.new_scan().plan().splits()).schema
        writing = self.table.new_batch_write_builder()
        writer, committer = writing.new_write(), writing.new_commit()
        writer.write_arrow(pa.Table.from_pylist([row], schema))
        committer.commit(writer.prepare_commit())
        writer.close()
        committer.close()
        self.rows.append(row)

        command = [os.environ["TARN"], "maintain", str(self.folder), "--format", "json"]
        report = json.loads(subprocess.check_output(command))
        self.assertEqual({added["last_row_id"] for added in report["added"]}, {row["id"]})
        self.check_lookup("k", 3)


if __name__ == "__main__":
    unittest.main()
