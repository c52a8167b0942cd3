"""Input that is not text, the permissions of exports, and secrets in arguments."""

import base64
import gzip
import io
import json
import os
import stat
import zipfile
from pathlib import Path

from test_queues import QueueTest

TEMPLATE = {
    "Resources": {
        "Table": {
            "Type": "AWS::DynamoDB::Table",
            "Properties": {
                "BillingMode": "PAY_PER_REQUEST",
                "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
                "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
            },
        }
    }
}
ITEM_LINE = '{"Item":{"pk":{"S":"a"}}}\n'


def make_zip_archive(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("lines.txt", text)
    return buffer.getvalue()


def make_non_text_inputs(text):
    """Pairs of an encoding of `text` and the cause that its refusal must name."""
    return [
        (text.encode("utf-16-le"), "UTF-16"),
        (text.encode("utf-16-be"), "UTF-16"),
        (text.encode("utf-32-le"), "UTF-32"),
        (gzip.compress(text.encode("utf-16-le")), "UTF-16"),
        (make_zip_archive(text), "ZIP"),
    ]


class FileTest(QueueTest):
    def import_items(self, *arguments, **settings):
        template = self.file("template.json", json.dumps(TEMPLATE))
        self.trestle("table", "import", self.name, "--template", template, *arguments, **settings)


class TextInput(FileTest):
    def test_push_refuses_input_that_is_not_text(self):
        for content, cause in [
            *make_non_text_inputs("a\nb\n"),
            ("Привет".encode("utf-16-le"), "UTF-16"),
            ("中中\n中中\n".encode("utf-16-le"), "UTF-16"),
            ("a\r\n\r\ncafé\r\n".encode("cp1252"), "line 3 .*Windows-1252"),
        ]:
            with self.subTest(content):
                self.assertEqual(self.queue("push", stdin=content, code=2), "")
                self.assertRegex(self.stderr, f"{cause}.*no job was pushed; --binary")
                self.assertEqual(self.counts(), {})

    def test_push_validates_a_whole_file_first(self):
        path = self.file("lines", b"0123456789\n" * 30_000 + b"\xff\n")
        with path.open("rb") as lines:
            pusher = self.start("queue", "push", self.name, stdin=lines)
        self.assertRegex(pusher.communicate()[1], rb"line 30001 .*no job was pushed")
        self.assertEqual((pusher.returncode, self.counts()), (2, {}))

    def test_push_reads_a_file_from_its_offset_across_block_boundaries(self):
        text = ("€" * 1000 + "\t\x1b[0m\n") * 100
        with self.file("lines", "header\n" + text).open("rb", buffering=0) as lines:
            lines.readline()
            self.start("queue", "push", self.name, stdin=lines).communicate()
        self.assertEqual(self.queue("take", "--count", 999), text)

    def test_import_refuses_input_that_is_not_text(self):
        for content, cause in make_non_text_inputs(ITEM_LINE):
            with self.subTest(content):
                self.import_items("--keep-going", stdin=content, code=2)
                self.assertRegex(self.stderr, f"not UTF-8 text.*{cause}")
        self.assertEqual(self.trestle("table", "export", self.name), "")

    def test_binary_pushes_stdin_unchanged_as_one_job(self):
        payload = gzip.compress(b"a\nb\n") + bytes(range(256))
        self.queue("push", "--binary", "--key", "k", stdin=payload)
        (job,) = self.objects("queue", "take", self.name, "--count", 9)
        self.assertEqual(base64.b64decode(job["payload_base64"]), payload)
        self.queue("push", "--binary", stdin=b"x" * (5 << 20), code=2)
        self.assertIn("longer than the maximum payload", self.stderr)
        self.queue("push", "--binary", "payload", code=2)

    def test_push_names_the_job_whose_id_cannot_be_printed(self):
        with open("/dev/full", "wb") as full:
            self.queue("push", "payload", stdout=full, code=4)
        job_id = self.stderr.split("in the queue with id ")[1].strip()
        self.assertEqual(self.job(job_id)["payload"], "payload")


class ExportPermissions(FileTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.output = self.folder / "export.jsonl"

    def get_export_mode(self):
        self.trestle("table", "export", self.name, self.output, "--yes")
        self.assertEqual(self.output.read_text(), ITEM_LINE)
        return stat.S_IMODE(self.output.stat().st_mode)

    def test_an_export_is_no_more_readable_than_its_sqlite_file(self):
        self.import_items(stdin=ITEM_LINE)
        is_reachable = all(parent.stat().st_mode & 0o011 == 0o011 for parent in self.folder.parents)
        for directory_mode, file_mode, expected_mode in [
            (0o755, 0o600, 0o600),
            (0o755, 0o640, 0o600),
            (0o700, 0o644, 0o600),
            (0o755, 0o644, 0o644 if is_reachable else 0o600),
        ]:
            self.folder.chmod(directory_mode)
            Path(self.url.removeprefix("sqlite:")).chmod(file_mode)
            self.output.unlink(missing_ok=True)
            self.assertEqual(self.get_export_mode(), expected_mode)

    def test_an_export_of_a_server_is_private(self):
        for backend in "mariadb", "dynamodb":
            self.url = self.database(backend)
            self.import_items(stdin=ITEM_LINE)
            self.output.unlink(missing_ok=True)
            self.assertEqual(self.get_export_mode(), 0o600)

    def test_an_existing_or_redirected_file_becomes_private(self):
        self.import_items(stdin=ITEM_LINE)
        self.output.write_text("older export")
        self.assertEqual(self.get_export_mode(), 0o600)
        self.output.chmod(0o644)
        with self.output.open("wb") as output:
            self.trestle("table", "export", self.name, stdout=output)
        self.assertEqual(stat.S_IMODE(self.output.stat().st_mode), 0o600)


class Arguments(QueueTest):
    def test_a_password_is_masked_in_the_process_list(self):
        url = self.database("mariadb")
        password = url.split("@")[0].rsplit(":", 1)[1]
        watcher = self.start("queue", "stats", "q", "--watch", "--json", f"--url={url}")
        self.assertEqual(json.loads(watcher.stdout.readline())["ready"], 0)
        command_line = Path(f"/proc/{watcher.pid}/cmdline").read_text()
        self.assertIn(url.replace(password, "x" * len(password)), command_line)
