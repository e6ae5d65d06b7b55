"""What the extension reads and keeps, and how it fails."""

import json
import random
import re
import shutil
import unittest
from pathlib import Path

import duckdb
from fsspec.implementations.memory import MemoryFileSystem
from support import GOLDENS, SqlTest, golden, scan


class Shortcuts(SqlTest):
    def test_indexes_answer_without_data_files(self):
        table = self.copy_of("global_indexes")
        for file in table.rglob("*.parquet"):
            file.unlink()
        queries = [
            "SELECT count(*) FROM {} WHERE k BETWEEN 3 AND 11",
            "SELECT min(amount), max(amount), count(*) FROM {} WHERE status = 'paid'",
            "SELECT k FROM {} ORDER BY k DESC LIMIT 10",
            "SELECT sum(k) FROM {} WHERE k > 5",
            "SELECT status, count(*) FROM {} GROUP BY status ORDER BY status",
        ]
        for query in queries:
            found = self.rows(query.format(scan(table, snapshot=6)))
            self.db.execute("SET tarn_pushdown = false")
            self.assertEqual(found, self.rows(query.format(golden("global_indexes", snapshot=6))))
            self.db.execute("RESET tarn_pushdown")
        with self.assertRaisesRegex(duckdb.IOException, r"\.parquet"):
            self.rows(f"SELECT name FROM {scan(table)}")

    def test_a_join_s_filter_reaches_the_index(self):
        self.db.execute("CREATE TABLE wanted AS FROM (VALUES (7), (9)) v(k)")
        table = golden("global_indexes", snapshot=6)
        profile = self.profile(f"SELECT name FROM {table} JOIN wanted USING (k)")
        ((matches,),) = self.rows(f"SELECT count(*) FROM {table} WHERE k IN (7, 9)")
        self.assertEqual(profile["Rows in table"] - profile["Pruned by global indexes"], matches)

    def test_the_profile_shows_each_step(self):
        where = "dt = '2024-03-02' AND status = 'paid'"
        profile = self.profile(f"SELECT * FROM {golden('file_indexes')} WHERE {where}")
        self.assertGreater(profile["Pruned by partitions"], 0)
        self.assertGreater(profile["Pruned by file indexes"], 0)
        self.assertGreater(self.profile(f"FROM {golden('key_runs')}")["Pruned by merging"], 0)

    def test_indexes_are_listed_with_their_coverage(self):
        listed = self.rows(
            "SELECT columns, type, rows_covered, rows_in_table "
            f"FROM tarn_indexes('{GOLDENS}/global_indexes/table') ORDER BY ALL"
        )
        kinds = {"amount": "btree", "k": "btree", "status": "bitmap", "tags": "multivalue"}
        self.assertEqual(listed, [([name], kind, 70, 90) for name, kind in kinds.items()])


class States(SqlTest):
    def count(self, table):
        return self.rows(f"SELECT count(*) FROM {table}")[0][0]

    def test_as_of(self):
        snapshot = json.loads((GOLDENS / "history/table/snapshot/snapshot-2").read_text())
        millis = snapshot["timeMillis"]
        self.assertEqual(self.count(golden("history", as_of=millis)), 70)
        as_time = f"tarn_scan('{GOLDENS}/history/table', as_of = to_timestamp({millis + 1} / 1000))"
        self.assertEqual(self.count(as_time), 70)

    def test_a_kept_view_follows_snapshots_between_transactions(self):
        table = self.copy_of("history")
        latest = table / "snapshot/snapshot-3"
        hidden = latest.rename(self.scratch / "hidden")
        (table / "snapshot/LATEST").write_text("2")
        self.db.execute(f"PREPARE kept AS SELECT count(*) FROM {scan(table)}")
        self.db.begin()
        self.assertEqual(self.count(scan(table)), 70)
        hidden.rename(latest)
        self.assertEqual(self.count(scan(table)), 70)
        self.db.commit()
        self.assertEqual(self.count(scan(table)), 90)
        self.assertEqual(self.rows("EXECUTE kept"), [(90,)])

    def test_the_cache_lasts(self):
        sql = f"SELECT id FROM {golden('global_indexes', snapshot=6)} WHERE k = 7"
        self.assertGreater(self.profile(sql)["Metadata bytes read"], 0)
        self.assertEqual(self.profile(sql)["Metadata bytes read"], 0)


class Store(MemoryFileSystem):
    """A file system that only DuckDB knows."""

    protocol = "store"
    on_open = None

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("store:/"))

    def _open(self, path, *arguments, **named):
        if self.on_open:
            self.on_open(path)
        return super()._open(path, *arguments, **named)


class Files(SqlTest):
    def store_with(self, name):
        store = Store(skip_instance_cache=True)
        store.put(str(GOLDENS / name / "table"), f"/{name}", recursive=True)
        self.addCleanup(store.rm, f"/{name}", recursive=True)
        self.db.register_filesystem(store)
        return store

    def test_all_reads_go_through_duckdb(self):
        self.store_with("updated")
        query = "SELECT * FROM {} WHERE amount > 300 ORDER BY id"
        expected = self.rows(query.format(golden("updated")))
        self.db.execute("SET disabled_filesystems = 'LocalFileSystem'")
        self.assertEqual(self.rows(query.format(scan("store://updated"))), expected)
        with self.assertRaises(duckdb.PermissionException):
            self.rows(f"FROM {golden('history')}")

    def test_an_interrupt_stops_planning(self):
        opened = []

        def interrupt_at_manifests(path):
            opened.append(path)
            if re.search("/manifest-[0-9a-f]{8}", path):
                self.db.interrupt()

        store = self.store_with("updated")
        store.on_open = interrupt_at_manifests
        sql = f"SELECT sum(id) FROM {scan('store://updated')} WHERE name > ''"
        with self.assertRaises(duckdb.InterruptException):
            self.rows(sql)
        self.assertFalse([path for path in opened if path.endswith(".parquet")])
        store.on_open = None
        self.assertEqual(self.rows(sql), self.rows(f"SELECT sum(id) FROM {golden('updated')}"))

    def test_a_path_stays_text(self):
        table = self.copy_of("history", "it's [a] *folder?")
        self.copy_of("renamed", "it's a folders")
        self.assertEqual(self.rows(f"SELECT count(name) FROM {scan(table)}"), [(90,)])


class Errors(SqlTest):
    def test_bad_arguments_are_named(self):
        for call, message in [
            (scan(self.scratch / "absent"), "absent"),
            ("tarn_scan(NULL)", "NULL"),
            (golden("history", snapshot=1), "snapshot"),
            (golden("history", tag="nope"), "nope"),
            (golden("history", tag=" "), "tag needs a value"),
            (golden("history", branch="nope"), "nope"),
            (golden("history", snapshot=2, tag="v1"), "scan.tag-name"),
        ]:
            with self.subTest(call), self.assertRaisesRegex(duckdb.Error, message):
                self.rows(f"FROM {call}")

    def test_a_damaged_file_is_an_error_or_changes_no_row(self):
        chance = random.Random(1)
        errors = 0
        for name in ("updated", "key_indexes"):
            query = "SELECT * FROM {} WHERE status = 'paid' AND k < 200 ORDER BY id"
            expected = self.rows(query.format(golden(name)))
            root = GOLDENS / name / "table"
            files = sorted(file for file in root.rglob("*") if file.is_file())
            for number, file in enumerate(files):
                table = self.copy_of(name, f"{name}-{number}")
                data = file.read_bytes()
                (table / file.relative_to(root)).write_bytes(data[: chance.randrange(len(data))])
                try:
                    self.assertEqual(self.rows(query.format(scan(table))), expected, file)
                except (duckdb.IOException, duckdb.InvalidInputException):
                    errors += 1
                shutil.rmtree(table)
        self.assertGreater(errors, 20)


class Manual(SqlTest):
    def test_each_query_runs(self):
        text = Path("README.md").read_text() + Path("docs/duckdb.md").read_text()
        blocks = re.findall(r"```sql\n(.*?)```", text, re.DOTALL)
        self.assertGreater(len(blocks), 2)
        for block in blocks:
            for statement in self.db.extract_statements(block):
                self.assertTrue(self.db.execute(statement).fetchall(), statement.query)

    def test_the_python_example_runs(self):
        (code,) = re.findall(r"```python\n(.*?)```", Path("docs/duckdb.md").read_text(), re.DOTALL)
        names = {}
        exec(code, names)  # noqa: S102
        self.assertEqual(names["rows"], [(90,)])


if __name__ == "__main__":
    unittest.main()
