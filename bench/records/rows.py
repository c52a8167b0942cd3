"""The rows about records."""

import os
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from harness import DOWNLOADS, HAS_MYSQL, Command, Contender, Row, Sampler, Stage

HERE = Path(__file__).parent
RECORDS = "bench_records"
ENHANCED = "Java Enhanced Client"
LOCAL = "DynamoDB Local"
SMALL, LARGE = 10_000, 1_000_000

Pair = tuple[Sampler, Sampler | None]


def dynamodb_url(endpoint: str) -> str:
    return f"dynamodb://us-east-1?endpoint={endpoint}"


def canned_endpoint(stage: Stage) -> str:
    item = subprocess.run([stage.programs / RECORDS, "item"], check=True, capture_output=True, text=True).stdout
    port = stage.contender([sys.executable, HERE / "canned_server.py", item]).ask("port")
    return f"http://127.0.0.1:{port:.0f}"


def local_on_disk(stage: Stage) -> str:
    return stage.server("dynamodb_on_disk", "scripts/servers/dynamodb.sh --on-disk")["TRESTLE_DYNAMODB_URL"]


def java_command(stage: Stage) -> Command:
    """The SDK's jars come with DynamoDB Local."""
    local_on_disk(stage)
    stage.shell("install_debian_program javac default-jdk-headless")
    libraries = max(DOWNLOADS.glob("amplify-dynamodb-simulator-*/DynamoDBLocal_lib"))
    needed = ("AwsJavaSdk-Core*", "AwsJavaSdk-DynamoDb*", "AwsJavaSdk-HttpClient*", "aws-sdk-java-third*",
              "Apache-Http*", "JakartaCommons*", "reactive-streams*", "slf4j-api*")
    jars = [str(jar) for pattern in needed for jar in libraries.glob(pattern)]
    classes = os.pathsep.join([str(stage.folder), *jars])
    subprocess.run(["javac", "-cp", classes, "-d", stage.folder, HERE / "Enhanced.java"], check=True)
    return ["java", "-Dslf4j.internal.verbosity=ERROR", "-cp", classes, "Enhanced"]


def client(stage: Stage, parameters: str = "") -> Contender:
    return stage.contender([stage.programs / RECORDS, "client", dynamodb_url(stage.once(canned_endpoint)) + parameters])


def java_client(stage: Stage) -> Contender:
    return stage.contender([*stage.once(java_command), "client", stage.once(canned_endpoint)])


def against_enhanced(work: str, stage: Stage) -> Pair:
    return stage.once(client).sampler(work), stage.once(java_client).sampler(work) if stage.with_peers else None


def milliseconds_to_first_line(command: Command) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
        if not program.stdout or b"@" not in program.stdout.readline():
            raise RuntimeError(f"{command[0]} read no record")
        return 1e3 * (time.perf_counter() - start)


def cold_start(stage: Stage) -> Pair:
    endpoint = stage.once(canned_endpoint)
    return (partial(milliseconds_to_first_line, [stage.programs / "bench_first_get", dynamodb_url(endpoint)]),
            partial(milliseconds_to_first_line, [*stage.once(java_command), "first_get", endpoint])
            if stage.with_peers else None)


def sharded_query(stage: Stage) -> Pair:
    return stage.once(client).sampler("sharded_query"), client(stage, "&concurrency=1").sampler("sharded_query")


def file_url(stage: Stage, size: int) -> str:
    return f"sqlite:{stage.folder}/records-{size}.db"


def served_url(stage: Stage) -> str:
    command = [stage.programs / "trestle", "serve", "--url", f"sqlite:{stage.folder}/served.db", "--port", "0"]
    server = stage.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stage.callback(server.terminate)
    ready = re.search(r"http://[\d.]+:\d+", server.stdout.readline() if server.stdout else "")
    if not ready:
        raise RuntimeError("trestle serve did not start")
    return dynamodb_url(ready[0])


def stored(stage: Stage, where: str, size: int) -> Contender:
    urls = {"file": lambda: file_url(stage, size), "local": lambda: local_on_disk(stage),
            "mariadb": lambda: stage.server("mariadb")["TRESTLE_MARIADB_URL"],
            "mysql": lambda: stage.server("mysql")["TRESTLE_MYSQL_URL"], "serve": lambda: served_url(stage)}
    return stage.contender([stage.programs / RECORDS, "stored", urls[where](), str(size)])


def against_local(work: str, stage: Stage) -> Pair:
    """DynamoDB Local is driven by trestle's client, the fastest here, and warmed up for ten seconds."""
    if not stage.with_peers:
        return stage.once(stored, "file", SMALL).sampler(work), None
    peer = stage.once(stored, "local", SMALL).sampler(work)
    for _ in range(20):
        peer()
    return stage.once(stored, "file", SMALL).sampler(work), peer


def shapes(stage: Stage) -> Contender:
    return stage.contender([stage.programs / RECORDS, "shapes", f"sqlite:{stage.folder}/shapes.db"])


def usage_of(command: Command, given: str = "") -> tuple[float, float]:
    """The seconds that a program takes, and its peak resident MB."""
    run = subprocess.run(["/usr/bin/time", "-f", "%e %M", *command], input=given, check=True, text=True,
                         stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds, kilobytes = run.stderr.split()[-2:]
    return float(seconds), float(kilobytes) / 1024


def bulk_usage(stage: Stage, work: str) -> tuple[float, float]:
    """Of one pass over the large table. It is run once, however many rows show it."""
    stage.shell("install_debian_packages time")
    stage.once(stored, "file", LARGE).ask("get")
    url, export = file_url(stage, LARGE), stage.folder / "export.jsonl"
    if work == "scan":
        return usage_of([stage.programs / RECORDS, "stored", url, str(LARGE)], "scan\n")
    if work == "export":
        return usage_of([stage.programs / "trestle", "table", "export", "bench", export, "--url", url])
    stage.once(bulk_usage, "export")
    target = f"sqlite:{stage.folder}/imported.db"
    usage_of([stage.programs / RECORDS, "stored", target, "1"])
    return usage_of([stage.programs / "trestle", "table", "import", "bench", export, "--url", target, "--yes"])


def bulk_rows(work: str, what: str) -> list[Row]:
    return [Row(f"{work}_million", "records/s", what,
                lambda stage: (lambda: LARGE / stage.once(bulk_usage, work)[0], None), samples=1),
            Row(f"{work}_memory", "MB", "its peak memory",
                lambda stage: (lambda: stage.once(bulk_usage, work)[1], None), samples=1)]


def idle_client(stage: Stage) -> Pair:
    stage.shell("install_debian_packages time")
    command = [stage.programs / "bench_first_get", dynamodb_url(stage.once(canned_endpoint))]
    return lambda: usage_of(command)[1], None


def compile_time(stage: Stage) -> Pair:
    stage.shell("install_debian_packages time")
    command = ["g++", "-std=c++23", "-I", stage.source_root / "include", "-I", stage.source_root / "bench",
               "-c", stage.source_root / "bench/records/three_entities.cpp", "-o", os.devnull]
    return lambda: usage_of(command)[0], None


def alone(where: str, work: str, what: str, unit: str = "calls/s") -> Row:
    return Row(f"{where}_{work}", unit, what, lambda stage: (stage.once(stored, where, SMALL).sampler(work), None),
               samples=3)


def among_a_million(work: str) -> Row:
    def prepare(stage: Stage) -> Pair:
        sampler = stage.once(stored, "file", LARGE).sampler(work)
        sampler()
        # Read once, so that the row times trestle rather than the disk.
        with open(file_url(stage, LARGE).removeprefix("sqlite:"), "rb") as file:
            while file.read(2**20):
                pass
        return sampler, None

    return Row(f"file_{work}_million", "calls/s", f"{SINGLE[work]}, among a million in the system's cache", prepare,
               samples=3)


def shaped(name: str, what: str) -> list[Row]:
    def row(verb: str) -> Row:
        return Row(f"file_{verb}_{name}", "calls/s", f"{verb} of {what}",
                   lambda stage: (stage.once(shapes).sampler(f"{verb}_{name}"), None), samples=3)
    return [row("get"), row("put")]


HEADLINE = [
    Row("encode", "µs", "record to signed PutItem, no socket", partial(against_enhanced, "encode"), ENHANCED, 15),
    Row("decode_page", "ms", "1 MiB Query reply to records, with CRC", partial(against_enhanced, "decode_page"),
        ENHANCED, 5),
    Row("request_cpu", "µs", "client CPU per GetItem", partial(against_enhanced, "request_cpu"), ENHANCED, 3),
    Row("cold_start", "ms", "process start to first GetItem", cold_start, ENHANCED, 50),
    Row("sharded_query", "ms", "100 shards, 5 ms a reply", sharded_query, "one after another", 10),
    Row("embedded_get", "calls/s", "get from a file", partial(against_local, "get"), LOCAL, 30),
    Row("embedded_put", "calls/s", "durable put", partial(against_local, "put"), LOCAL, 6),
    Row("embedded_query", "calls/s", "query of 20 records", partial(against_local, "query"), LOCAL, 20),
]

SINGLE = {"get": "get", "query": "query of 20 records", "put": "put", "get_64": "get on 64 threads",
          "put_64": "put on 64 threads", "set_key": "update that sets an indexed field",
          "increment_key": "update that increments one", "modify": "modify", "transaction": "two writes in a transaction"}
BULK = {"get_many": "get_many", "put_many": "put_many", "scan": "scan", "reindex": "reindex with nothing to mend"}
SQL_STORES = ["file", "mariadb"] + (["mysql"] if HAS_MYSQL else [])

WIDE = [
    *(alone(where, work, what, unit="records/s" if work in BULK else "calls/s")
      for where in SQL_STORES for work, what in (SINGLE | BULK).items()),
    *(alone("serve", work, SINGLE[work] + ", through `trestle serve`") for work in ("get", "query", "put")),
    *shaped("small", "100 bytes"), *shaped("large", "350 KB"), *shaped("escaped", "100 KB that needs escapes"),
    *shaped("nested", "30 levels"), *shaped("java", "a record in the Java layout"),
    *bulk_rows("scan", "iterating a million records"), *bulk_rows("export", "`trestle table export` of them"),
    *bulk_rows("import", "`trestle table import` of them"),
    *(among_a_million(work) for work in ("get", "query", "put")),
    Row("client_memory", "MB", "a DynamoDB client that has made a request", idle_client, samples=1),
    Row("compile", "s", "three entities and their calls, g++ -O0", compile_time, samples=3),
]
