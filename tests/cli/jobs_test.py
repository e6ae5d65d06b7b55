"""Maintenance in steps: plan, build-shard, publish and discard."""

import os
import shutil
import unittest

from tables import BTREE, SHARD_WIDTH, ProgramTest

SUPERSEDED = 3


class Jobs(ProgramTest):
    def setUp(self):
        super().setUp()
        self.table = self.new_table({"k": range(200)}, {BTREE: "k", SHARD_WIDTH: "100"})
        self.job = ["--job", self.scratch / "job"]

    def plan(self, *more):
        return self.tarn("plan", self.table, *self.job, *more)["to_build"]

    def build(self, shards):
        for shard in shards:
            report = self.tarn("build-shard", self.table, "--task", shard["task"], cwd="/")
            self.assertEqual(report["result"], shard["result"])

    def assert_published(self, snapshot_id, payloads):
        report = self.tarn("publish", self.table, *self.job)
        self.assertEqual(report["snapshot_id"], snapshot_id)
        names = sorted(entry["file_name"] for entry in report["added"])
        self.assertEqual((len(names), self.table.names_in("index")), (payloads, names))
        self.assertEqual(os.listdir(self.job[1]), [])
        scan = self.tarn("scan", self.table, "--where", "k = 150", "--count")
        self.assertEqual(scan["rows_read"], scan["rows_matched"])

    def test_publishes_once_and_removes_what_lost_attempts_left(self):
        relative = self.table.path.name + "/"
        shards = self.tarn("plan", relative, *self.job, cwd=self.scratch)["to_build"]
        self.assertEqual([s["first_row_id"] for s in shards], [0, 100])
        self.build(shards[:1])
        self.refuses(1, "from row id 100 has not been built", "publish", self.table, *self.job)
        self.build(shards)
        # As a worker that was killed while it wrote would leave it.
        self.table.write(f"index/.tarn-00-{self.table.names_in('index')[0]}.tmp", b"half")
        self.assert_published(2, 2)
        self.refuses(1, "has no job", "publish", self.table, *self.job)
        self.assertEqual(self.tarn("discard", self.table, *self.job)["files_removed"], 0)
        self.assertEqual(self.plan(), [])
        self.assertIsNone(self.tarn("publish", self.table, *self.job)["snapshot_id"])

    def test_keeps_its_shards_after_a_lost_race(self):
        self.build(self.plan())
        self.table.append({"k": range(100, 200)})
        self.refuses(SUPERSEDED, "run tarn plan again", "publish", self.table, *self.job)
        shards = self.plan()
        self.assertEqual([s["first_row_id"] for s in shards], [200])
        self.build(shards)
        self.assert_published(3, 3)

    def test_keeps_only_the_shards_that_a_rollback_left_alone(self):
        self.table.append({"k": range(100)})
        self.build(self.plan())
        (self.table.path / "snapshot/snapshot-2").unlink()
        self.refuses(SUPERSEDED, "run tarn plan again", "publish", self.table, *self.job)
        self.assertEqual(self.plan(), [])
        self.assertEqual(len(self.table.names_in("index")), 2)
        self.assert_published(2, 2)

    def test_builds_again_a_payload_that_has_gone(self):
        self.build(self.plan())
        (self.table.path / "index" / self.table.names_in("index")[0]).unlink()
        self.refuses(1, "has not been built", "publish", self.table, *self.job)
        self.build(self.plan())
        self.assert_published(2, 2)

    def test_discards_only_its_own_files(self):
        self.build(self.plan())
        ours = self.table.names_in("index")
        rival = ["--job", self.scratch / "rival"]
        self.build(self.tarn("plan", self.table, *rival)["to_build"])
        (rival[1] / "notes.txt").write_text("not tarn's")
        self.assertEqual(self.tarn("discard", self.table, *rival)["files_removed"], 2)
        self.assertEqual(
            (self.table.names_in("index"), os.listdir(rival[1])), (ours, ["notes.txt"])
        )
        self.assert_published(2, 2)

    def test_never_discards_what_may_be_published(self):
        self.build(self.plan())
        copy = ["--job", shutil.copytree(self.job[1], self.scratch / "copy")]
        killed = ["--job", shutil.copytree(self.job[1], self.scratch / "killed")]
        (killed[1] / "job.offered").touch()
        self.assert_published(2, 2)
        self.tarn("maintain", self.table, "--drop", "k=btree")
        self.assertEqual(self.tarn("discard", self.table, *copy)["files_removed"], 0)
        for command in ("discard", "plan"):
            self.refuses(1, "run tarn publish again", command, self.table, *killed)
        self.assertEqual(self.tarn("publish", self.table, *killed)["snapshot_id"], 2)
        self.assertEqual(len(self.table.names_in("index")), 2)

    def test_refuses_files_that_are_mixed_up(self):
        first, second = self.plan()
        self.build([first])
        shutil.copy(first["result"], second["result"])
        self.refuses(1, "is the result of another task", "publish", self.table, *self.job)
        self.refuses(1, "not a maintenance", "build-shard", self.table, "--task", first["result"])
        other = shutil.copytree(self.table, self.scratch / "other")
        self.refuses(2, "is for the table", "publish", other, *self.job)

    def test_drops_an_index(self):
        self.tarn("maintain", self.table)
        self.assertEqual(self.plan("--drop", "k=btree"), [])
        self.assertEqual(len(self.tarn("publish", self.table, *self.job)["retired"]), 2)


if __name__ == "__main__":
    unittest.main()
