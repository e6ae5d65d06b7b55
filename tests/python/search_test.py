"""Has pypaimon search tables that tarn maintained, and tarn those that pypaimon indexed."""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pypaimon import CatalogFactory, Schema

COLUMNS = pa.schema([("id", pa.int32()), ("v", pa.list_(pa.float32())), ("body", pa.string())])
WORDS = ["lake", "lakes", "mountain", "format", "running", "dog", "tarn", "river", "the"]
OPTIONS = {
    "row-tracking.enabled": "true",
    "data-evolution.enabled": "true",
    "global-index.row-count-per-shard": "200",
    "global-index.search-mode": "fast",  # so that only the payloads can answer
    "global-index.vector.index-columns": "v",
    "global-index.full-text.index-columns": "body",
    "fields.v.global-index.vector.index-type": "ivf-flat",
    "fields.v.dimension": "8",
    "fields.v.nlist": "4",
}
Hits = dict[int, float]


def run_tarn(*arguments: object) -> Any:
    command = [os.environ["TARN"], *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.check_output(command))


def hits_of(result: Any) -> Hits:
    return {row: result.score_getter()(row) for row in result.results()}


class PaimonAndTarn(unittest.TestCase):
    def create(self, options: dict[str, str]) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.catalog = CatalogFactory.create({"warehouse": str(folder)})
        self.catalog.create_database("db", False)
        schema = Schema.from_pyarrow_schema(COLUMNS, options={**OPTIONS, **options})
        self.catalog.create_table("db.t", schema, False)
        self.path = folder / "db.db" / "t"
        self.random = np.random.default_rng(3)
        self.vectors = np.empty((0, 8), np.float32)
        self.append(500)

    def table(self) -> Any:
        return self.catalog.get_table("db.t")

    def append(self, count: int) -> None:
        """Every eleventh row has neither a vector nor text."""
        ids = range(len(self.vectors), len(self.vectors) + count)
        self.vectors = np.vstack([self.vectors, self.random.random((count, 8), np.float32) - 0.5])
        texts = (" ".join(self.random.choice(WORDS, self.random.integers(1, 9))) for _ in ids)
        rows = [
            {"id": i, "v": self.vectors[i].tolist(), "body": text} if i % 11 else {"id": i}
            for i, text in zip(ids, texts, strict=True)
        ]
        builder = self.table().new_batch_write_builder()
        write = builder.new_write()
        write.write_arrow(pa.Table.from_pylist(rows, COLUMNS))
        builder.new_commit().commit(write.prepare_commit())
        write.close()

    def search(self, *arguments: object) -> Hits:
        report = run_tarn("search", self.path, *arguments)
        return {hit["row_id"]: hit["score"] for hit in report["hits"]}

    def nearest(self, query: list[float], *arguments: object) -> Hits:
        vector = ",".join(map(str, query))
        return self.search("--column", "v", "--vector", vector, "--top", 10, *arguments)

    def assert_same(self, ours: Hits, theirs: Hits) -> None:
        self.assertGreater(len(theirs), 0)
        self.assertEqual(ours.keys(), theirs.keys())
        np.testing.assert_allclose([ours[row] for row in theirs], list(theirs.values()), 1e-4)

    def compare_vectors(self) -> None:
        query = (self.random.random(8) - 0.5).tolist()
        for nprobe in (1, 4):
            builder = self.table().new_vector_search_builder().with_vector_column("v")
            builder.with_query_vector(query).with_limit(10).with_option("ivf.nprobe", str(nprobe))
            theirs = hits_of(builder.execute_local())
            self.assert_same(self.nearest(query, "--nprobe", nprobe), theirs)

    def compare_text(self) -> None:
        query = json.dumps({"match": {"query": "lakes run"}})
        builder = self.table().new_full_text_search_builder().with_query("body", query)
        theirs = hits_of(builder.with_limit(1000).execute_local())
        ours = self.search("--column", "body", "--text", "lakes run", "--top", 1000)
        self.assert_same(ours, theirs)

    def test_pypaimon_searches_what_tarn_maintained(self) -> None:
        for algorithm, metric in (("ivf-flat", "l2"), ("ivf-flat", "cosine"), ("ivf-sq", "l2")):
            with self.subTest(algorithm=algorithm, metric=metric):
                key = "fields.v.global-index.vector.index-type"
                self.create({key: algorithm, "fields.v.metric": metric})
                added = run_tarn("maintain", self.path)["added"]
                self.assertCountEqual(
                    [each["type"] for each in added], [algorithm, "full-text"] * 3
                )
                for each in added:
                    report = run_tarn("inspect", self.path / "index" / each["file_name"])
                    self.assertEqual(report["kind"], each["type"])
                self.compare_vectors()
                self.compare_text()

    def test_tarn_searches_and_keeps_what_pypaimon_indexed(self) -> None:
        self.create({})
        self.table().create_global_index("v", "ivf-flat")
        self.table().create_global_index("body", "full-text")
        self.compare_vectors()
        self.compare_text()
        self.assertIsNone(run_tarn("maintain", self.path)["snapshot_id"])

    def test_a_filtered_search_of_partly_indexed_parquet(self) -> None:
        self.create({"global-index.search-mode": "full"})
        run_tarn("maintain", self.path)
        self.append(100)
        query = self.vectors[555]
        scores = {i: float(self.vectors[i] @ query) for i in range(450, 580) if i % 11}
        best = {row: scores[row] for row in sorted(scores, key=lambda row: -scores[row])[:10]}
        where = ("--where", "id BETWEEN 450 AND 579", "--nprobe", 4)
        self.assert_same(self.nearest(query.tolist(), *where), best)

    def test_wrong_usage(self) -> None:
        self.create({})
        for arguments in ([], ["--vector", "1,x"], ["--vector", "nan"], ["--text", "a", "--top=0"]):
            command = [os.environ["TARN"], "search", str(self.path), "--column", "v", *arguments]
            self.assertEqual(
                subprocess.run(command, capture_output=True, check=False).returncode, 2
            )

    def test_build_from_json_lines(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        rows, index = folder / "rows.jsonl", folder / "index"
        rows.write_text('{"v": [1, 0.5]}\n{"v": null}\n{"v": [0, 2]}\n')
        schema = ("--schema", "v VECTOR<FLOAT, 2>", "--option", "ivf-flat.metric=l2")
        built = run_tarn("build", "--index", "ivf-flat", *schema, "--rows", rows, "--output", index)
        self.assertEqual(built["row_count"], 3)
        report = run_tarn("inspect", index)
        self.assertEqual((report["metric"], report["vector_count"]), ("l2", 2))


if __name__ == "__main__":
    unittest.main()
