"""A command of `queue work` never outlives its worker or its job's lease."""

import contextlib
import os
import select
import signal
import sqlite3

from harness import PATIENCE as TIMEOUT
from test_queues import QueueTest

# Prints the ids of the shell, a child, a child in another process group, and one in a new session.
PROCESS_TREE = """
trap '' TERM
sleep 600 & child=$!
set -m; sleep 600 & other_group=$!; set +m
setsid sleep 600 &
echo $$ $child $other_group $!
wait
"""


class CommandLifetime(QueueTest):
    def start_worker(self, script, *options):
        """Returns the worker, and a pidfd for each id on the first line that `script` prints."""
        self.job_id = self.push("payload")
        worker = self.start(
            "queue", "work", self.name, *options, "--", "bash", "-c", script, bufsize=0
        )
        processes = []
        for process_id in worker.stdout.readline().split():
            with contextlib.suppress(ProcessLookupError):
                processes.append(os.pidfd_open(int(process_id)))
                self.addCleanup(self.kill_process, processes[-1])
        return worker, processes

    def kill_process(self, process):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, signal.SIGKILL)
        os.close(process)

    def assert_exited(self, processes):
        for process in processes:
            self.assertTrue(select.select([process], [], [], TIMEOUT)[0], "it is still running")

    def test_sigkill_of_the_worker_ends_the_process_tree(self):
        worker, processes = self.start_worker(PROCESS_TREE)
        self.assertEqual(len(processes), 4)
        worker.kill()
        self.assert_exited(processes)

    def test_a_command_ends_if_its_worker_dies_as_it_starts(self):
        for _ in range(10):
            worker, processes = self.start_worker("kill -KILL $PPID; echo $$; sleep 600")
            self.assert_exited(processes)
            self.assertEqual(worker.wait(TIMEOUT), -signal.SIGKILL)

    def test_clearing_the_job_ends_the_process_tree(self):
        worker, processes = self.start_worker(PROCESS_TREE, "--lease", "2s")
        self.queue("clear", "--yes")
        self.assert_exited(processes)
        self.assertTrue(any(b"lease was lost" in line for line in worker.stderr))

    def test_a_lease_that_cannot_be_renewed_ends_the_process_tree(self):
        _, processes = self.start_worker(PROCESS_TREE, "--lease", "1s")
        path = self.url.removeprefix("sqlite:")
        with contextlib.closing(sqlite3.connect(path, timeout=TIMEOUT)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            self.assert_exited(processes)

    def test_suspending_the_worker_ends_the_process_tree(self):
        worker, processes = self.start_worker(PROCESS_TREE, "--lease", "2s")
        worker.send_signal(signal.SIGSTOP)
        self.assert_exited(processes)

    def test_a_failed_command_leaves_no_background_process(self):
        _, processes = self.start_worker("sleep 600 & echo $!; exit 1", "--max-attempts", 1)
        self.assert_exited(processes)

    def test_a_second_interruption_sends_sigterm_and_then_sigkill(self):
        script = "trap 'echo terminated' TERM; echo $$; while true; do sleep .02; done"
        worker, processes = self.start_worker(script, "--lease", "8s")
        worker.terminate()
        self.assertIn(b"finishing the running jobs", worker.stderr.readline())
        worker.terminate()
        self.assertEqual(worker.stdout.readline(), b"terminated\n")
        self.assert_exited(processes)

    def test_a_closed_output_ends_the_worker_without_using_an_attempt(self):
        job_id = self.push("payload")
        read_end, write_end = os.pipe()
        os.close(read_end)
        self.addCleanup(os.close, write_end)
        for command in ["cat"], ["sh", "-c", "cat; exit $?"]:
            self.queue("work", "--drain", "--", *command, stdout=write_end, code=141)
        self.assertEqual((self.job(job_id)["state"], self.job(job_id)["attempt"]), ("ready", 0))
