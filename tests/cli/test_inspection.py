"""Commands that only read write nothing, and a refused redrive names its cause."""

import contextlib
import signal
import sqlite3
from pathlib import Path

from harness import PATIENCE as TIMEOUT
from harness import sql, unique
from test_queues import QueueTest


class ReadOnlyCommands(QueueTest):
    def run_read_only_commands(self):
        self.trestle("queue", "list")
        self.queue("stats")
        self.queue("dead")
        self.queue("peek", code=1)
        self.queue("status", 1, code=1)
        self.trestle("table", "list")
        for verb in "describe", "query", "template", "export":
            self.trestle("table", verb, "missing", code=2)

    def test_another_programs_sqlite_file_is_unchanged(self):
        path = Path(self.url.removeprefix("sqlite:"))
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.execute("CREATE TABLE application (id INTEGER)")
        content = path.read_bytes()
        self.run_read_only_commands()
        self.assertEqual(list(self.folder.iterdir()), [path])
        self.assertTrue(path.read_bytes() == content, "the file was modified")

    def test_an_empty_schema_stays_empty(self):
        self.url = self.database("mariadb")
        self.run_read_only_commands()
        self.assertEqual(sql(self.url, "SHOW TABLES"), "")

    def test_no_queue_table_is_created_on_dynamodb(self):
        table_name = unique("queues")
        self.url = f"{self.database('dynamodb')}&queue_table={table_name}"
        self.run_read_only_commands()
        self.assertNotIn(table_name, self.trestle("table", "list"))

    def test_an_interruption_ends_a_watch_during_its_interval(self):
        self.push("payload")
        watcher = self.start("queue", "stats", self.name, "--watch", "--interval", "1d", "--json")
        watcher.stdout.readline()
        watcher.terminate()
        self.assertEqual(watcher.wait(TIMEOUT), -signal.SIGTERM)


class Redrive(QueueTest):
    def test_a_held_key_is_named_as_the_cause(self):
        dead_id = self.push("first", "--key", "k")
        self.queue("work", "--drain", "--max-attempts", 1, "--", "false")
        self.push("second", "--key", "k")
        for arguments, code in ([dead_id], 1), ([], 0):
            self.assertEqual(self.queue("redrive", *arguments, code=code), "redriven 0 jobs\n")
            self.assertRegex(self.stderr, f'job {dead_id}.* holds its key "k"')
