"""The options of `scan` that count, aggregate, sort and limit, against a plain scan."""

import math
import random
import shutil
import unittest
from pathlib import Path

from tables import BTREE, SHARD_WIDTH, ProgramTest

ROOT = Path(__file__).resolve().parents[2]
SHOP = ROOT / "goldens/scan/shop.db"
PLAIN = ("--option", "global-index.enabled=false")


def rank(value):
    """Paimon's order of numbers and of text. JSON has no NaN or infinity, so those are strings."""
    if value in ("NaN", "Infinity", "-Infinity"):
        return (value == "NaN", -math.inf if value[0] == "-" else math.inf, 0)
    return value if isinstance(value, str) else (False, value, math.copysign(1, value))


def in_order(values, descending=False, nulls_first=False):
    known = sorted((rank(value) for value in values if value is not None), reverse=descending)
    nulls = [None] * (len(values) - len(known))
    return nulls + known if nulls_first else known + nulls


def ranks(values):
    return [None if value is None else rank(value) for value in values]


class JavaTables(ProgramTest):
    """Each table has a unique `id`."""

    def compare(self, table, questions):
        draw = random.Random(15)
        for column, where in questions:
            with self.subTest(column=column, where=where):
                self.compare_one(["scan", table, "--where", where], column, draw)

    def compare_one(self, scan, column, draw):
        rows = {row["id"]: row for row in self.tarn(*scan, *PLAIN)["rows"]}
        values = [row[column] for row in rows.values()]
        self.assertTrue(rows)

        count = ["--count"] * draw.randrange(2)
        found = self.tarn(*scan, "--min", column, "--max", column, *count)
        extremes = [in_order(values)[0], in_order(values, descending=True)[0]]
        self.assertEqual(ranks([found["min"], found["max"]]), extremes)
        self.assertEqual(found.get("rows_matched"), len(rows) if count else None)
        self.assertNotIn("rows", found)

        for select in ([], ["--select", column]):
            descending, nulls_first = draw.random() < 0.5, draw.random() < 0.5
            order = column + " DESC" * descending + " NULLS FIRST" * nulls_first
            limit = draw.choice([1, 3, len(rows) // 2, len(rows) + 1])
            found = self.tarn(*scan, *select, "--order-by", order, "--limit", str(limit))["rows"]
            expected = in_order(values, descending, nulls_first)[:limit]
            self.assertEqual(ranks(row[column] for row in found), expected, (order, limit))
            if not select:
                self.assertEqual(found, list({r["id"]: rows[r["id"]] for r in found}.values()))

        found = self.tarn(*scan, "--select", column)["rows"]
        self.assertEqual(in_order([row[column] for row in found]), in_order(values))

    def test_partly_indexed_updated_and_deleted_from(self):
        questions = [("k", "TRUE"), ("k", "k > 2 AND day = 1"), ("day", "k <> 4"), ("s", "k < 9")]
        self.compare(ROOT / "goldens/table/history-2.1.1/table", questions)

    def test_file_indexes_and_deletion_vectors(self):
        self.compare(SHOP / "orders", [("region", "TRUE"), ("id", "status IS NOT NULL")])

    def test_primary_keys(self):
        self.compare(SHOP / "accounts", [("balance", "id > 20")])
        self.compare(SHOP / "unmerged", [("id", "TRUE"), ("balance", "tier IS NOT NULL")])

    def test_an_index_whose_zeros_are_out_of_order(self):
        self.compare(ROOT / "goldens/other-writers/zeros", [("x", "TRUE")])

    def test_indexes_that_the_program_builds(self):
        table = shutil.copytree(SHOP / "patched", self.scratch / "patched")
        bitmap = "global-index.bitmap.index-columns"
        self.tarn("maintain", table, "--option", f"{BTREE}=c", "--option", f"{bitmap}=tag")
        self.compare(table, [("c", "c >= 21"), ("tag", "TRUE")])

    def test_floats_follow_the_option(self):
        scan = ["scan", SHOP / "types", "--select", "id", "--order-by", "k_float", "--where"]
        for floats, ids in (("paimon", [1, 0]), ("zeros-equal", [0, 1])):
            found = self.tarn(*scan, "id < 2", "--floats", floats)["rows"]
            self.assertEqual([row["id"] for row in found], ids)

    def test_splits_are_sorted_and_limited_too(self):
        scan = ["scan", SHOP / "unmerged", "--order-by", "id desc", "--limit", "3"]
        found = self.tarn(*scan, "--split", "goldens/scan/unmerged-0.split", cwd=ROOT)
        self.assertEqual(found["rows"], self.tarn(*scan)["rows"])


class NoDataFile(ProgramTest):
    """Three files of 100 rows have shuffled keys. Those that a scan must not open are deleted."""

    def setUp(self):
        super().setUp()
        self.keys = random.Random(1).sample(range(300), 300)
        self.table, self.files = None, []
        for first in (0, 100, 200):
            self.append(self.keys[first : first + 100], first)
        self.tarn("maintain", self.table)

    def append(self, keys, first):
        columns = {"k": keys, "id": range(first, first + len(keys))}
        if self.table:
            self.table.append(columns)
        else:
            self.table = self.new_table(columns, {BTREE: "k", SHARD_WIDTH: "100"})
        self.files += set((self.table.path / "bucket-0").iterdir()) - set(self.files)

    def keep_only(self, *numbers):
        for number, path in enumerate(self.files):
            if number not in numbers:
                path.unlink()

    def scan(self, *words):
        return self.tarn("scan", self.table, *words)

    def keys_of(self, *words):
        return [row["k"] for row in self.scan("--select", "k", *words)["rows"]]

    def test_counts_extremes_and_keys_need_none(self):
        self.keep_only()
        self.refuses(1, self.files[0].name, "scan", self.table)
        some = ("--where", "k BETWEEN 40 AND 239")
        found = self.scan(*some, "--count")
        self.assertEqual((found["rows_matched"], found["rows_read"]), (200, 200))
        self.assertEqual(self.scan(*some, "--count", "--limit", "7")["rows_matched"], 7)
        found = self.scan(*some, "--min", "k", "--max", "k", "--count")
        self.assertEqual([found[key] for key in ("min", "max", "rows_matched")], [40, 239, 200])
        self.assertEqual((found["rows_read"], found["files_selected"]), (0, 0))
        self.assertIsNone(self.scan("--where", "k > 300", "--max", "k")["max"])
        self.assertEqual(sorted(self.keys_of(*some)), list(range(40, 240)))
        self.assertEqual(self.keys_of(*some, "--order-by", "k DESC"), list(range(239, 39, -1)))
        self.assertEqual(len(set(self.keys_of("--limit", "5"))), 5)
        self.assertEqual(self.scan("--limit", "0")["rows"], [])
        found = self.scan("--select", "_ROW_ID,k", "--order-by", "k", "--limit", "2")["rows"]
        self.assertEqual(found, [{"_ROW_ID": self.keys.index(k), "k": k} for k in (0, 1)])

    def test_the_first_row_needs_its_own(self):
        row = self.keys.index(299)
        self.keep_only(row // 100)
        top = ("--order-by", "k DESC", "--limit", "1")
        found = self.scan(*top)
        self.assertEqual(found["rows"], [{"k": 299, "id": row}])
        for report in (found, self.scan(*top, "--explain")):
            self.assertEqual((report["rows_read"], report["files_selected"]), (1, 1))
            self.assertEqual(report["rows_skipped"]["by_limit"], 299)

    def test_a_plain_limit_needs_one(self):
        self.keep_only(0)
        self.assertEqual([row["id"] for row in self.scan("--limit", "3")["rows"]], [0, 1, 2])

    def test_only_unindexed_rows_are_read(self):
        self.append([500, -1, 150], 300)
        self.keep_only(3)
        self.assertEqual(self.scan("--where", "k >= 100", "--count")["rows_matched"], 202)
        found = self.scan("--min", "k", "--max", "k")
        self.assertEqual([found[key] for key in ("min", "max", "rows_read")], [-1, 500, 3])
        self.assertEqual(self.keys_of("--order-by", "k DESC", "--limit", "2"), [500, 299])
        self.assertEqual(self.keys_of("--order-by", "k"), sorted([*self.keys, 500, -1, 150]))
        self.assertEqual(len(self.keys_of("--limit", "302")), 302)
        self.files[3].unlink()
        self.assertEqual(len(self.keys_of("--limit", "300")), 300)


class Arguments(ProgramTest):
    def test_an_order_is_read_as_people_type_it(self):
        table = self.new_table({"k": [1, 3, 2], "x desc": [5, 4, 6]})
        orders = {" `k`  Desc nulls\tLAST ": 3, "k asc": 1, "x desc": 3, "`x desc` DESC": 2}
        for order, first in orders.items():
            found = self.tarn("scan", table, "--order-by", order, "--limit", " 1")
            self.assertEqual([row["k"] for row in found["rows"]], [first], order)

    def test_what_cannot_be_meant_is_refused(self):
        for text, *words in (
            ("no column 'nope'", "--min", "nope"),
            ("no column ''", "--order-by", ""),
            ("has no order", "--max", "tags"),
            ("it takes one COLUMN", "--order-by", "id, seen"),
            ("it takes one COLUMN", "--order-by", "id down"),
            ("whole number", "--limit", "-1"),
            ("whole number", "--limit", "1e3"),
            ("whole number", "--limit", ""),
            ("excludes", "--min", "id", "--limit", "1"),
        ):
            self.refuses(2, text, "scan", SHOP / "nested", *words)


if __name__ == "__main__":
    unittest.main()
