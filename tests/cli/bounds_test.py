"""What the program takes: memory and files."""

import os
import resource
import signal
import subprocess
import sys
import unittest

from tables import BTREE, SHARD_WIDTH, TARN, ProgramTest

MEBIBYTE = 1 << 20
# A child starts with its parent's peak, so a small process starts the program and reports on it.
PEAK = """import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss << 10, file=sys.stderr)
sys.exit(status != 0)"""


def limited(limit, value):
    return lambda: resource.setrlimit(limit, (value, value))


class Memory(ProgramTest):
    def peak(self, *words):
        done = self.run_tarn(*words, program=[sys.executable, "-S", "-c", PEAK, TARN])
        self.assertEqual(done.returncode, 0, done.stderr)
        return int(done.stderr.split()[-1])

    def test_a_row_group_is_read_in_pieces_and_one_key_is_packed(self):
        options = {"global-index.bitmap.index-columns": "k", SHARD_WIDTH: "10000000"}
        small, large = (
            self.peak("maintain", self.new_table({"k": [1] * rows}, options), "--memory", "8mb")
            for rows in (10, 2_500_000)
        )
        self.assertLess(large - small, 12 * MEBIBYTE)  # the column alone takes 20 MB

    def test_threads_that_the_memory_cannot_feed_are_not_started(self):
        options = {BTREE: "k", SHARD_WIDTH: "20000"}
        one, many = (
            self.peak("maintain", self.new_table({"k": range(320_000)}, options), *more)
            for more in (["--threads", "1"], ["--threads", "16", "--memory", "8mb"])
        )
        self.assertLess(many - one, 4 * MEBIBYTE)

    def test_under_a_cap_it_finishes_or_says_why_not(self):
        outcomes = set()
        for cap in range(100, 2000, 150):
            table = self.new_table({"k": range(3200)}, {BTREE: "k", SHARD_WIDTH: "100"})
            done = self.run_tarn(
                *("maintain", table, "--threads", "32"),
                preexec_fn=limited(resource.RLIMIT_AS, cap * MEBIBYTE),
                timeout=120,
            )
            if (
                done.returncode not in (0, 1)
                and not outcomes
                and not done.stderr.startswith("tarn: ")
            ):
                continue  # its libraries could not even be loaded
            outcomes.add(done.returncode)
            if done.returncode != 0:
                self.assertEqual((done.returncode, done.stderr.count("out of memory")), (1, 1), cap)
                self.assertNotIn("snapshot-2", table.names_in("snapshot"))
        self.assertIn(0, outcomes)


class Files(ProgramTest):
    def test_builds_that_spill_need_few_descriptors(self):
        table = self.new_table({"k": range(200_000)}, {BTREE: "k", SHARD_WIDTH: "100000"})
        few = limited(resource.RLIMIT_NOFILE, 16)
        self.tarn("maintain", table, "--memory", "64kb", preexec_fn=few)
        self.assertEqual(self.tarn("scan", table, "--where", "k < 7", "--count")["rows_read"], 7)

    def test_a_build_that_is_interrupted_leaves_nothing(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # if ignored, it would stay so
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with subprocess.Popen(
                [TARN, "build", "--index", "btree", "--schema", "k INT", "--rows", "/dev/stdin"]
                + ["--output", self.scratch / "k.index", "--option", "sort-spill-buffer-size=9kb"],
                stdin=subprocess.PIPE,
                env=os.environ | {"TMPDIR": str(self.scratch)},
            ) as build:
                build.stdin.write(b'{"k": 1}\n' * 12_000)  # more than a pipe holds
                build.stdin.flush()
                held = [f"/proc/{build.pid}/fd/{n}" for n in os.listdir(f"/proc/{build.pid}/fd")]
                spills = [os.stat(path) for path in held if str(self.scratch) in os.readlink(path)]
                self.assertEqual([(s.st_mode & 0o777, s.st_nlink) for s in spills], [(0o600, 0)])
                build.send_signal(number)
                self.assertEqual(build.wait(), -number)
            self.assertEqual(os.listdir(self.scratch), [])

    def test_an_interrupt_while_the_index_is_written_leaves_nothing(self):
        rows, out = self.scratch / "rows", self.scratch / "out"
        rows.write_text("".join(f'{{"k":{i}}}\n' for i in range(5000)))
        out.mkdir()
        # The slowest compression of the smallest blocks, so that there is a moment to aim at.
        slow = ["block-size=20b", "compression=zstd", "compression-level=22"]
        with subprocess.Popen(
            [TARN, "build", "--index", "btree", "--schema", "k INT", "--rows", rows]
            + ["--output", out / "k.index", *(f"--option=btree-index.{o}" for o in slow)],
            stdout=subprocess.DEVNULL,
        ) as build:
            while build.poll() is None and not any(map(size_of, out.iterdir())):
                pass
            build.terminate()
        self.assertIn(os.listdir(out), ([], ["k.index"]))


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


if __name__ == "__main__":
    unittest.main()
