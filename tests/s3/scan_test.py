"""The program reads tables that Java wrote from an S3 server, with and without faults."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from store import KEY_ID, SECRET, Fault, Proxy, Request, Response, serve

GOLDENS = Path(__file__).resolve().parents[2] / "goldens"
HISTORY = GOLDENS / "table/history-2.1.1/table"  # global indexes, column updates and deletions
ORDERS = GOLDENS / "scan/shop.db/orders"  # file indexes, and files of several row groups
TOKEN = "made-up-token"


def error(status: int, code: str) -> Fault:
    """An error that quotes the request's credentials, as some of AWS's do."""
    text = f"<Error><Code>{code}</Code><Message>{KEY_ID} {SECRET} {TOKEN}</Message></Error>"
    return lambda *_: Response(status, {"Content-Length": str(len(text))}, text.encode())


def dropped(_: Request, __: Response) -> None:
    return None


def cut_off(_: Request, response: Response) -> Response | None:
    return (
        Response(response.status, response.headers, response.body[:-1]) if response.body else None
    )


def shortened(request: Request, response: Response) -> Response:
    """Well formed, but a byte less than the range that was asked for."""
    if not request.range:
        return response
    body = response.body[:-1]
    return Response(response.status, {**response.headers, "Content-Length": str(len(body))}, body)


def delayed(seconds: float) -> Fault:
    return lambda _, response: time.sleep(seconds) or response


def met_by_another() -> Fault:
    """Refuses the first request unless a second arrives while it waits."""
    first, second = threading.Lock(), threading.Event()

    def fault(request: Request, response: Response) -> Response | None:
        if not first.acquire(blocking=False):
            second.set()
        return response if second.wait(8) else error(403, "AccessDenied")(request, response)

    return fault


def only(chosen: Callable[[Request], bool], fault: Fault) -> Fault:
    return lambda request, response: fault(request, response) if chosen(request) else response


def first_time() -> Callable[[Request], bool]:
    seen: Counter[Request] = Counter()
    return lambda request: seen.update([request]) or seen[request] == 1


def is_data(request: Request) -> bool:
    return request.path.endswith(".parquet")


class OnS3(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.bucket = cls.folder / "buckets" / "lake"
        cls.bucket.mkdir(parents=True)
        cls.port = cls.enterClassContext(serve(os.environ["RCLONE"], cls.folder))

    def setUp(self) -> None:
        self.proxy = self.enterContext(Proxy(self.port).running())
        # Nothing is inherited, so that no real key or endpoint can be used.
        self.environment = {
            "HOME": str(self.folder),
            "AWS_ENDPOINT_URL": self.proxy.url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": TOKEN,
            "AWS_EC2_METADATA_DISABLED": "true",
            # Fills new memory with "<", which spoils an error's XML unless the program clears it.
            "MALLOC_PERTURB_": str(0xFF ^ ord("<")),
        }

    def upload(self, table: Path) -> str:
        """Also sets `stored`, the folder that the server reads, whose name needs escaping."""
        self.stored = Path(tempfile.mkdtemp(prefix="a%2Fb c+é ", dir=self.bucket))
        shutil.copytree(table, self.stored, dirs_exist_ok=True)
        return f"s3://lake/{self.stored.name}"

    def tarn(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        self.proxy.requests.clear()
        self.proxy.most_in_flight = 0
        command = [os.environ["TARN"], *map(str, arguments), "--format", "json"]
        done = subprocess.run(
            command, check=False, env=self.environment, capture_output=True, text=True, timeout=120
        )
        for secret in (KEY_ID, SECRET, TOKEN):
            self.assertNotIn(secret, done.stdout + done.stderr)
        return done

    def report(self, *arguments: object) -> Any:
        done = self.tarn(*arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def assert_fails(self, words: str, *arguments: object, status: int = 1) -> None:
        done = self.tarn(*arguments)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertRegex(done.stderr, f"^tarn: .*{words}.*\n$")

    def data_requests(self) -> list[Request]:
        return list(filter(is_data, self.proxy.requests))

    def heads_before_gets(self) -> list[str]:
        requests = self.proxy.requests
        fetched = {request.path for request in requests if request.method == "GET"}
        return [r.path for r in requests if r.method == "HEAD" and r.path in fetched]

    def test_gives_the_answers_of_a_local_scan(self) -> None:
        for table, where in [
            (HISTORY, "k = 3"),
            (GOLDENS / "table/history-2.0.0/table", "s = 's2' OR id > 90"),
            (ORDERS, "status = 'returned' AND amount > 400"),
            (GOLDENS / "scan/shop.db/patched", "id > 100"),
            (GOLDENS / "scan/shop.db/altered", "id >= 0"),
            (GOLDENS / "scan/shop.db/types", "id >= 0"),
        ]:
            query = ["--where", where]
            expected = self.report("scan", table, *query)
            self.assertTrue(expected["rows"])
            with self.subTest(table):
                self.assertEqual(self.report("scan", self.upload(table) + "/", *query), expected)

    def test_lists_the_snapshots_where_the_hint_is_missing(self) -> None:
        table = self.upload(HISTORY)
        (self.stored / "snapshot/LATEST").unlink()
        self.assertEqual(self.report("scan", table), self.report("scan", HISTORY))

    def test_the_flag_beats_the_variable(self) -> None:
        self.report("scan", self.upload(HISTORY), "--s3-endpoint", f"http://127.0.0.1:{self.port}")
        self.assertEqual(self.proxy.requests, [])

    def test_a_small_data_file_costs_one_request(self) -> None:
        report = self.report("scan", self.upload(ORDERS))
        self.assertEqual(
            [r.method for r in self.data_requests()], ["GET"] * report["files_selected"]
        )

    def test_a_count_that_needs_no_column_opens_no_data_file(self) -> None:
        table = self.upload(HISTORY)
        for query in [], ["--where", "day = 1"]:
            self.assertTrue(self.report("scan", table, "--count", *query)["rows_matched"])
            self.assertEqual(self.data_requests(), [])

    def test_explain_counts_what_the_store_sees(self) -> None:
        query = ["scan", self.upload(HISTORY), "--where", "k = 3"]
        plan = self.report(*query, "--explain")
        io = plan.pop("io")
        self.assertEqual(self.data_requests(), [])
        self.assertEqual(io["bytes"], sum(request.size for request in self.proxy.requests))
        # An object of unknown size takes a HEAD and a GET, which count as one request.
        self.assertEqual(io["requests"], len(self.proxy.requests) - len(self.heads_before_gets()))
        self.assertLessEqual(io["round_trips"], 12)
        self.assertLess(io["round_trips"], io["requests"])
        count = self.report(*query, "--count")
        self.assertEqual({"rows_matched": count["rows_matched"], **plan}, count)

    def test_fetches_only_selected_row_groups_a_window_at_a_time(self) -> None:
        table = self.upload(ORDERS)

        def bytes_of(*query: str) -> Counter[str]:
            expected = self.report("scan", ORDERS, *query)
            self.assertEqual(
                self.report("scan", table, *query, "--gap", 0, "--window", 512), expected
            )
            sizes: Counter[str] = Counter()
            for request in self.data_requests():
                self.assertLessEqual(request.size, 512)
                sizes[request.path] += request.size
            return sizes

        whole, narrow = bytes_of(), bytes_of("--select", "id")
        point = bytes_of("--where", "status = 'returned' AND amount > 490")
        self.assertTrue(point)
        for path, size in point.items():
            self.assertLess(size, whole[path] - 1000)
            self.assertLess(narrow[path], whole[path] - 1000)

    def test_data_files_are_requested_together(self) -> None:
        table = self.upload(ORDERS)
        together = threading.Barrier(len(list(ORDERS.rglob("*.parquet"))), timeout=8)
        self.proxy.fault = only(is_data, lambda _, response: (together.wait(), response)[1])
        self.report("scan", table)

    def test_manifests_and_indexes_are_requested_together_by_their_listed_sizes(self) -> None:
        table = self.upload(HISTORY)
        for kind in "/manifest/manifest-", "/index/btree-":
            with self.subTest(kind):
                self.proxy.fault = only(lambda r, kind=kind: kind in r.path, met_by_another())
                self.report("scan", table, "--where", "k = 3", "--explain")
                self.assertEqual([path for path in self.heads_before_gets() if kind in path], [])

    def test_keeps_to_the_requests_in_flight(self) -> None:
        table = self.upload(ORDERS)
        self.proxy.fault = delayed(0.02)
        self.report("scan", table, "--in-flight", 1)
        self.assertEqual(self.proxy.most_in_flight, 1)
        self.report("scan", table, "--in-flight", 4, "--window", 512)
        self.assertIn(self.proxy.most_in_flight, range(2, 5))

    def test_recovers_when_every_request_fails_once(self) -> None:
        table = self.upload(HISTORY)
        expected = self.report("scan", HISTORY, "--where", "k = 3")
        faults = [error(503, "SlowDown"), error(500, "InternalError"), dropped, cut_off, shortened]
        for number, fault in enumerate(faults):
            with self.subTest(number):
                self.proxy.fault = only(first_time(), fault)
                self.assertEqual(self.report("scan", table, "--where", "k = 3"), expected)

    def test_asks_again_when_a_request_stalls(self) -> None:
        table, is_new = self.upload(ORDERS), first_time()
        self.proxy.fault = only(lambda r: is_data(r) and is_new(r), delayed(600))
        self.assertEqual(self.report("scan", table, "--s3-timeout", 1), self.report("scan", ORDERS))

    def test_gives_up_on_a_lasting_fault(self) -> None:
        table = self.upload(ORDERS)
        for fault, words in [
            (error(503, "SlowDown"), "throttling"),
            (cut_off, "connection failed or was dropped"),
            (shortened, "fewer bytes"),
        ]:
            with self.subTest(words):
                self.proxy.fault = only(is_data, fault)
                self.assert_fails(f"parquet.*gave up after 7 attempts.*{words}", "scan", table)

    def test_a_refusal_is_not_retried(self) -> None:
        table = self.upload(ORDERS)
        for fault, words in [
            (error(403, "AccessDenied"), "access refused"),
            (error(400, "ExpiredToken"), "access refused"),
            (error(301, "PermanentRedirect"), "another region"),
            (error(400, "Unheard"), "HTTP status 400"),
        ]:
            with self.subTest(words):
                self.proxy.fault = only(lambda r: is_data(r) and r.method == "GET", fault)
                self.assert_fails(f"parquet.*{words}", "scan", table)
                self.assertEqual(max(Counter(self.data_requests()).values()), 1)

    def test_names_a_wrong_key(self) -> None:
        table = self.upload(HISTORY)
        for variable in "AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID":
            self.environment[variable] += "-wrong"
            self.assert_fails("access refused", "scan", table)

    def test_names_a_missing_or_truncated_object(self) -> None:
        for table, where, pattern in [
            (HISTORY, "k = 3", "day=1/bucket-0/*.parquet"),
            (HISTORY, "k = 3", "manifest/manifest-list-*"),
            (HISTORY, "k = 3", "manifest/manifest-????????-*"),
            (HISTORY, "k = 3", "index/btree-*"),
            (HISTORY, "k = 3", "index/index-*"),
            (ORDERS, "status = 'returned'", "region=eu/bucket-0/*.index"),
        ]:
            with self.subTest(pattern):
                scan = ["scan", self.upload(table), "--where", where]
                files = list(self.stored.glob(pattern))
                for size in lambda full: full - 1, lambda _: 1:
                    for file in files:
                        os.truncate(file, size(file.stat().st_size))
                    self.assert_fails("(truncated|outside the payloads)", *scan)
                for file in files:
                    file.unlink()
                self.assert_fails("s3://lake/.*no such object", *scan)

    def test_names_a_missing_table(self) -> None:
        self.assert_fails("not a Paimon table", "scan", "s3://lake/absent")
        self.assert_fails("(not a Paimon table|no such bucket)", "scan", "s3://absent/table")

    def test_refuses_malformed_places(self) -> None:
        for table in "s3://", f"s3://{KEY_ID}:{SECRET}@lake/table":
            self.assert_fails("s3://BUCKET/PATH", "scan", table, status=2)
        host = self.proxy.url.removeprefix("http://")
        for url in host, f"http://{KEY_ID}:{SECRET}@{host}":
            self.assert_fails("must be http", "scan", "s3://lake/t", "--s3-endpoint", url, status=2)
        self.assertEqual(self.proxy.requests, [])

    def test_maintain_plans_but_does_not_write(self) -> None:
        table, drop = self.upload(HISTORY), ["--drop", "k=btree"]
        expected = self.report("maintain", HISTORY, *drop, "--dry-run")
        self.assertTrue(expected["retired"])
        self.assertEqual(self.report("maintain", table, *drop, "--dry-run"), expected)
        self.assert_fails("no atomic create", "maintain", table, *drop)
        self.assertLessEqual({request.method for request in self.proxy.requests}, {"GET", "HEAD"})

    def test_search_reads_vectors(self) -> None:
        table = GOLDENS.parent / "tests/compatibility/command_line_0_1_vectors"
        query = ["--column", "v", "--vector", "3,0", "--where", "id < 3"]
        expected = self.report("search", table, *query)
        self.assertTrue(expected["hits"])
        self.assertEqual(self.report("search", self.upload(table), *query), expected)


if __name__ == "__main__":
    unittest.main()
