import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from connect import connect

GOLDENS = Path("goldens/spark")


def quoted(text):
    return "'" + str(text).replace("'", "''") + "'"


def scan(table, **arguments):
    named = (f"{name} = {value!r}" for name, value in arguments.items())
    return f"tarn_scan({', '.join([quoted(table), *named])})"


def golden(name, **arguments):
    return scan(GOLDENS / name / "table", **arguments)


class SqlTest(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        self.db = self.enterContext(connect(os.environ["EXTENSION"]))
        self.db.execute("SET TimeZone = 'UTC'")
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def rows(self, sql):
        return self.db.execute(sql).fetchall()

    def copy_of(self, name, folder="table"):
        return shutil.copytree(GOLDENS / name / "table", self.scratch / folder)

    def profile(self, sql):
        """The numbers that EXPLAIN ANALYZE gives for the query's tarn_scan."""
        nodes = [json.loads(self.rows(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")[0][1])]
        for node in nodes:
            if isinstance(node, dict) and "Rows in table" in node:
                return {key: int(value) for key, value in node.items() if str(value).isdigit()}
            if isinstance(node, dict | list):
                nodes += node.values() if isinstance(node, dict) else node
        self.fail("the profile has no tarn_scan")
