"""Apache's pypaimon agrees on tables that it wrote, which have several row groups in a file."""

import random
import unittest

import pyarrow as pa
import pyarrow.parquet as pq
from pypaimon import CatalogFactory, Schema
from support import SqlTest, scan

COLUMNS = pa.schema([pa.field("id", pa.int64(), False), ("k", pa.int32()), ("s", pa.string())])


class PythonTables(SqlTest):
    def create(self, **arguments):
        catalog = CatalogFactory.create({"warehouse": str(self.scratch)})
        catalog.create_database("shop", False)
        catalog.create_table("shop.t", Schema.from_pyarrow_schema(COLUMNS, **arguments), False)
        self.table = catalog.get_table("shop.t")
        self.folder = self.scratch / "shop.db/t"
        self.random = random.Random(1)

    def write(self, ids):
        keys = [self.random.choice([None, *range(20)]) for _ in ids]
        words = [f"w{self.random.randrange(1000)}" for _ in ids]
        builder = self.table.new_batch_write_builder()
        writer, committer = builder.new_write(), builder.new_commit()
        writer.write_arrow(pa.table([list(ids), keys, words], COLUMNS))
        committer.commit(writer.prepare_commit())
        writer.close()
        committer.close()

    def check_agreement(self):
        builder = self.table.new_read_builder()
        read = builder.new_read().to_arrow(builder.new_scan().plan().splits())
        self.cut_row_groups()  # only now, since pypaimon remembers the footers that it has read
        self.db.register("python", read)
        self.db.execute("CREATE OR REPLACE TABLE truth AS FROM python")
        ranges = ["id BETWEEN 4000 AND 9000 AND s LIKE 'w1%'", "id IN (5, 3299, 3300, 3950, 9999)"]
        for where in ["true", "k = 7", "k IS NULL", "id > 6543 AND k < 15", *ranges]:
            query = f"SELECT * FROM {{}} WHERE {where} ORDER BY id"
            expected = self.rows(query.format("truth"))
            self.assertTrue(expected)
            self.assertEqual(self.rows(query.format(scan(self.folder))), expected)

    def cut_row_groups(self):
        """Rewrites each data file with small row groups and pages, which pypaimon has no option for.

        The files of one group of columns get different sizes.
        """
        pages = {"data_page_size": 1, "write_batch_size": 100, "write_page_index": True}
        for file in self.folder.rglob("*.parquet"):
            rows = pq.ParquetFile(file).read()
            pq.write_table(
                rows, file, row_group_size=1000 if rows.num_columns > 2 else 3300, **pages
            )

    def test_an_append_table(self):
        self.create()
        self.write(range(7000))
        self.write(range(7000, 10000))
        self.check_agreement()

    def test_columns_in_several_files(self):
        self.create(options={"row-tracking.enabled": "true", "data-evolution.enabled": "true"})
        self.write(range(10000))
        builder = self.table.new_batch_write_builder()
        ids = range(0, 10000, 3)
        changes = pa.table(
            {"_ROW_ID": list(ids), "k": pa.array([i // 500 for i in ids], pa.int32())}
        )
        update = builder.new_update().with_update_type(["k"])
        builder.new_commit().commit(update.update_by_arrow_with_row_id(changes))
        self.assertEqual(len(list(self.folder.rglob("*.parquet"))), 2)
        self.check_agreement()

    def test_a_primary_key_table(self):
        self.create(primary_keys=["id"], options={"bucket": "2"})
        for step in (1, 3, 7):
            self.write(range(0, 30000, step))
        self.check_agreement()

    def test_row_groups_without_a_surviving_row_are_skipped(self):
        self.create(primary_keys=["id"], options={"bucket": "1"})
        self.write(range(10000))
        self.write(range(2000, 9000))
        self.check_agreement()
        profile = self.profile(f"SELECT * FROM {scan(self.folder)}")
        self.assertEqual(profile["Row groups in opened files"], 17)
        self.assertEqual(profile["Row groups read"], 10)


if __name__ == "__main__":
    unittest.main()
