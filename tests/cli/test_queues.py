import base64
import gzip
import json
import os
import signal
import sqlite3
import sys
import time
import unittest
from pathlib import Path

from harness import PATIENCE, CommandTest, sql, unique

HOSTILE = "a\x1b]0;title\x07\x1b[2J\r\u009b31m\u202e\x7fz"


class QueueTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.name = unique("jobs")

    def queue(self, verb, *words, **settings):
        return self.trestle("queue", verb, self.name, *words, **settings)

    def push(self, *words):
        return int(self.queue("push", *words))

    def job(self, id):
        return self.objects("queue", "status", self.name, id)[0]

    def counts(self):
        (stats,) = self.objects("queue", "stats", self.name)
        return {state: stats[state] for state in ["ready", "delayed", "leased", "dead"] if stats[state]}


class OnEveryBackend:
    java_backend = "mariadb"

    def setUp(self):
        super().setUp()
        self.url = self.database(self.backend)

    def test_jobs_go_by_priority_and_wait_for_their_delay(self):
        self.push("low", "--priority", -1)
        self.push("later", "--delay", "1h")
        plain = self.push("plain")
        self.push("high", "--priority", 5)
        self.assertEqual(self.counts(), {"ready": 3, "delayed": 1})
        self.assertIn(self.name, [each["queue"] for each in self.objects("queue", "list")])
        self.assertEqual([job["payload"] for job in self.objects("queue", "peek", self.name)], ["high"])
        self.assertEqual(self.queue("take"), "high\n")
        self.assertEqual(self.queue("take", "--count", 9), "plain\nlow\n")
        self.assertEqual(self.queue("take", "--wait", "50ms", code=1), "")
        self.assertEqual(self.job(plain)["state"], "done")

    def test_failed_jobs_can_be_seen_and_mended(self):
        first, second, third = map(int, self.queue("push", stdin="1\n2\n3\n").split())
        self.queue("work", "--drain", "--max-attempts", 2, "--retry-delay", "1ms", "--", "false")
        dead = self.objects("queue", "dead", self.name, "--limit", 2)
        self.assertIn(f"--after {second}", self.stderr)
        self.assertEqual([(job["id"], job["attempt"], job["last_error"]) for job in dead],
                         [(id, 2, "the command exited with status 1") for id in (first, second)])
        self.assertEqual(self.queue("cancel", first, "--yes"), "cancelled 1 job\n")
        self.queue("redrive", first, second, code=1)
        self.assertIn(f"job {first} was not redriven: it is cancelled", self.stderr)
        self.assertEqual(self.queue("redrive"), "redriven 1 job\n")
        self.assertRegex(self.queue("status", third, "--set", "seen"), r"\nstatus +seen\n")
        self.assertEqual(self.queue("cleanup", "--yes"), "removed 0 jobs\n")
        self.assertEqual(self.queue("cleanup", "--older-than", "0s", "--yes"), "removed 1 job\n")
        self.queue("status", first, code=1)
        self.assertEqual(self.queue("clear", "--yes"), "removed 2 jobs\n")

    def test_a_condition_wakes_another_process(self):
        self.trestle("condition", "wait", self.name, "--timeout", "50ms", code=1)
        for how in [], ["--all"]:
            waiter = self.start("condition", "wait", self.name)
            notify = lambda: self.trestle("condition", "notify", self.name, *how)
            self.eventually(lambda: notify() == "" and waiter.poll() is not None)
            self.assertEqual(waiter.returncode, 0)

    def test_adopt_copies_each_pending_row_once(self):
        legacy = self.database(self.java_backend)
        other = self.name + "é"
        numbered = ", ".join(f"('{other}', '{number}')" for number in range(1, 31))
        sql(legacy, f"""
            CREATE TABLE `old ``q` (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
              queue_name VARCHAR(255), inserted TIMESTAMP DEFAULT NOW(), acquired TIMESTAMP NULL,
              status VARCHAR(255) DEFAULT 'NEW', delayed_to TIMESTAMP NULL, priority INT DEFAULT 0,
              value BLOB) CHARSET latin1;
            SET time_zone = '+02:00';
            INSERT INTO `old ``q` (queue_name, acquired, delayed_to, priority, value) VALUES
              ('{self.name}', NULL, NULL, 0, 'plain'), ('{self.name}', NOW(), NULL, 0, 'taken'),
              ('{self.name}', NULL, NULL, -7, x'aced0005'),
              ('{self.name}', NULL, '2037-01-01 02:00:00', 0, 'later');
            INSERT INTO `old ``q` (queue_name, value) VALUES {numbered}""")
        source = ["--from", legacy, "--table", "old `q"]
        adopt = lambda *name: self.objects("queue", "adopt", *name, *source)
        self.assertEqual(adopt(self.name), [{"adopted": 3, "skipped": 0}])
        urgent, plain = self.objects("queue", "take", self.name, "--count", 9)
        self.assertEqual((urgent["priority"], urgent["payload_base64"]), (7, "rO0ABQ=="))
        self.assertEqual((plain["status"], plain["payload"]), ("NEW", "plain"))
        self.assertEqual(self.counts(), {"delayed": 1})
        if self.backend == "sqlite":
            self.assertEqual(self.job(plain["id"] + 2)["due_at"], "2037-01-01T00:00:00.000Z")

        self.queue("clear", "--yes")
        self.assertEqual(adopt(), [{"adopted": 30, "skipped": 3}])
        self.assertEqual(self.counts(), {})
        self.assertEqual(self.trestle("queue", "take", other, "--count", 99).split(),
                         [str(number) for number in range(1, 31)])
        sql(legacy, f"""TRUNCATE `old ``q`;
            INSERT INTO `old ``q` (queue_name, value) VALUES ('{self.name}', 'id 1 again')""")
        self.assertEqual(adopt(), [{"adopted": 1, "skipped": 0}])


class OnSqlite(OnEveryBackend, QueueTest):
    backend = "sqlite"


class OnDynamodb(OnEveryBackend, QueueTest):
    backend = "dynamodb"


@unittest.skipUnless(os.environ.get("TRESTLE_MYSQL_URL"), "MySQL is not running")
class OnMysql(OnEveryBackend, QueueTest):
    backend = java_backend = "mysql"


class OnMariadb(OnEveryBackend, QueueTest):
    backend = "mariadb"

    def test_adopt_reads_the_oldest_layout_in_its_own_database_and_refuses_others(self):
        sql(self.url, """CREATE TABLE queue (ID INT, queue_name TEXT, acquired DATETIME, value BLOB);
            INSERT INTO queue VALUES (1, 'old', NULL, 'x'); CREATE TABLE other (id INT)""")
        self.trestle("queue", "adopt")
        self.assertEqual(self.trestle("queue", "take", "old"), "x\n")
        self.trestle("queue", "adopt", "--table", "other", code=2)
        self.assertIn("it lacks queue_name", self.stderr)


class Pushing(QueueTest):
    def test_lines_read_alike_however_they_were_saved(self):
        for text in [b"a\nb c\n", b"\xef\xbb\xbfa\r\n\r\nb c", b"\na\r \rb c\r",
                     gzip.compress(b"a\nb") + gzip.compress(b" c\n")]:
            self.assertEqual(len(self.queue("push", stdin=text).split()), 2)
            self.assertEqual(self.queue("take", "--count", 9), "a\nb c\n")

    def test_utf16_is_refused(self):
        self.queue("push", stdin="a\nb\n".encode("utf-16"), code=2)
        self.assertRegex(self.stderr, "UTF-16.*no job was pushed")
        self.assertEqual(self.counts(), {})

    def test_many_lines_keep_their_order(self):
        text = "".join(f"{number:060}\n" for number in range(4500))
        self.assertEqual(len(set(self.queue("push", stdin=text).split())), 4500)
        self.assertEqual(self.queue("take", "--count", 9999), text)

    def test_a_line_is_pushed_as_it_arrives_and_an_unfinished_one_is_not(self):
        pusher = self.start("queue", "push", self.name, bufsize=0)
        pusher.stdin.write(b"whole\nhal")
        self.assertEqual(self.job(int(pusher.stdout.readline()))["payload"], "whole")
        pusher.send_signal(signal.SIGINT)
        self.assertIn(b"pushed 1 job, up to line 1", pusher.communicate(timeout=PATIENCE)[1])
        self.assertEqual((pusher.returncode, self.counts()), (-signal.SIGINT, {"ready": 1}))

    def test_a_line_that_is_too_long_stops_it_there(self):
        self.queue("push", stdin="a\n" + "x" * (5 << 20) + "\nb\n", code=2)
        self.assertRegex(self.stderr, r"line 2 is longer than \d+ bytes; pushed 1 job, up to line 1")
        self.assertEqual(self.counts(), {"ready": 1})

    def test_an_argument_is_the_payload_whatever_it_looks_like(self):
        payloads = ["", "[a,b]", "{}", "list", "table", '"quoted"', "two\nlines", "-5"]
        for payload in payloads:
            self.push(payload)
        self.push("--", "--help")
        taken = self.objects("queue", "take", self.name, "--count", 99)
        self.assertEqual([job["payload"] for job in taken], payloads + ["--help"])

    def test_a_key_keeps_out_a_duplicate(self):
        first = self.push("a", "--key", "k")
        self.assertEqual(self.objects("queue", "push", self.name, "b", "--key", "k"),
                         [{"id": first, "duplicate": True}])
        self.queue("push", "--key", "k", stdin="a\nb\n", code=2)


class Taking(QueueTest):
    def test_it_waits_for_a_job(self):
        self.push("soon", "--delay", "0.2s")
        self.assertEqual(self.queue("take", "--wait", "2min"), "soon\n")

    def test_a_job_that_cannot_be_written_is_handed_back(self):
        id = self.push("precious")
        reading, writing = os.pipe()
        os.close(reading)
        self.queue("take", stdout=writing, code=141)
        os.close(writing)
        with open("/dev/full", "wb") as full:
            self.queue("take", stdout=full, code=4)
        self.assertIn("No space left", self.stderr)
        self.queue("take", preexec_fn=lambda: os.close(1), code=4)
        self.assertEqual((self.job(id)["state"], self.job(id)["attempt"]), ("ready", 0))


class Working(QueueTest):
    def test_the_command_gets_the_payload_the_arguments_and_the_job(self):
        payload = "$(touch oops); `touch oops`\n" * 3000
        id = self.push(payload, "--priority", 3, "--key", "k")
        script = ("import json, os, sys; print(json.dumps([sys.stdin.read(), sys.argv[1:], "
                  "{k: v for k, v in os.environ.items() if k.startswith('TRESTLE_JOB')}, "
                  "os.environ['TRESTLE_QUEUE']]))")
        words = ["[a,b]", "$HOME; *", "", "--json", "--"]
        seen = json.loads(self.queue("work", "--drain", "--", sys.executable, "-c", script, *words))
        variables = {"ID": str(id), "ATTEMPT": "1", "FENCE": "1", "PRIORITY": "3", "KEY": "k"}
        self.assertEqual(seen, [payload, words,
                                {f"TRESTLE_JOB_{k}": v for k, v in variables.items()}, self.name])
        self.assertEqual(self.job(id)["state"], "done")

    def test_threads_run_at_once(self):
        self.queue("push", stdin="1\n2\n3\n")
        meet = "touch here.$(cat); until [ -e here.1 -a -e here.2 -a -e here.3 ]; do sleep .01; done"
        self.queue("work", "--drain", "--threads", 3, "--", "sh", "-c", meet)
        self.assertEqual(self.counts(), {})

    def test_a_killed_workers_job_returns_after_its_lease(self):
        self.push("a")
        worker = self.start("queue", "work", self.name, "--lease", "200ms", "--",
                            "sh", "-c", "kill -KILL $PPID")
        self.assertEqual(worker.wait(PATIENCE), -signal.SIGKILL)
        (job,) = self.objects("queue", "take", self.name, "--wait", "20s")  # The default is 30s.
        self.assertEqual((job["payload"], job["attempt"]), ("a", 2))

    def test_a_command_that_cannot_start_costs_no_attempt(self):
        id = self.push("a")
        self.file("no-interpreter", "touch oops").chmod(0o755)
        for command in "no-such-program", "./no-interpreter":
            self.queue("work", "--", command, code=2)
            self.assertIn(f'cannot run "{command}"', self.stderr)
        self.assertEqual((self.job(id)["state"], self.job(id)["attempt"]), ("ready", 0))

    def interrupted_worker(self):
        self.ids = self.queue("push", stdin="1\n2\n").split()
        script = "echo started; for _ in $(seq 9999); do [ -e go ] && exit; sleep .02; done"
        worker = self.start("queue", "work", self.name, "--", "sh", "-c", script,
                            start_new_session=True, bufsize=0)
        self.assertEqual(worker.stdout.readline(), b"started\n")
        os.killpg(worker.pid, signal.SIGINT)  # As a terminal does.
        self.assertIn(b"finishing the running jobs", worker.stderr.readline())
        return worker

    def test_ctrl_c_lets_the_running_job_finish(self):
        worker = self.interrupted_worker()
        self.file("go", "")
        self.assertEqual(worker.wait(PATIENCE), 0)
        self.assertEqual([self.job(id)["state"] for id in self.ids], ["done", "ready"])

    def test_a_second_ctrl_c_ends_the_command_too(self):
        worker = self.interrupted_worker()
        worker.send_signal(signal.SIGINT)
        worker.communicate(timeout=PATIENCE)  # The command holds the pipes too.
        self.assertEqual(worker.returncode, -signal.SIGINT)
        self.assertNotEqual(self.job(self.ids[0])["state"], "done")


class LongWork(QueueTest):
    """The database is locked until the command is under way, so no test depends on its speed."""

    def setUp(self):
        super().setUp()
        self.queue("push", stdin="x\n" * 600)
        self.lock = sqlite3.connect(self.url.removeprefix("sqlite:"))
        self.addCleanup(self.lock.close)

    def unlock_once_under_way(self, process, meanwhile):
        def catches_ctrl_c():
            caught = Path(f"/proc/{process.pid}/status").read_text().split("SigCgt:")[1].split()[0]
            return int(caught, 16) >> (signal.SIGINT - 1) & 1
        self.eventually(catches_ctrl_c)
        meanwhile()
        self.lock.rollback()

    def assert_stops_after_one_batch(self, verb, *words):
        self.lock.execute("BEGIN IMMEDIATE")
        process = self.start("queue", *words, self.name, "--yes")
        self.unlock_once_under_way(process, lambda: process.send_signal(signal.SIGINT))
        self.assertIn(f"interrupted; {verb} 500 jobs so far".encode(),
                      process.communicate(timeout=PATIENCE)[1])
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(self.trestle("queue", *words, self.name, "--yes"), f"{verb} 100 jobs\n")

    def test_ctrl_c_stops_a_cleanup_between_batches(self):
        self.queue("take", "--count", 600)
        self.assert_stops_after_one_batch("removed", "cleanup", "--older-than", "0s")

    def test_ctrl_c_stops_a_redrive_between_batches(self):
        self.queue("work", "--drain", "--threads", 8, "--max-attempts", 1, "--", "false")
        self.assert_stops_after_one_batch("redriven", "redrive")

    def test_clear_shows_a_bar_on_a_terminal_and_takes_it_away(self):
        self.lock.execute("BEGIN IMMEDIATE")
        screen = self.on_terminal(
            "queue", "clear", self.name, "--yes",
            meanwhile=lambda process: self.unlock_once_under_way(process, lambda: time.sleep(1)))
        self.assertRegex(screen, r"\[#+ *\] +\d+%  \d00 jobs, .*\r\x1b\[Kremoved 600 jobs\n$")


class Terminal(QueueTest):
    def test_stored_text_cannot_act_on_it(self):
        self.name = HOSTILE
        id = self.push(HOSTILE, "--key", HOSTILE)
        self.queue("push", "--binary", stdin=b"\x9b2J\xff\x1b")
        screens = [self.on_terminal("queue", *words) for words in [
            ["list"], ["list", "--json"], ["peek", HOSTILE, "--count", 2],
            ["status", HOSTILE, id, "--set", HOSTILE], ["take", HOSTILE, "--count", 2]]]
        for screen in screens:
            self.assertIn("title", screen)
            self.assertRegex(screen, r"\A[ -~\n]+\Z")
        self.assertEqual(json.loads(screens[1])["queue"], HOSTILE)

    def test_a_pipe_gets_the_bytes_themselves(self):
        for _ in range(2):
            self.queue("push", "--binary", stdin=b"\x00\x1b\xff")
        self.assertEqual(self.queue("take").encode(errors="surrogateescape"), b"\x00\x1b\xff\n")
        (job,) = self.objects("queue", "take", self.name)
        self.assertEqual(base64.b64decode(job["payload_base64"]), b"\x00\x1b\xff")

    def test_what_removes_jobs_asks_first(self):
        first, _ = self.push("a"), self.push("b")
        for verb, words, yes, done in [("cleanup", [], b"y\n", "removed 0 jobs"),
                                       ("cancel", [first], b"Yes\n", "cancelled 1 job"),
                                       ("clear", [], b"Y\n", "removed 2 jobs")]:
            self.queue(verb, *words, stdin="y\n", code=2)
            self.assertIn("--yes", self.stderr)
            command = ["queue", verb, self.name, *words]
            self.assertIn("[y/N]", self.on_terminal(*command, typed=b"\n", code=1))
            self.assertIn(done, self.on_terminal(*command, typed=yes))

    def test_an_empty_result_is_explained_to_people_but_not_to_scripts(self):
        for words, code, hint in [(["queue", "take", "q"], 1, "no job is ready"),
                                  (["queue", "dead", "q"], 0, "no job is dead"),
                                  (["queue", "list"], 0, "no queue holds a job"),
                                  (["table", "list"], 0, "there is no table")]:
            self.assertEqual(self.on_terminal(*words, code=code), f"trestle: {hint}\n")
            self.assertEqual(self.trestle(*words, code=code) + self.stderr, "")

    def test_stats_are_a_table_and_can_be_watched(self):
        self.name = "mail"
        self.push("a")
        self.queue("take")
        self.assertEqual(self.queue("stats"), "QUEUE  READY  DELAYED  LEASED  DEAD  OLDEST_AGE\n"
                                              "mail       0        0       0     0           -\n")
        watcher = self.start("queue", "stats", "mail", "--watch", "--interval", "10ms", "--json")
        self.assertEqual(json.loads(watcher.stdout.readline())["ready"], 0)
        self.push("a")
        self.assertTrue(any(json.loads(line)["ready"] == 1 for line in watcher.stdout))


class CommandLine(CommandTest):
    def test_every_subcommand_has_an_example(self):
        for group in "queue", "condition", "table":
            listing = self.trestle(group, "--help").split("Subcommands:\n")[1].split("\n\n")[0]
            for name in [line.split()[0] for line in listing.splitlines()]:
                self.assertRegex(self.trestle(group, name, "--help"), f"Examples:\n.* {group} {name}")
        self.assertEqual(self.trestle("help", "queue", "work"), self.trestle("queue", "work", "--help"))

    def test_mistakes_exit_with_2_and_name_their_cause(self):
        for words, cause in [
                ([], "Usage"), (["queue"], "push"), (["queue", "take"], "NAME"),
                (["queue", "tke", "q"], "tke is not one of the subcommands: push take"),
                (["queue", "work", "q", "sh", "-c", "x"], "-c was not expected; put --"),
                (["queue", "list"], "there is no database file"),
                (["table", "export", "shop"], "there is no database file"),
                (["queue", "take", "q", "--wait", "-1s"], "not a duration"),
                (["queue", "take", "q", "--wait", "2 weeks"], "not a duration"),
                (["queue", "take", "q", "--count", 0], "--count"),
                (["queue", "push", "q", "a", "--priority", 2**31], "--priority"),
                (["queue", "cleanup", ""], "empty"), (["queue", "push", "q", "++"], "put --"),
                (["queue", "cancel", "q", "0x10"], "whole number"),
                (["table", "export", "shop", "mysql://app:secret@db/x"], "not a file"),
                (["queue", "work", "q"], "after --"), (["queue", "adopt"], "--from"),
                (["queue", "list", "--url", "redis://x"], "redis"),
                (["queue", "list", "mysql://app:secret@db/x"], "not expected")]:
            self.trestle(*words, code=2)
            self.assertIn(cause, self.stderr)
            self.assertNotIn("secret", self.stderr)
        self.url = ""
        self.trestle("table", "list", code=2)
        self.assertIn("TRESTLE_URL", self.stderr)

    def test_a_leading_zero_does_not_mean_octal(self):
        self.trestle("queue", "push", "q", "--priority", "010", "--", "++")
        job = self.objects("queue", "peek", "q")[0]
        self.assertEqual((job["priority"], job["payload"]), (10, "++"))
        self.trestle("queue", "cancel", "q", "0100", "--yes", code=1)
        self.assertIn("job 100 ", self.stderr)

    def test_an_unreachable_database_exits_with_3(self):
        self.url = f"mysql://app:secret@localhost/x?socket={self.folder}/none&connect_timeout=50ms"
        self.trestle("queue", "take", "q", code=3)
        self.assertNotIn("secret", self.stderr)
