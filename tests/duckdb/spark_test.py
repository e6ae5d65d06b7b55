"""Tables that Spark wrote give Spark's answers."""

import json
import unittest

import duckdb
from plain import plain
from support import GOLDENS, SqlTest, golden

REFUSED = {"mixed_formats": "file.format", "key_partial_update": "merge-engine"}


class SparkTables(SqlTest):
    def states(self):
        names = sorted({case.name for case in GOLDENS.iterdir()} - REFUSED.keys())
        self.assertGreater(len(names), 10)
        for name in names:
            for line in (GOLDENS / name / "states.jsonl").read_text().splitlines():
                state = json.loads(line)
                yield golden(name, **state["at"]), state

    def test_every_row(self):
        for table, state in self.states():
            with self.subTest(table):
                found = self.rows(f"SELECT * FROM {table} ORDER BY id")
                self.assertEqual(plain(found), state["rows"])

    def test_filters_counts_and_orders(self):
        for table, state in self.states():
            for where, ids in state["ids"].items():
                with self.subTest(table=table, where=where):
                    source = f"FROM {table} WHERE {where}"
                    found = self.rows(f"SELECT * {source} ORDER BY id")
                    self.assertEqual(plain(found), [row for row in state["rows"] if row[0] in ids])
                    self.assertEqual(self.rows(f"SELECT count(*) {source}"), [(len(ids),)])
                    ends = (min(ids, default=None), max(ids, default=None))
                    self.assertEqual(self.rows(f"SELECT min(id), max(id) {source}"), [ends])
                    last = self.rows(f"SELECT id {source} ORDER BY id DESC LIMIT 3")
                    self.assertEqual([row[0] for row in last], ids[::-1][:3])

    def test_refusals_name_the_option(self):
        for name, option in REFUSED.items():
            with self.assertRaisesRegex(duckdb.NotImplementedException, option):
                self.rows(f"SELECT * FROM {golden(name)}")


if __name__ == "__main__":
    unittest.main()
