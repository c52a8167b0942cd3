"""The programs and databases that the rows about queues run on."""

import contextlib
import json
import shlex
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness import Contender, Stage

GRAPHILE = "graphile-worker@0.18.1"
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Order:
    """A piece of work, in the same words for every contender."""

    work: str
    jobs: int = 0
    threads: int = 1
    payload_bytes: int = 100
    keep_finished: bool = False

    def give(self, contender: Contender, argument: str) -> float:
        return contender.ask(
            f"{self.work} {self.jobs} {self.threads} {self.payload_bytes} {self.keep_finished:d} {argument}")


def trestle(stage: Stage) -> Contender:
    return stage.contender([stage.programs / "bench_queues"])


def graphile(stage: Stage) -> Contender:
    home = Path(stage.shell(f"install_npm_packages {GRAPHILE}").strip())
    data = stage.enter_context(tempfile.TemporaryDirectory(prefix="trestle-bench-", dir="/var/tmp"))
    variables = stage.server("postgresql", f"bench/queues/postgresql.sh {shlex.quote(data)}")
    # Killed outright, it would leave its shared memory behind.
    stage.callback(stage.shell, 'pid=$(get_server_pid "$servers_dir/postgresql"); kill -INT "$pid"; '
                                f"while [[ -e {shlex.quote(data)}/cluster/postmaster.pid ]]; do sleep 0.1; done")
    return stage.contender(["node", HERE / "graphile.cjs"], {**variables, "NODE_PATH": str(home / "node_modules")})


def ask_graphile(stage: Stage, order: Order, tuning: dict[str, object]) -> float:
    return order.give(stage.once(graphile), json.dumps(tuning))


class Backend:
    """A kind of database for trestle."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage

    def fresh(self) -> contextlib.AbstractContextManager[str]:
        """The URL of tables that do not exist yet, and are removed afterwards."""
        raise NotImplementedError

    def old_snapshot(self, url: str) -> contextlib.AbstractContextManager[None]:
        """Meanwhile, another client holds a snapshot open."""
        raise NotImplementedError

    def ask(self, order: Order, url: str) -> float:
        return order.give(self.stage.once(trestle), url)

    def sample(self, order: Order) -> float:
        with self.fresh() as url:
            return self.ask(order, url)


class Embedded(Backend):
    @contextlib.contextmanager
    def fresh(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(dir=self.stage.folder) as folder:
            yield f"sqlite:{folder}/jobs.db"

    @contextlib.contextmanager
    def old_snapshot(self, url: str) -> Iterator[None]:
        with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:"))) as reader:
            reader.execute("BEGIN").execute("SELECT COUNT(*) FROM sqlite_master").fetchall()
            yield


class DynamoDB(Backend):
    @contextlib.contextmanager
    def fresh(self) -> Iterator[str]:
        # These small tables go when the server does.
        yield f"{self.stage.server('dynamodb')['TRESTLE_DYNAMODB_URL']}&queue_table=bench_{uuid.uuid4().hex}"


class SqlServer(Backend):
    name: str
    #: Undoes the small redo log that the tests run with.
    default_redo_log: str

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.url = urlsplit(stage.server(self.name)[f"TRESTLE_{self.name.upper()}_URL"])
        self.process = stage.shell(f'get_server_pid "$servers_dir/{self.name}"').strip()
        self.classic = stage.contender([stage.programs / "bench_classic_queue"], {
            "SQL_PORT": str(self.url.port), "SQL_USER": str(self.url.username),
            "SQL_PASSWORD": str(self.url.password), "SQL_DATABASE": self.url.path[1:]})
        self.run(self.default_redo_log)

    def run(self, statements: str) -> None:
        Order("sql").give(self.classic, statements)

    def await_rest(self) -> None:
        """Lets the server purge what a sample left, so that the next contender does not pay for it."""
        def ticks() -> int:
            return sum(map(int, Path(f"/proc/{self.process}/stat").read_text().split()[13:15]))

        for _ in range(20):
            before = ticks()
            time.sleep(0.1)
            if ticks() - before <= 1:
                return

    @contextlib.contextmanager
    def fresh(self) -> Iterator[str]:
        schema = f"bench_{uuid.uuid4().hex}"
        self.run(f"CREATE DATABASE {schema}")
        yield self.url._replace(path=f"/{schema}").geturl()
        self.run(f"DROP DATABASE {schema}")
        self.await_rest()

    @contextlib.contextmanager
    def old_snapshot(self, url: str) -> Iterator[None]:
        self.run("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        yield
        self.run("COMMIT")

    def sample_classic(self, order: Order, isolation: str) -> float:
        rate = order.give(self.classic, isolation)
        self.run("DROP TABLE classic")
        self.await_rest()
        return rate


class MariaDB(SqlServer):
    name = "mariadb"
    default_redo_log = "/*M!100900 SET GLOBAL innodb_log_file_size = DEFAULT */"


class MySQL(SqlServer):
    name = "mysql"
    default_redo_log = "SET GLOBAL innodb_redo_log_capacity = DEFAULT"
