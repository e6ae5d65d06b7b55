"""The job in docs/examples/spark, on a cluster of two executor processes on loopback.

TARN names the program, and PAIMON_JARS the folder of Paimon's connector. It reads Linux's /proc.
"""

import json
import os
import runpy
import signal
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
JOB = HERE.parents[1] / "docs/examples/spark/maintain.py"
ROWS, SHARD = 40_000, 10_000
# Scattered over the files and their pages, so that only an index can skip rows.
VALUES = "id, id * 7919 % 50021 AS code, concat('t', id * 31 % 97) AS tag"


def start_cluster(scratch):
    # Workers keep their executors' logs under SPARK_HOME, so it is a folder of this run.
    home = scratch / "home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    os.environ.update(
        SPARK_HOME=str(home),
        SPARK_SCALA_VERSION="2.13",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
        WATCH=str(scratch),
    )
    jars = ":".join(map(str, Path(os.environ["PAIMON_JARS"]).glob("*.jar")))
    java = f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir={scratch}"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": jars,
        "spark.driver.extraJavaOptions": java,
        "spark.executor.extraClassPath": jars,
        "spark.executor.extraJavaOptions": java,
        "spark.local.dir": str(scratch),
        "spark.log.level": "OFF",
        "spark.master.rest.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "spark.cores.max": "2",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(scratch / "unused"),
        "spark.sql.extensions": "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions",
        "spark.sql.catalog.paimon": "org.apache.paimon.spark.SparkCatalog",
        "spark.sql.catalog.paimon.warehouse": (scratch / "lake").as_uri(),
        "spark.sql.catalog.paimon.cache-enabled": "false",
        "spark.sql.defaultCatalog": "paimon",
    }
    return SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()


def ancestors(pid):
    while pid > 1:
        pid = int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])
        yield pid


def executor_of(pid):
    """The executor above a process, which must be one of this test's own cluster."""
    above = list(ancestors(pid))
    ours = above[: above.index(os.getpid())]
    return next(p for p in ours if b"ExecutorBackend" in Path(f"/proc/{p}/cmdline").read_bytes())


class Cluster(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.table = self.scratch / "lake/default.db/t"
        self.spark = start_cluster(self.scratch)
        self.addCleanup(self.spark.stop)

    def append(self, first, end):
        self.spark.sql(f"INSERT INTO t SELECT {VALUES} FROM range({first}, {end}, 1, 1)")

    def wait_for_stall(self, job):
        stalled = self.scratch / "stalled/pid"
        while not stalled.exists():
            if job.done():
                job.result()
                self.fail("the job ended before its third build")
            time.sleep(0.1)
        return int(stalled.read_text())

    def query(self, where):
        """The ids that match, and how many rows the scan gave Spark to filter."""
        frame = self.spark.sql(f"SELECT id FROM t WHERE {where}")
        ids = sorted(row.id for row in frame.collect())
        scan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
        return ids, scan.metrics().apply("numOutputRows").value()

    def test_survives_a_killed_executor_and_a_rival_commit(self):
        self.spark.sql("""
            CREATE TABLE t (id BIGINT, code BIGINT, tag STRING) TBLPROPERTIES (
              'row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true')""")
        self.append(0, ROWS)
        self.assertGreater(self.query("code = 7919")[1], 100)
        sys.argv = [str(JOB), str(self.table), "--tarn", str(HERE / "watched_tarn.sh")]
        for option in (
            "global-index.btree.index-columns=code",
            "global-index.bitmap.index-columns=tag",
            f"sorted-index.records-per-file={SHARD}",
        ):
            sys.argv += ["--option", option]

        threads = ThreadPoolExecutor(1)
        job = threads.submit(runpy.run_path, str(JOB), run_name="__main__")
        victim = executor_of(self.wait_for_stall(job))
        self.assertEqual(self.spark.sparkContext._jsc.sc().getExecutorIds().size(), 2)
        self.append(ROWS, ROWS + SHARD)  # on the other executor
        os.kill(victim, signal.SIGKILL)
        job.result()

        snapshots = sorted((self.table / "snapshot").glob("snapshot-*"))
        users = [json.loads(path.read_text())["commitUser"] for path in snapshots]
        self.assertEqual([user == "tarn" for user in users], [False, False, True])
        listed = self.spark.sql("SELECT file_name FROM `t$table_indexes`").collect()
        self.assertEqual(len(listed), 10)
        self.assertEqual(sorted(os.listdir(self.table / "index")), sorted(r[0] for r in listed))
        self.assertEqual(list(self.table.rglob(".tarn-*")), [])
        self.assertEqual(len(list(self.table.glob("manifest/index-manifest-*"))), 1)
        # The lost shard was built twice, and the rival commit cost only its own two.
        self.assertEqual(len((self.scratch / "builds").read_text().split()), 11)

        for where, matches in (
            ("code = 7919", lambda i: i * 7919 % 50021 == 7919),
            ("code BETWEEN 100 AND 199", lambda i: 100 <= i * 7919 % 50021 <= 199),
            ("tag = 't5'", lambda i: i * 31 % 97 == 5),
        ):
            expected = list(filter(matches, range(ROWS + SHARD)))
            self.assertEqual(self.query(where), (expected, len(expected)), where)


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # PySpark leaves its sockets to the collector
