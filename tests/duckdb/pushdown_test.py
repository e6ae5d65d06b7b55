"""Seeded random queries give the same rows with pushdown on and off."""

import random
import unittest

from plain import plain
from support import SqlTest, golden, quoted

TABLES = [
    "file_indexes",
    "global_indexes",
    "key_first_row",
    "key_indexes",
    "key_runs",
    "key_sequence",
    "renamed",
    "retyped",
    "types",
    "updated",
]
FLOATS = ["'NaN'", "'Infinity'", "'-Infinity'", "'-0.0'", "0"]


class Queries:
    """Random SQL for one table, with literals from its own rows."""

    def __init__(self, db, table, seed):
        self.random = random.Random(seed)
        self.table = table
        described = db.execute(f"DESCRIBE FROM {table}").fetchall()
        self.types = {name: kind for name, kind, *_ in described if not kind.endswith("]")}
        self.values = {}
        for name in self.types:
            sql = f"SELECT DISTINCT {name}::VARCHAR FROM {table} WHERE {name} NOTNULL ORDER BY 1"
            self.values[name] = [row[0] for row in db.execute(sql).fetchall()]

    def column(self):
        return self.random.choice(list(self.types))

    def literal(self, column):
        kind = self.types[column]
        text = self.random.choice(self.values[column])
        chance = self.random.random()
        if chance < 0.04:
            return "NULL"
        if kind in ("FLOAT", "DOUBLE") and chance < 0.4:
            return f"{self.random.choice(FLOATS)}::{self.random.choice(['FLOAT', 'DOUBLE'])}"
        if kind in ("TINYINT", "INTEGER", "BIGINT") and chance < 0.25:
            return text + self.random.choice([".5", "e0", "::HUGEINT"])
        if kind.startswith("TIMESTAMP") and chance < 0.3:
            return (
                f"{quoted(text[:19])}::{self.random.choice(['DATE', 'TIMESTAMP', 'TIMESTAMPTZ'])}"
            )
        return f"{quoted(text)}::{kind}"

    def text_test(self, column):
        text = self.random.choice(self.values[column])
        cut = self.random.randint(0, len(text))
        start, end = text[:cut], text[cut:]
        return self.random.choice(
            [
                f"{column} LIKE {quoted(start + '%')}",
                f"{column} NOT LIKE {quoted('%' + end)}",
                f"{column} LIKE {quoted(start + '_' + end[1:])}",
                f"{column} ILIKE {quoted(start.upper() + '%')}",
                f"contains({column}, {quoted(end[:2])})",
                f"{column} COLLATE NOCASE = {quoted(text.upper())}",
                f"length({column}) > {cut}",
            ]
        )

    def test(self):
        column = self.column()
        if self.types[column] == "VARCHAR" and self.random.random() < 0.4:
            return self.text_test(column)
        a, b, c = (self.literal(column) for _ in range(3))
        sign = self.random.choice(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
        maybe_not = self.random.choice(["", "", "NOT"])
        forms = [f"{sign} {a}"] * 4 + [
            f"{maybe_not} BETWEEN {a} AND {b}",
            f"{maybe_not} IN ({a}, {b}, {c})",
            f"IS {maybe_not} NULL",
        ]
        return f"{column} {self.random.choice(forms)}"

    def predicate(self, depth=2):
        chance = self.random.random()
        if depth == 0 or chance < 0.5:
            return self.test()
        if chance < 0.6:
            return f"NOT ({self.predicate(depth - 1)})"
        joint = self.random.choice(["AND", "OR"])
        return f"({self.predicate(depth - 1)}) {joint} ({self.predicate(depth - 1)})"

    def query(self):
        column = self.column()
        # The two zeros tie, so either may be a least value or fill a last place.
        shown = f"{column} + 0" if self.types[column] in ("FLOAT", "DOUBLE") else column
        source = f"FROM {self.table} WHERE {self.predicate() if self.random.random() < 0.9 else 1}"
        order = self.random.choice(["", "DESC"]) + self.random.choice(["", " NULLS FIRST"])
        limit = f"LIMIT {self.random.randint(0, 12)} OFFSET {self.random.choice([0, 0, 3])}"
        keys = ", ".join(f"({self.literal(column)})" for _ in range(3))
        ends = f"SELECT min({column}) AS {column} {source} UNION ALL SELECT max({column}) {source}"
        return self.random.choice(
            [
                f"SELECT * {source}",
                f"SELECT {column} {source}",
                f"SELECT count(*) {source}",
                f"SELECT {shown} FROM ({ends})",
                f"SELECT n, {shown} FROM (SELECT count(*) AS n, max({column}) AS {column} {source})",
                f"SELECT {shown} FROM (SELECT {column} {source} ORDER BY {column} {order} {limit})",
                f"SELECT * {source} ORDER BY {column} {order}, id {limit}",
                f"SELECT count(*) FROM (SELECT * {source} {limit})",
                f"SELECT t.* FROM (SELECT * {source}) t JOIN (VALUES {keys}) v(x) ON {column} = x",
            ]
        )


class Pushdown(SqlTest):
    def answer(self, sql, pushdown):
        self.db.execute(f"SET tarn_pushdown = {pushdown}")
        return sorted(plain(self.rows(sql)), key=repr)

    def test_random_queries(self):
        for seed, name in enumerate(TABLES):
            self.db.execute(f"SET TimeZone = '{'Asia/Kolkata' if seed % 2 else 'UTC'}'")
            queries = Queries(self.db, golden(name), seed)
            with_rows = 0
            for _ in range(150):
                sql = queries.query()
                with self.subTest(sql):
                    expected = self.answer(sql, False)
                    self.assertEqual(self.answer(sql, True), expected)
                    with_rows += bool(expected)
            self.assertGreater(with_rows, 75)

    def test_the_setting_turns_it_off(self):
        sql = f"SELECT * FROM {golden('global_indexes')} WHERE k = 7"
        self.assertGreater(self.profile(sql)["Pruned by global indexes"], 0)
        self.db.execute("SET tarn_pushdown = false")
        self.assertEqual(self.profile(sql)["Pruned by global indexes"], 0)


if __name__ == "__main__":
    unittest.main()
