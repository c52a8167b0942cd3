"""The rows about queues."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness import HAS_MYSQL, Row, Sampler, Stage

from .contenders import Backend, DynamoDB, Embedded, MariaDB, MySQL, Order, SqlServer, ask_graphile

Prepare = Callable[[Stage], tuple[Sampler, Sampler | None]]

# The best settings found for each peer.
GRAPHILE_BULK = {"batch": 10_000}
GRAPHILE_DRAIN = {"concurrentJobs": 100, "maxPoolSize": 10, "localQueue": {"size": 5000},
                  "completeJobBatchDelay": 20, "failJobBatchDelay": 0}
CLASSIC_ISOLATION = "REPEATABLE READ"
DRAIN = Order("drain", 100_000, threads=8)


def alone(backend: type[Backend], order: Order) -> Prepare:
    return lambda stage: (lambda: stage.once(backend).sample(order), None)


def beside_graphile(backend: type[Backend], order: Order, tuning: dict[str, object] | None = None) -> Prepare:
    return lambda stage: (lambda: stage.once(backend).sample(order), lambda: ask_graphile(stage, order, tuning or {}))


def beside_classic(server: type[SqlServer], order: Order) -> Prepare:
    return lambda stage: (lambda: stage.once(server).sample(order),
                          lambda: stage.once(server).sample_classic(order, CLASSIC_ISOLATION))


def server_rows(server: type[SqlServer], title: str) -> list[Row]:
    return [
        Row("queue_bulk_push", "jobs/s", f"{title}, 50,000 jobs in batches",
            beside_graphile(server, Order("bulk_push", 50_000), GRAPHILE_BULK), "graphile-worker", 3),
        Row("queue_drain", "jobs/s", f"{title}, through `work()`, empty handler",
            beside_graphile(server, replace(DRAIN, jobs=50_000), GRAPHILE_DRAIN), "graphile-worker", 2, samples=3),
        Row("queue_push_8", "jobs/s", f"{title}, 8 threads of single pushes",
            beside_graphile(server, Order("push", 2400, threads=8)), "graphile-worker", 6),
        # The peer keeps the rows of the jobs that it has taken, so trestle does too.
        Row("queue_take_8", "jobs/s", f"{title}, 8 threads of single take and ack",
            beside_classic(server, Order("take", 2400, threads=8, keep_finished=True)), "classic", 3, samples=3),
        Row("queue_wake", "ms", f"{title}, push to idle consumer in another process, p50",
            beside_graphile(server, Order("wake", 150)), "graphile-worker", 2, samples=3),
    ]


HEADLINE = [
    *server_rows(MariaDB, "MariaDB"),
    Row("embedded_drain", "jobs/s", "SQLite, through `work()`, empty handler",
        beside_graphile(Embedded, replace(DRAIN, jobs=50_000), GRAPHILE_DRAIN), "graphile-worker", 3, samples=3),
]
if HAS_MYSQL:
    HEADLINE += [replace(row, name=f"{row.name}_mysql", target=None, samples=3)
                 for row in server_rows(MySQL, "MySQL")]


def empty_and_full(stage: Stage, backend: type[Backend]) -> tuple[str, str]:
    database = stage.once(backend)
    empty, full = (stage.enter_context(database.fresh()) for _ in range(2))
    database.ask(Order("pile_up", 1_000_000, threads=8, keep_finished=True), full)
    return empty, full


def backlog(backend: type[Backend], work: str) -> Prepare:
    def sample(stage: Stage) -> float:
        empty, full = (stage.once(backend).ask(Order(work, 200, keep_finished=True), url)
                       for url in stage.once(empty_and_full, backend))
        return full / empty

    return lambda stage: (lambda: sample(stage), None)


def old_snapshot(backend: type[Backend]) -> Prepare:
    def sample(database: Backend) -> float:
        order = Order("take_cost", 400)
        with database.fresh() as url:
            before = database.ask(order, url)
            with database.old_snapshot(url):
                database.ask(replace(DRAIN, jobs=50_000), url)
                return database.ask(order, url) / before

    return lambda stage: (lambda: sample(stage.once(backend)), None)


def command(timed: str, jobs: int) -> Prepare:
    """Pushes lines through the command and takes them out again, and times the subcommand `timed`."""
    lines = (b"x" * 100 + b"\n") * jobs

    def run(program: Path, url: str, *arguments: str, given: bytes = b"") -> tuple[bytes, float]:
        start = time.perf_counter()
        printed = subprocess.run([program, "queue", *arguments], input=given, check=True,
                                 stdout=subprocess.PIPE, env={**os.environ, "TRESTLE_URL": url}).stdout
        return printed, jobs / (time.perf_counter() - start)

    def sample(database: Backend) -> float:
        program = database.stage.programs / "trestle"
        with database.fresh() as url:
            _, pushing = run(program, url, "push", "bench", given=lines)
            if timed == "work":
                printed, taking = run(program, url, "work", "bench", "--threads", "4", "--drain", "--", "cat")
            else:
                printed, taking = run(program, url, "take", "bench", "--count", str(jobs))
        if printed.count(b"x") != lines.count(b"x"):
            raise RuntimeError("the command did not give back what was pushed")
        return pushing if timed == "push" else taking

    return lambda stage: (lambda: sample(stage.once(Embedded)), None)


def sql_rows(backend: type[Backend], prefix: str, title: str) -> list[Row]:
    drain = replace(DRAIN, jobs=30_000)
    rows = [
        ("push_1", "jobs/s", "one thread of single pushes", alone(backend, Order("push", 1000))),
        ("push_64", "jobs/s", "64 threads of single pushes", alone(backend, Order("push", 12_800, 64))),
        ("take_1", "jobs/s", "one thread of single take and ack", alone(backend, Order("take", 500))),
        ("take_64", "jobs/s", "64 threads of single take and ack", alone(backend, Order("take", 6400, 64))),
        ("drain_kept", "jobs/s", "`work()`, keeping finished jobs", alone(backend, replace(drain, keep_finished=True))),
        ("drain_delayed", "jobs/s", "`work()`, on jobs that were delayed",
         alone(backend, replace(drain, work="drain_delayed"))),
        ("push_1mb", "jobs/s", "pushes of 1 MB", alone(backend, Order("push", 40, 1, 1_000_000))),
        ("drain_1mb", "jobs/s", "`work()`, on jobs of 1 MB", alone(backend, Order("drain", 40, 8, 1_000_000))),
        ("lateness", "ms", "due time to waiting consumer, p50", alone(backend, Order("lateness", 30))),
        ("notify", "ms", "`notify_one` to a waiter on other connections, p50", alone(backend, Order("notify", 50))),
        ("take_snapshot", "× the cost", "take and ack, 50,000 jobs after another client's open snapshot",
         old_snapshot(backend)),
        ("push_backlog", "× the cost", "push, with a million delayed and a million finished jobs",
         backlog(backend, "push_cost")),
        ("take_backlog", "× the cost", "take and ack, with that backlog", backlog(backend, "take_cost")),
    ]
    return [Row(f"{prefix}_{name}", unit, f"{title}, {work}", prepare, samples=5 if "backlog" in name else 1)
            for name, unit, work, prepare in rows]


WIDE = [
    *sql_rows(Embedded, "embedded_queue", "SQLite"),
    Row("embedded_queue_wake", "ms", "SQLite, push to idle consumer in another process, p50",
        alone(Embedded, Order("wake", 50)), samples=1),
    *sql_rows(MariaDB, "queue", "MariaDB"),
    *(sql_rows(MySQL, "mysql_queue", "MySQL") if HAS_MYSQL else []),
    Row("dynamodb_queue_bulk_push", "jobs/s", "DynamoDB Local, jobs in batches",
        alone(DynamoDB, Order("bulk_push", 500)), samples=1),
    Row("dynamodb_queue_drain", "jobs/s", "DynamoDB Local, `work()`",
        alone(DynamoDB, replace(DRAIN, jobs=300)), samples=1),
    Row("dynamodb_queue_take_1", "jobs/s", "DynamoDB Local, one thread of single take and ack",
        alone(DynamoDB, Order("take", 100)), samples=1),
    Row("command_queue_push", "jobs/s", "`trestle queue push`, lines into SQLite", command("push", 20_000), samples=1),
    Row("command_queue_take", "jobs/s", "`trestle queue take`, from SQLite", command("take", 20_000), samples=1),
    Row("command_queue_work", "jobs/s", "`trestle queue work`, running `cat`", command("work", 500), samples=1),
]
