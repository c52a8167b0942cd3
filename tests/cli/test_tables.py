import contextlib
import gzip
import http.server
import json
import os
import resource
import signal
import sqlite3
import threading
import time

from harness import PATIENCE, CommandTest, dynamodb, sql, unique


def key_schema(*names):
    return [{"AttributeName": name, "KeyType": role} for name, role in zip(names, ["HASH", "RANGE"])]


def types(**attributes):
    return [{"AttributeName": name, "AttributeType": tag} for name, tag in attributes.items()]


SHOP = {
    "AttributeDefinitions": types(pk="S", sk="S", gsipk1="S", gsisk1="S"),
    "KeySchema": key_schema("pk", "sk"),
    "BillingMode": "PAY_PER_REQUEST",
    "GlobalSecondaryIndexes": [{"IndexName": "shopgsi1", "KeySchema": key_schema("gsipk1", "gsisk1"),
                                "Projection": {"ProjectionType": "ALL"}}],
}
FOREIGN = {
    "AttributeDefinitions": types(id="N", part="B", size="N", name="S"),
    "KeySchema": key_schema("id", "part"),
    "BillingMode": "PROVISIONED",
    "ProvisionedThroughput": {"ReadCapacityUnits": 7, "WriteCapacityUnits": 8},
    "LocalSecondaryIndexes": [{"IndexName": "by-size", "KeySchema": key_schema("id", "size"),
                               "Projection": {"ProjectionType": "KEYS_ONLY"}}],
    "GlobalSecondaryIndexes": [{
        "IndexName": "named", "KeySchema": key_schema("name"),
        "Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["note"]},
        "ProvisionedThroughput": {"ReadCapacityUnits": 2, "WriteCapacityUnits": 3}}],
    "TimeToLiveSpecification": {"Enabled": True, "AttributeName": "until"},
}
EVERY_TYPE = {
    "note": {"S": 'é "\\\n\x1b[2J\u009b😀'}, "big": {"N": "9" * 38}, "flag": {"BOOL": False},
    "none": {"NULL": True}, "list": {"L": [{"M": {"a": {"S": ""}}}]}, "texts": {"SS": ["a", "b"]},
    "numbers": {"NS": ["1.5"]}, "blobs": {"BS": ["AP8="]}, "until": {"N": "4102444800"},
}


def item(pk, sk="order#", **others):
    return {name: {"S": text} for name, text in {"pk": pk, "sk": sk, **others}.items()}


def lines(*items):
    return "".join(json.dumps({"Item": each}) + "\n" for each in items)


def ordered(items):
    return sorted(json.dumps(each, sort_keys=True) for each in items)


class TableTest(CommandTest):
    def create(self, name="shop", shape=SHOP, items=()):
        template = {"Resources": {"T": {"Type": "AWS::DynamoDB::Table", "Properties": shape}}}
        path = self.file("template.json", json.dumps(template, indent=1))
        self.trestle("table", "import", name, "--template", path, stdin=lines(*items))

    def stored(self, name="shop"):
        return [line["Item"] for line in self.objects("table", "export", name)]

    def assert_holds(self, items, name="shop"):
        self.assertEqual(ordered(self.stored(name)), ordered(items))

    def run_reading_commands(self, name):
        for words in (["list"], ["describe", name], ["template", name], ["query", name],
                      ["query", name, "a"], ["export", name],
                      ["copy", name, "--to", self.database("sqlite")]):
            self.trestle("table", *words)

    def properties(self, name):
        return json.loads(self.trestle("table", "template", name))["Resources"]["Table"]["Properties"]


class Copying(TableTest):
    def test_a_table_of_any_shape_survives_a_tour_of_the_backends(self):
        name = unique("tour")
        # More than one page, and more than one request of writes.
        items = [{"id": {"N": str(id)}, "part": {"B": "AAE="}, "size": {"N": "1"},
                  "name": {"S": "n"}, "padding": {"S": "x" * 12000}, **EVERY_TYPE}
                 for id in range(110)]
        self.create(name, FOREIGN, items)
        for backend in "dynamodb", "mariadb", "sqlite":
            target = self.database(backend)
            self.assertEqual(self.trestle("table", "copy", name, "--to", target), "copied 110 items\n")
            self.assertEqual(self.stderr, "")
            self.url = target
            self.assertEqual(self.properties(name), {"TableName": name, **FOREIGN})
            self.assert_holds(items, name)
            self.assertIn(name, self.trestle("table", "list").split())
            (described,) = self.objects("table", "describe", name)
            self.assertEqual([described["items"], *(i["items"] for i in described["indexes"])], [110] * 3)
            self.assertEqual(len(self.objects("table", "query", name, "n", "--index", "named")), 110)
        key = {"id": {"N": "5"}, "part": {"B": "AAE="}}
        self.assertEqual(dynamodb("GetItem", {"TableName": name, "Key": key})["Item"], items[5])
        expiry = dynamodb("DescribeTimeToLive", {"TableName": name})["TimeToLiveDescription"]
        self.assertEqual(expiry["AttributeName"], "until")

    def test_it_can_be_run_again_with_leave(self):
        self.create(items=[item("a", v="new")])
        self.create("copy", items=[item("a", v="old"), item("b")])
        self.trestle("table", "copy", "shop", "--as", "copy", code=2)
        self.assert_holds([item("a", v="old"), item("b")], "copy")
        self.trestle("table", "copy", "shop", "--as", "copy", "--yes")
        self.assert_holds([item("a", v="new"), item("b")], "copy")

    def test_it_never_turns_on_expiry_for_items_that_were_there(self):
        expiring = {**SHOP, "TimeToLiveSpecification": FOREIGN["TimeToLiveSpecification"]}
        self.create(shape=expiring)
        self.create("copy", items=[item("b")])
        self.trestle("table", "copy", "shop", "--as", "copy", "--yes")
        self.assertIn("keeps its own TTL", self.stderr)
        self.assertNotIn("TimeToLiveSpecification", self.properties("copy"))

    def test_a_wrong_target_is_refused(self):
        self.create()
        self.create("other", FOREIGN)
        self.trestle("table", "copy", "shop", "--as", "other", code=2)
        self.assertIn("exists with the key id (N), part (B), not pk (S), sk (S)", self.stderr)
        self.trestle("table", "copy", "shop", code=2)
        self.trestle("table", "copy", "absent", "--as", "new", code=2)
        self.assertEqual(self.trestle("table", "list"), "other\nshop\n")


class Importing(TableTest):
    def test_files_read_alike_however_they_were_saved(self):
        items = [item("a", note="é"), item("b")]
        clean = lines(*items).encode()
        for number, text in enumerate([
                b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n \r\n").rstrip(), gzip.compress(clean),
                gzip.compress(clean[:9]) + gzip.compress(b"") + gzip.compress(clean[9:]),
                "\n".join(map(json.dumps, items)).encode()]):
            self.create(f"table{number}")
            self.assertEqual(self.trestle("table", "import", f"table{number}", self.file("in", text)),
                             "imported 2 items\n")
            self.assert_holds(items, f"table{number}")

    def test_it_stops_at_a_bad_line_with_all_before_it_written(self):
        good = [item(str(number)) for number in range(130)]
        self.create()
        self.trestle("table", "import", "shop", stdin=lines(*good) + "\r\n{oops\n" + lines(item("z")), code=2)
        self.assertRegex(self.stderr, "stdin, line 132: .*does not end with }; "
                                      "imported 130 items, up to line 130 of stdin, and nothing after it\n")
        self.assert_holds(good)

    def test_each_kind_of_bad_line_is_named(self):
        deep = {"S": "x"}
        for _ in range(33):
            deep = {"L": [deep]}
        cases = [
            ({"pk": {"S": "a"}}, 'the key "sk" is missing'),
            ({**item("a"), "sk": {"N": "1"}}, 'the key "sk" must be of type S, not N'),
            (item(""), '"pk" must have 1 to 2048 bytes, not 0'),
            (item("a", gsisk1="x" * 1025), '"gsisk1" must have 1 to 1024 bytes'),
            ({**item("a"), "n": {"N": "1,5"}}, 'the attribute "n"'),
            ({**item("a"), "plain": 5}, 'the attribute "plain"'),
            ({**item("a"), "deep": deep}, 'the attribute "deep".*Nesting'),
            (item("a", text="x" * 409600), "the limit is 409600"),
        ]
        self.create()
        text = lines(*(bad for bad, _ in cases)) + "[1]\n{},\n{oops}\n" + lines(item("good"))
        self.assertEqual(self.trestle("table", "import", "shop", "--keep-going", stdin=text, code=2),
                         "imported 1 item, and skipped 11 bad lines\n")
        malformed = [r'JSON object, not "\[1\]"', "ends with a comma", "invalid JSON"]
        for number, cause in enumerate([cause for _, cause in cases] + malformed, 1):
            self.assertRegex(self.stderr, f"line {number}: .*{cause}")
        self.assert_holds([item("good")])

    def test_damaged_gzip_is_never_taken_for_whole(self):
        self.create()
        whole = gzip.compress(lines(item("a"), item("b")).encode())
        for text, cause in [(whole[:-3], "cut short"), (whole[:-8] + bytes(8), "damaged"),
                            (whole + lines(item("c")).encode(), "damaged")]:
            self.trestle("table", "import", "shop", "--yes", stdin=text, code=2)
            self.assertIn(cause, self.stderr)

    def test_nothing_is_imported_from_a_damaged_gzip_file(self):
        self.create()
        stored = gzip.compress(lines(*[item(f"key{n}") for n in range(20_000)]).encode(), compresslevel=0)
        self.trestle("table", "import", "shop", self.file("a.gz", stored.replace(b"key0", b"kex0", 1)), code=2)
        self.assertIn("damaged", self.stderr)
        self.assert_holds([])

    def test_export_does_not_replace_its_own_database(self):
        self.create()
        self.trestle("table", "export", "shop", self.url.removeprefix("sqlite:"), "--yes", code=2)
        self.assertIn("the database itself", self.stderr)

    def test_the_last_item_with_a_key_stays(self):
        versions = [{"id": {"N": number}, "part": {"B": "AA=="}, "note": {"S": number}}
                    for number in ["1.0", "10E-1", "1"]]
        self.create("foreign", FOREIGN, versions)
        self.assert_holds(versions[-1:], "foreign")

    def test_it_needs_a_table_every_file_and_leave_to_overwrite(self):
        first = self.file("first", lines(item("a", v="new")))
        self.trestle("table", "import", "shop", first, code=2)
        self.assertIn("--template", self.stderr)
        self.create(items=[item("a", v="old")])
        self.trestle("table", "import", "shop", first, code=2)
        self.trestle("table", "import", "shop", first, "absent", "--yes", code=2)
        self.assertIn('"absent"', self.stderr)
        self.assert_holds([item("a", v="old")])
        self.trestle("table", "import", "shop", first, self.file("second", lines(item("b"))), "--yes")
        self.assert_holds([item("a", v="new"), item("b")])

    def test_ctrl_c_says_how_far_it_got(self):
        self.create()
        importer = self.start("table", "import", "shop", bufsize=0)
        importer.stdin.write(lines(*(item(str(number)) for number in range(150))).encode())
        self.eventually(self.stored)
        importer.send_signal(signal.SIGINT)
        self.assertEqual(importer.wait(PATIENCE), -signal.SIGINT)
        count = len(self.stored())
        self.assertIn(f"imported {count} items, up to line {count} ", importer.stderr.read().decode())

    def test_a_terminal_shows_progress(self):
        self.create()
        fifo = self.folder / "slow"
        os.mkfifo(fifo)

        def feed():
            with open(fifo, "w") as pipe:
                for start in range(0, 600, 100):
                    print(lines(*(item(str(start + at)) for at in range(100))), file=pipe, flush=True)
                    time.sleep(0.2)

        threading.Thread(target=feed, daemon=True).start()
        self.assertRegex(self.on_terminal("table", "import", "shop", fifo),
                         "\r\\d+ items, \\d+/s.*\r\x1b\\[Kimported 600 items\n$")


class Faults(TableTest):
    """A proxy in front of DynamoDB Local."""

    def use_proxy(self, answer):
        class Proxy(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, reply = answer(self.headers["X-Amz-Target"].split(".")[1], request)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            def log_message(self, *_):
                pass

        self.name = unique("faults")
        dynamodb("CreateTable", {"TableName": self.name, **SHOP})
        server = http.server.HTTPServer(("127.0.0.1", 0), Proxy)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"dynamodb://us-east-1?concurrency=1&endpoint=http://127.0.0.1:{server.server_port}"

    def test_unprocessed_items_are_sent_again(self):
        def ten_at_a_time(operation, request):
            if operation != "BatchWriteItem":
                return 200, dynamodb(operation, request)
            writes = request["RequestItems"][self.name]
            dynamodb(operation, {"RequestItems": {self.name: writes[-10:]}})
            return 200, {"UnprocessedItems": {self.name: writes[:-10]} if writes[:-10] else {}}

        self.use_proxy(ten_at_a_time)
        items = [item(str(number)) for number in range(60)]
        self.trestle("table", "import", self.name, stdin=lines(*items))
        self.assert_holds(items, self.name)

    def test_import_finishes_at_100_writes_per_second(self):
        start_time = time.monotonic()
        written = []

        def throttle(operation, request):
            if operation != "BatchWriteItem":
                return 200, dynamodb(operation, request)
            writes = request["RequestItems"][self.name]
            granted_count = int(100 * (time.monotonic() - start_time)) - len(written)
            if granted_count == 0:
                return 400, {"__type": "x#ProvisionedThroughputExceededException", "message": "slow"}
            written.extend(writes[:granted_count])
            dynamodb(operation, {"RequestItems": {self.name: writes[:granted_count]}})
            unprocessed = writes[granted_count:]
            return 200, {"UnprocessedItems": {self.name: unprocessed} if unprocessed else {}}

        self.use_proxy(throttle)
        self.url = self.url.replace("concurrency=1", "max_attempts=1&concurrency=4")
        items = [item(str(number)) for number in range(300)]
        self.assertEqual(self.trestle("table", "import", self.name, stdin=lines(*items)),
                         "imported 300 items\n")
        self.assertEqual(len(written), 300)
        self.assert_holds(items, self.name)

    def test_a_failure_names_exactly_the_imported_lines(self):
        def fail_at_line_130(operation, request):
            if '"key130"' in json.dumps(request):
                return failure
            return 200, dynamodb(operation, request)

        self.use_proxy(fail_at_line_130)
        self.url += "&max_attempts=1"
        # Batches are formed in key order, which puts line 200 into the first one of its window.
        items = [item(f"key{number:03}" if number != 200 else "a") for number in range(1, 301)]
        failure = 400, {"__type": "x#AccessDeniedException", "message": "no"}
        self.trestle("table", "import", self.name, stdin=lines(*items), code=4)
        self.assertIn("imported 125 items, up to line 124 of stdin, and nothing after it "
                      "except line 200\n", self.stderr)
        self.assert_holds([*items[:124], items[199]], self.name)

        failure = 500, {"__type": "x#InternalServerError", "message": "no"}
        self.trestle("table", "import", self.name, "--yes", stdin=lines(*items), code=4)
        self.assertIn("except line 200; lines 125-149 may have been imported\n", self.stderr)

    def test_ctrl_c_ends_an_import_that_is_throttled(self):
        is_throttled = threading.Event()

        def reject_writes(operation, request):
            if operation != "BatchWriteItem":
                return 200, dynamodb(operation, request)
            is_throttled.set()
            return 400, {"__type": "x#ProvisionedThroughputExceededException", "message": "slow"}

        self.use_proxy(reject_writes)
        importer = self.start("table", "import", self.name, self.file("in", lines(item("a"))))
        self.assertTrue(is_throttled.wait(PATIENCE))
        importer.send_signal(signal.SIGINT)
        self.assertEqual(importer.wait(PATIENCE), -signal.SIGINT)
        self.assertRegex(importer.stderr.read().decode(), "was stopped.*; imported 0 items")

    def use_description(self, **members):
        """Adds members to each description, and records CreateTable without running it."""
        self.created = []

        def extend_description(operation, request):
            if operation == "CreateTable":
                self.created.append(request)
                return 400, {"__type": "x#AccessDeniedException", "message": "no"}
            if request["TableName"] != self.name:
                return 400, {"__type": "x#ResourceNotFoundException", "message": "no"}
            response = dynamodb(operation, request)
            response.get("Table", {}).update(members)
            return 200, response

        self.use_proxy(extend_description)

    def test_a_multi_attribute_key_is_kept_or_refused(self):
        keys = [{"AttributeName": name, "KeyType": role}
                for name, role in [("tenant", "HASH"), ("region", "HASH"), ("day", "RANGE")]]
        index = {"IndexName": "daily", "KeySchema": keys, "Projection": {"ProjectionType": "ALL"}}
        attributes = types(pk="S", sk="S", tenant="S", region="S", day="N")
        self.use_description(AttributeDefinitions=attributes,
                             GlobalSecondaryIndexes=[{**index, "IndexStatus": "ACTIVE"}])
        self.trestle("table", "copy", self.name, "--as", "copy", code=4)
        for definition in self.properties(self.name), self.created[0]:
            self.assertEqual(definition["GlobalSecondaryIndexes"], [index])
            self.assertEqual(definition["AttributeDefinitions"], attributes)
        target = self.database("sqlite")
        self.trestle("table", "copy", self.name, "--to", target, code=2)
        self.assertEqual(self.trestle("--url", target, "table", "list"), "")

    def test_settings_are_dropped_only_on_request(self):
        stream = {"StreamViewType": "NEW_IMAGE"}
        self.use_description(StreamSpecification={"StreamEnabled": True, **stream})
        self.assertEqual(self.properties(self.name)["StreamSpecification"], stream)
        target = self.database("sqlite")
        self.trestle("table", "copy", self.name, "--to", target, code=2)
        self.assertRegex(self.stderr, "(?i)stream.*--without-settings")
        self.trestle("table", "copy", self.name, "--to", target, "--without-settings")
        self.url = target
        self.assertEqual(self.properties(self.name), {"TableName": self.name, **SHOP})

    def test_reading_commands_send_only_reads(self):
        operations = set()

        def record_operation(operation, request):
            operations.add(operation)
            return 200, dynamodb(operation, request)

        self.use_proxy(record_operation)
        dynamodb("PutItem", {"TableName": self.name, "Item": item("a")})
        self.run_reading_commands(self.name)
        self.assertEqual(operations, {"ListTables", "DescribeTable", "DescribeTimeToLive", "Scan", "Query"})


class Exporting(TableTest):
    ITEMS = [{**item(str(number)), **EVERY_TYPE} for number in range(3)]

    def test_a_template_and_an_export_restore_a_table(self):
        self.create(items=self.ITEMS)
        template = self.file("shop.json", self.trestle("table", "template", "shop"))
        self.assertEqual(self.trestle("table", "export", "shop", "shop.gz"), "exported 3 items\n")
        exported = gzip.decompress((self.folder / "shop.gz").read_bytes()).splitlines()
        self.assertEqual(ordered(json.loads(line)["Item"] for line in exported), ordered(self.ITEMS))
        self.url = self.database("sqlite")
        self.trestle("table", "import", "shop", "shop.gz", "--template", template)
        self.assertEqual(self.properties("shop"), {"TableName": "shop", **SHOP})
        self.assert_holds(self.ITEMS)

    def test_an_export_is_no_more_readable_than_its_database(self):
        for backend in "sqlite", "mariadb":
            self.url = self.database(backend)
            self.create(items=self.ITEMS)
            if backend == "sqlite":
                os.chmod(self.url.removeprefix("sqlite:"), 0o600)
            existing = self.file(f"{backend}.old", "old")
            existing.chmod(0o666)
            for path in existing, self.folder / f"{backend}.gz":
                self.trestle("table", "export", "shop", path, "--yes", umask=0)
                self.assertEqual(path.stat().st_mode & 0o777, 0o600)

    def test_stdout_gets_only_the_items_under_any_name(self):
        self.create(items=self.ITEMS)
        self.assertEqual(self.trestle("table", "export", "shop", "/dev/stdout"),
                         self.trestle("table", "export", "shop"))

    def test_a_failed_export_leaves_the_old_file(self):
        self.create(items=[item(str(number), text="x" * 300_000) for number in range(8)])
        (self.folder / "out").mkdir()
        old = self.file("out/backup", "old")
        old.chmod(0o600)
        self.trestle("table", "export", "shop", old, code=2)

        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

        self.trestle("table", "export", "shop", old, "--yes", preexec_fn=limit_files, code=4)
        self.assertIn("File too large; no file was written", self.stderr)
        self.assertEqual((list(old.parent.iterdir()), old.read_text()), ([old], "old"))
        self.trestle("table", "export", "shop", old, "--yes")
        self.assertEqual((old.read_text().count("\n"), old.stat().st_mode & 0o777), (8, 0o600))

    def test_stored_text_cannot_act_on_a_terminal(self):
        self.create(items=[item("\x1b[2J\u009b", "\x1b[2J\u009b", **{"\x1b[2J": "\x07\u009b"})])
        for words in ["export"], ["query"], ["query", "--json"], ["describe"], ["describe", "--json"]:
            screen = self.on_terminal("table", *words, "shop")
            self.assertIn("[2J", screen)
            self.assertRegex(screen, r"\A[ -~\n]+\Z")


class Inspecting(TableTest):
    def test_reading_commands_leave_a_sql_database_unchanged(self):
        def dump_database():
            if self.url.startswith("sqlite:"):
                with contextlib.closing(sqlite3.connect(self.url.removeprefix("sqlite:"))) as db:
                    return list(db.iterdump())
            return [sql(self.url, f"CHECKSUM TABLE {name}") for name in sql(self.url, "SHOW TABLES").split()]

        expiring = {**SHOP, "TimeToLiveSpecification": FOREIGN["TimeToLiveSpecification"]}
        for backend in "sqlite", "mariadb":
            self.url = self.database(backend)
            if backend == "sqlite":
                with contextlib.closing(sqlite3.connect(self.url.removeprefix("sqlite:"))) as db:
                    db.execute("CREATE TABLE application_data (id)")
            initial_dump = dump_database()
            self.assertEqual(self.trestle("table", "list"), "")
            self.trestle("table", "describe", "shop", code=2)
            self.assertEqual(dump_database(), initial_dump)
            expiry_time = int(time.time()) + 3
            self.create(shape=expiring, items=[item("a"), {**item("b"), "until": {"N": str(expiry_time)}}])
            dump = dump_database()
            self.eventually(lambda: time.time() > expiry_time + 1)
            self.run_reading_commands("shop")
            self.assertEqual(dump_database(), dump)

    def test_describe_counts_the_types_of_both_layouts(self):
        self.create(items=[
            item("1#", "account#", gsipk1="ada#", gsisk1="byEmail#"), item("1#", "order#a1#"),
            item("1#", "order#a2#"), item("1#", "orderItem#12:30#"), item("1#", "a$20b:c#"),
            item('"2"', "user"), item('"3"', 'user:"#1"'), item('"2"', "odd\\:name:5"),
            item("$unique#account#email#ada#", "$unique")])
        (table,) = self.objects("table", "describe", "shop")
        self.assertEqual({each["type"]: each["items"] for each in table["types"]},
                         {"account": 1, "order": 2, "orderItem": 1, "a b:c": 1, "user": 2,
                          "odd:name": 1, "$unique": 1})
        self.assertEqual((table["items"], table["complete"], table["indexes"][0]["items"]), (9, True, 1))
        text = self.trestle("table", "describe", "shop")
        self.assertRegex(text, r"\naccount +1  pk=1# sk=account#\n")
        self.assertRegex(text, r"\nshopgsi1 +global +1  ALL +gsipk1 \(S\), gsisk1 \(S\)\n")
        (table,) = self.objects("table", "describe", "shop", "--limit", 4)
        self.assertEqual((table["items"], table["complete"]), (4, False))

    def test_query_selects_by_keys(self):
        tricky = '" OR #p = :p'
        self.create(items=[item("a", sk) for sk in ["x1", "x2", "y"]] + [
            item(tricky, "x3", gsipk1="g", gsisk1="h", note="hi")])
        for words, expected in [
                (["a"], "x1 x2 y"), (["a", "--prefix", "x"], "x1 x2"), (["a", "--from", "x2"], "x2 y"),
                (["a", "--to", "x1"], "x1"), (["a", "--from", "x2", "--to", "x9"], "x2"),
                (["a", "--descending", "--limit", 2], "y x2"), ([tricky], "x3"),
                (["g", "--index", "gsi1"], "x3"), (["--prefix", "y", "--limit", 1], "y")]:
            found = self.objects("table", "query", "shop", *words)
            self.assertEqual(" ".join(line["Item"]["sk"]["S"] for line in found), expected)
        self.assertEqual(self.trestle("table", "query", "shop", tricky),
                         f'PK            SK  ATTRIBUTES\n{tricky}  x3  note="hi" gsipk1="g" gsisk1="h"\n')
        self.trestle("table", "query", "shop", "nobody", code=1)
        self.trestle("table", "query", "shop", "a", "--index", "gsi9", code=2)
        self.assertIn("it has: shopgsi1", self.stderr)

    def test_a_table_may_have_no_sort_key(self):
        shape = {"AttributeDefinitions": types(id="N"), "KeySchema": key_schema("id")}
        self.create("plain", shape, [{"id": {"N": "5"}}])
        self.assertEqual(self.objects("table", "query", "plain", "5.0"), [{"Item": {"id": {"N": "5"}}}])
        self.assertEqual(self.objects("table", "describe", "plain")[0]["types"],
                         [{"type": "(any)", "items": 1, "sample_key": {"id": "5"}}])
        self.trestle("table", "query", "plain", 5, "--prefix", "a", code=2)
