"""`queue take` acknowledges only the lines that its reader has read."""

import os
import select
import signal
import socket
import subprocess

from harness import PATIENCE as TIMEOUT
from test_queues import QueueTest


class TakeTest(QueueTest):
    def push_numbers(self, count):
        self.queue("push", stdin="".join(f"{number}\n" for number in range(count)))

    def start_take(self, count, **settings):
        return self.start("queue", "take", self.name, "--count", count, bufsize=0, **settings)

    def assert_unused_jobs(self, numbers):
        jobs = self.objects("queue", "peek", self.name, "--count", 9999)
        self.assertEqual(
            [(int(job["payload"]), job["attempt"]) for job in jobs],
            [(number, 0) for number in numbers],
        )

    def check_head(self, job_count, line_count, read_end, write_end):
        self.push_numbers(job_count)
        taker = self.start_take(job_count, stdout=write_end)
        os.close(write_end)
        head = subprocess.Popen(["head", f"-{line_count}"], stdin=read_end, stdout=subprocess.PIPE)
        os.close(read_end)
        lines = head.communicate(timeout=TIMEOUT)[0].split()
        self.assertEqual(list(map(int, lines)), list(range(line_count)))
        self.assertEqual(taker.wait(TIMEOUT), 141)
        self.assert_unused_jobs(range(line_count, job_count))


class HeadOnEveryBackend(TakeTest):
    def test_head_consumes_one_job(self):
        for backend in "sqlite", "mariadb", "mysql", "dynamodb":
            with self.subTest(backend):
                if backend == "mysql" and not os.environ.get("TRESTLE_MYSQL_URL"):
                    self.skipTest("MySQL is not running")
                self.url = self.database(backend)
                self.check_head(40, 1, *os.pipe())


class Readers(TakeTest):
    def test_head_stops_in_a_later_batch(self):
        self.check_head(1000, 50, *os.pipe())

    def test_head_reads_a_unix_socket(self):
        self.check_head(40, 3, *(end.detach() for end in socket.socketpair()))

    def test_a_reader_that_exits_after_the_last_line_is_a_success(self):
        self.push_numbers(2)
        taker = self.start_take(1)
        self.assertEqual(taker.stdout.read(100), b"0\n")
        taker.stdout.close()
        self.assertEqual(taker.wait(TIMEOUT), 0)
        self.assert_unused_jobs([1])

    def test_a_partly_read_line_is_not_acknowledged(self):
        self.push_numbers(3)
        taker = self.start_take(3)
        self.assertEqual(taker.stdout.readline() + taker.stdout.read(1), b"0\n1")
        taker.stdout.close()
        self.assertEqual(taker.wait(TIMEOUT), 141)
        self.assert_unused_jobs([1, 2])

    def test_an_interruption_releases_the_unread_line(self):
        self.push_numbers(5)
        taker = self.start_take(5)
        self.assertEqual(taker.stdout.readline(), b"0\n")
        select.select([taker.stdout], [], [], TIMEOUT)
        taker.terminate()
        self.assertEqual(taker.wait(TIMEOUT), -signal.SIGTERM)
        self.assert_unused_jobs(range(1, 5))

    def test_a_stalled_reader_holds_one_job_and_can_resume(self):
        self.push_numbers(10)
        taker = self.start_take(10)
        self.assertEqual(taker.stdout.readline(), b"0\n")
        self.eventually(lambda: self.counts() == {"ready": 8, "leased": 1})
        self.assertEqual(list(map(int, taker.stdout.readall().split())), list(range(1, 10)))
        self.assertEqual((taker.wait(TIMEOUT), self.counts()), (0, {}))

    def test_a_pipe_that_holds_earlier_output_is_drained_first(self):
        self.push_numbers(3)
        read_end, write_end = os.pipe()
        os.write(write_end, b"x" * 20_000)
        taker = self.start_take(3, stdout=write_end)
        os.close(write_end)
        self.eventually(lambda: self.counts() == {"ready": 2, "leased": 1})
        with open(read_end, "rb") as pipe:
            self.assertEqual(pipe.read(), b"x" * 20_000 + b"0\n1\n2\n")
        self.assertEqual((taker.wait(TIMEOUT), self.counts()), (0, {}))

    def test_a_line_may_be_larger_than_the_pipe(self):
        text = "x" * 200_000 + "\nshort\n"
        self.queue("push", stdin=text)
        self.assertEqual(self.queue("take", "--count", 2), text)

    def test_a_tcp_socket_and_a_file_get_every_line(self):
        self.push_numbers(6)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            with socket.create_connection(listener.getsockname()) as client:
                taker = self.start_take(3, stdout=client)
            with listener.accept()[0] as peer, peer.makefile("rb") as stream:
                self.assertEqual(stream.read(), b"0\n1\n2\n")
        self.assertEqual(taker.wait(TIMEOUT), 0)
        path = self.file("output", "")
        with path.open("wb") as output:
            self.queue("take", "--count", 9, stdout=output)
        self.assertEqual((path.read_text(), self.counts()), ("3\n4\n5\n", {}))
