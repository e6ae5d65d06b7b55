"""Writes goldens/spark: tables that Spark SQL made, with Spark's own answers.

    python spark_goldens.py CONNECTOR_JAR FOLDER

It needs pyspark 4.0.1 and paimon-spark-4.0_2.13 2.1.0. No answer rests on an index or on
statistics: each table is read whole, and each filter is computed as a column. Times are in UTC.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from plain import plain
from pyspark.sql import SparkSession

COLUMNS = (
    "id BIGINT, k INT, status STRING, amount DECIMAL(10,2), name STRING, ts TIMESTAMP, dt DATE"
)
NAMES = "id k status amount name ts dt"
EVOLUTION = {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}
VECTORS = {"deletion-vectors.enabled": "true"}
WRITE_ONLY = {"write-only": "true"}
KEY = {"primary-key": "id", "bucket": "2"}
FILE_INDEXES = {
    "file-index.bitmap.columns": "status",
    "file-index.bloom-filter.columns": "name",
    "file-index.bloom-filter.name.items": "100",
    "file-index.range-bitmap.columns": "k,ts",
    "file-index.bsi.columns": "amount",
}
# Spark and DuckDB read each of these alike.
FILTERS = [
    "id = 47",
    "id BETWEEN 30 AND 70",
    "k = 7",
    "k IS NULL",
    "k NOT IN (11, 3, 4)",
    "k >= 100",
    "status = 'returned'",
    "status <> 'paid'",
    "status = ''",
    "status IN ('new', 'void') AND amount > 400",
    "amount BETWEEN 300 AND 490.50",
    "name LIKE 'Zo%'",
    "name LIKE '%b-1%'",
    "k < 3 OR name = 'ann-7'",
    "ts >= '2024-03-02 06:00:00' AND ts < '2024-03-02 18:00:00'",
    "dt = '2024-03-02' AND NOT (k > 10)",
]


@dataclass
class Case:
    statements: list
    filters: list = field(default_factory=lambda: FILTERS)
    # Other states to record, as arguments of tarn_scan.
    history: list = field(default_factory=list)


def pick(salt, count):
    """A number below `count` that depends on the row's id."""
    return f"pmod(hash(id, {salt}), {count})"


def rows(first, end, version=0, step=1, names=NAMES, extra=(), **given):
    def of(salt, count):
        return pick(salt + 10 * version, count)

    values = {
        "id": "id",
        "k": f"CAST(nullif({of(1, 21)}, 20) AS INT)",
        "status": f"array('new', 'paid', 'shipped', 'returned', '', NULL)[{of(2, 6)}]",
        "amount": f"CAST({of(3, 100000)} / 100 AS DECIMAL(10,2))",
        "name": f"concat(array('ann', 'bob', 'Zoë', '李', 'o_x')[{of(4, 5)}], '-', {of(5, 20)})",
        "ts": f"timestamp_micros(1709251200000000 + {of(6, 259200)} * 1000001L)",
        "dt": f"date_add(DATE'2024-03-01', {pick(7, 3)})",
    } | given
    chosen = [f"{values[name]} AS {name}" for name in names.split()]
    return f"SELECT {', '.join([*chosen, *extra])} FROM range({first}, {end}, {step})"


def insert(*arguments, **named):
    return "INSERT INTO $T " + rows(*arguments, **named)


def create(options, more_columns="", partition=None, columns=COLUMNS):
    properties = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
    return " ".join(
        [
            f"CREATE TABLE $T ({columns}{more_columns})",
            f"PARTITIONED BY ({partition})" if partition else "",
            f"TBLPROPERTIES ({properties})" if options else "",
        ]
    )


def call(procedure, *arguments):
    return f"CALL sys.{procedure}({', '.join(['table => ' + repr('$T'), *arguments])})"


def index(column, kind):
    return call("create_global_index", f"index_column => '{column}'", f"index_type => '{kind}'")


def alter(*changes):
    return [f"ALTER TABLE $T {change}" for change in changes]


DELETE = "DELETE FROM $T WHERE id % 7 = 2"
CHURN = [
    insert(0, 60),
    insert(30, 90, 1),
    DELETE,
    insert(2, 90, 2, 5),
    "UPDATE $T SET k = 100 + k, status = 'void' WHERE id % 11 = 2",
]
TAGS = f"CASE {pick(8, 8)} WHEN 0 THEN NULL WHEN 1 THEN array() ELSE array({pick(9, 4)}, NULL) END"
EDGES = [
    "id % 3 = 0",
    f"CAST({pick(1, 200)} - 100 AS TINYINT)",
    f"CAST({pick(3, 40)} / 4 - 5 AS FLOAT)",
    f"array(0D, -0D, double('NaN'), double('-Infinity'), 1.5D, NULL, 1e300)[{pick(4, 7)}]",
    f"CAST({pick(5, 100)} - 50 AS DECIMAL(38,10)) * 1000000000000L",
    f"concat('a long common prefix: ', array('a', 'A', 'b', '\\\\', '%')[{pick(7, 5)}])",
    f"unhex(hex({pick(8, 256)}))",
    f"CAST(timestamp_micros(({pick(9, 9)} - 4) * 1234567L) AS TIMESTAMP_NTZ)",
]


def nested(city, more=""):
    return [
        f"named_struct('{city}', concat('c', {pick(8, 4)}), 'zip', {pick(9, 100)}{more})",
        f"IF(id % 9 = 0, NULL, map('os', array('ios', 'web')[{pick(8, 2)}]))",
    ]


CASES = {
    "file_indexes": Case(
        [
            create(FILE_INDEXES | VECTORS, partition="dt"),
            insert(0, 90),
            DELETE,
            "UPDATE $T SET k = k + 100 WHERE id % 11 = 2",
        ],
        history=[{"snapshot": 1}],
    ),
    "history": Case(
        [
            create({}),
            insert(0, 40),
            call("create_tag", "tag => 'v1'"),
            call("create_branch", "branch => 'dev'", "tag => 'v1'"),
            insert(500, 520).replace("$T", "$DEV"),
            insert(40, 70),
            insert(70, 90),
            call("expire_snapshots", "retain_max => 2", "retain_min => 1"),
        ],
        history=[{"snapshot": 2}, {"tag": "v1"}, {"branch": "dev"}],
    ),
    "renamed": Case(
        [
            create({}),
            insert(0, 45),
            *alter(
                "RENAME COLUMN status TO tmp",
                "RENAME COLUMN name TO status",
                "RENAME COLUMN tmp TO name",
                "DROP COLUMN k",
                "ADD COLUMN k INT AFTER id",
            ),
            insert(45, 90, names="id k name amount status ts dt"),
        ],
        [*FILTERS, "name = 'paid'", "status LIKE 'ann%'"],
        [{"snapshot": 1}],
    ),
    "retyped": Case(
        [
            create({"file-index.bitmap.columns": "k"}, ", n INT, f FLOAT"),
            insert(0, 45, extra=[pick(8, 9), f"CAST({pick(8, 20)} / 10 AS FLOAT)"]),
            *alter(
                "ALTER COLUMN k TYPE STRING",
                "ALTER COLUMN amount TYPE DECIMAL(20,4)",
                "ALTER COLUMN n TYPE BIGINT",
                "ALTER COLUMN f TYPE DOUBLE",
            ),
            insert(45, 90, extra=[pick(8, 9), f"CAST({pick(8, 20)} / 10 AS DOUBLE)"]),
        ],
        ["k = '7'", "k > '5'", "k IS NULL", "amount > 500.005", "n = 3", "f = 0.5", "f = 0.1"],
    ),
    "nested": Case(
        [
            create(
                {"file-index.bitmap.columns": "m[os]"},
                ", addr STRUCT<city: STRING, zip: INT>, m MAP<STRING, STRING>",
            ),
            insert(0, 45, extra=nested("city")),
            *alter(
                "RENAME COLUMN addr.city TO town",
                "ADD COLUMN addr.country STRING",
                "ALTER COLUMN addr.zip TYPE BIGINT",
            ),
            insert(45, 90, extra=nested("town", ", 'country', 'fr'")),
        ],
        ["m['os'] = 'ios'", "m IS NULL", "addr.town = 'c1'", "addr.country IS NULL"],
    ),
    "mixed_formats": Case(
        [
            create({"file.format": "orc"}),
            insert(0, 10),
            *alter("SET TBLPROPERTIES ('file.format' = 'parquet')"),
            insert(10, 20),
        ],
        [],
    ),
    "global_indexes": Case(
        [
            create(EVOLUTION | VECTORS, ", tags ARRAY<INT>"),
            insert(0, 40, extra=[TAGS]),
            insert(40, 70, extra=[TAGS]),
            index("k", "btree"),
            index("status", "bitmap"),
            index("tags", "multivalue"),
            index("amount", "btree"),
            insert(70, 90, extra=[TAGS]),
            DELETE,
        ],
        [*FILTERS, "array_contains(tags, 1)", "tags IS NULL"],
        [{"snapshot": 6}],
    ),
    "updated": Case(
        [
            create(EVOLUTION | VECTORS, partition="dt"),
            insert(0, 60),
            index("status", "bitmap"),
            (
                f"MERGE INTO $T t USING ({rows(30, 90, 1, 3)}) s ON t.id = s.id "
                "WHEN MATCHED THEN UPDATE SET t.k = s.k + 100 WHEN NOT MATCHED THEN INSERT *"
            ),
            DELETE,
            "UPDATE $T SET amount = amount + 500 WHERE id % 5 = 2",
            index("amount", "btree"),
        ]
    ),
    "types": Case(
        [
            create(
                EVOLUTION,
                columns="id BIGINT, b BOOLEAN, ti TINYINT, f FLOAT, d DOUBLE, big DECIMAL(38,10), "
                "s VARCHAR(60), bin BINARY, ntz TIMESTAMP_NTZ",
            ),
            insert(0, 60, names="id", extra=EDGES),
            *(index(column, "btree") for column in ("big", "ntz", "d", "s")),
            insert(60, 90, names="id", extra=EDGES),
        ],
        [
            "b",
            "ti < -50",
            "f = 1.25",
            "d > 1",
            "d = 0",
            "d < 0",
            "d = CAST('NaN' AS DOUBLE)",
            "big < -10000000000000",
            "s > 'a long common prefix: A'",
            "bin > unhex('7f')",
            "ntz = '1969-12-31 23:59:58.765433'",
        ],
    ),
    "key_runs": Case([create(KEY | WRITE_ONLY), *CHURN], history=[{"snapshot": 2}]),
    "key_indexes": Case(
        [
            create(
                KEY | VECTORS | {"pk-btree.index.columns": "k", "pk-bitmap.index.columns": "status"}
            ),
            *CHURN[:2],
            call("compact"),
            *CHURN[2:4],
        ]
    ),
    "key_sequence": Case(
        [
            create(
                {"primary-key": "name,id", "bucket": "1", "sequence.field": "ts"} | WRITE_ONLY,
            ),
            insert(0, 60, name="concat('n', id % 4)"),
            insert(30, 90, 1, name="concat('n', id % 4)"),
        ]
    ),
    "key_first_row": Case(
        [
            create(KEY | {"merge-engine": "first-row", "changelog-producer": "lookup"}),
            *CHURN[:2],
        ]
    ),
    "key_partial_update": Case(
        [create(KEY | WRITE_ONLY | {"merge-engine": "partial-update"}), insert(0, 10)], []
    ),
}


def start(jar, scratch):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="UTC", LC_ALL="C.UTF-8")
    time.tzset()
    java = f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir={scratch}"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": jar,
        "spark.driver.extraJavaOptions": java,
        "spark.local.dir": str(scratch),
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(scratch / "unused"),
        "spark.sql.extensions": "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions",
        "spark.sql.catalog.paimon": "org.apache.paimon.spark.SparkCatalog",
        "spark.sql.catalog.paimon.warehouse": scratch.as_uri(),
        "spark.sql.catalog.paimon.cache-enabled": "false",
        "spark.sql.defaultCatalog": "paimon",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def record(spark, name, at, filters):
    """The rows of one state of a table by ascending id, and the ids that pass each filter."""
    source = f"shop.`{name}$branch_{at['branch']}`" if "branch" in at else f"shop.{name}"
    if version := at.get("snapshot") or at.get("tag"):
        source += f" VERSION AS OF {version!r}"
    found = spark.sql(f"SELECT *, array({', '.join(filters)}) FROM {source}").collect()
    found.sort(key=lambda row: row.id)
    ids = {where: [row.id for row in found if row[-1][i]] for i, where in enumerate(filters)}
    return {"at": at, "ids": ids, "rows": [plain(list(row[:-1])) for row in found]}


def main(jar, folder):
    with tempfile.TemporaryDirectory() as scratch:
        spark = start(jar, Path(scratch))
        spark.sql("CREATE DATABASE shop")
        for name, case in CASES.items():
            for statement in case.statements:
                statement = statement.replace("$DEV", f"shop.`{name}$branch_dev`")
                spark.sql(statement.replace("$T", f"shop.{name}"))
            states = [record(spark, name, {}, case.filters)]
            states += [record(spark, name, at, case.filters[:7]) for at in case.history]
            shutil.copytree(Path(scratch, "shop.db", name), Path(folder, name, "table"))
            lines = (json.dumps(state, separators=(",", ":")) + "\n" for state in states)
            Path(folder, name, "states.jsonl").write_text("".join(lines))
        spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
