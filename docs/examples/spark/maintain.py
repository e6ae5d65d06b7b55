"""Brings a Paimon table's global indexes up to date, building the shards on Spark's executors.

    spark-submit maintain.py TABLE [--tarn PATH] [--memory SIZE] [--option KEY=VALUE]...

Other arguments, such as --catalog, go to every tarn command. docs/spark.md has the details.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pyspark import SparkContext  # type: ignore[import-not-found, unused-ignore]

SUPERSEDED, OUTCOME_UNKNOWN = 3, 4


class TarnError(Exception):
    """Its arguments are tarn's exit status and its message."""


def tarn(command: str, *words: str) -> Any:
    line = [arguments.tarn, command, *table, "--format", "json", *words]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise TarnError(done.returncode, done.stderr.strip())
    sys.stderr.write(done.stderr)
    return json.loads(done.stdout)


def build_shard(task: bytes) -> bytes:
    """Runs on an executor. Spark may run it twice, or lose its result: both are safe."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        path = Path(folder, "shard.task")
        path.write_bytes(task)
        report = tarn("build-shard", "--task", str(path), "--memory", arguments.memory)
        return Path(report["result"]).read_bytes()


def plan_and_build(spark: Any, job: str) -> None:
    """After a lost race, the plan lists only the shards that are new or have changed."""
    shards = tarn("plan", "--job", job)["to_build"]
    if not shards:
        return
    tasks = [Path(shard["task"]).read_bytes() for shard in shards]
    results = spark.parallelize(tasks, len(tasks)).map(build_shard).collect()
    for shard, result in zip(shards, results, strict=True):
        Path(shard["result"]).write_bytes(result)


def maintain(spark: Any, job: str) -> Any:
    status = SUPERSEDED
    for attempts_left in reversed(range(arguments.attempts)):
        if status == SUPERSEDED:
            plan_and_build(spark, job)
        try:
            return tarn("publish", "--job", job)
        except TarnError as error:
            status = error.args[0]
            if status not in (SUPERSEDED, OUTCOME_UNKNOWN) or attempts_left == 0:
                raise
    raise ValueError("--attempts must be at least 1")


parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("table")
parser.add_argument("--tarn", default="tarn", help="the program's path, on every machine")
parser.add_argument("--memory", default="1gb", help="for each build")
parser.add_argument("--attempts", type=int, default=10, help="to publish")
arguments, others = parser.parse_known_args()
# An executor has another working folder.
location = Path(arguments.table)
table = [str(location.absolute()) if location.is_dir() else arguments.table, *others]

with tempfile.TemporaryDirectory() as job_folder:
    try:
        print(json.dumps(maintain(SparkContext.getOrCreate(), job_folder)))
    except BaseException:
        # This refuses, as it must, while the payloads may yet turn out to be published.
        subprocess.run([arguments.tarn, "discard", *table, "--job", job_folder], check=False)
        raise
