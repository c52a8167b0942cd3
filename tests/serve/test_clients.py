"""Amazon's own clients, unmodified."""

import concurrent.futures
import decimal
import json
import subprocess

import boto3
from boto3.dynamodb.conditions import Attr, Key

from support import KEY, THINGS, OnMariadb, ServerTest


class Boto3(ServerTest):
    def setUp(self):
        super().setUp()
        self.client = boto3.client("dynamodb", endpoint_url=self.server.endpoint)
        self.addCleanup(self.client.close)
        self.client.create_table(**THINGS)
        self.client.get_waiter("table_exists").wait(TableName="things")

    def test_writes_queries_and_pages(self):
        table = boto3.resource("dynamodb", endpoint_url=self.server.endpoint).Table("things")
        self.addCleanup(table.meta.client.close)
        items = [{"p": "é", "s": f"{n:02}", "n": decimal.Decimal(n) / 4, "b": b"\0\xff",
                  "set": {"x", "y"}, "map": {"list": [None, True]}} for n in range(60)]
        with table.batch_writer() as batch:
            for item in items:
                batch.put_item(item)
        found = table.query(KeyConditionExpression=Key("p").eq("é") & Key("s").begins_with("1"),
                            FilterExpression=Attr("n").gte(3), ScanIndexForward=False)
        self.assertEqual(found["Items"], items[19:11:-1])
        pages = self.client.get_paginator("scan").paginate(TableName="things", Limit=25)
        self.assertEqual([page["Count"] for page in pages], [25, 25, 10])

    def test_raises_the_modelled_exceptions(self):
        errors = self.client.exceptions
        with self.assertRaises(errors.ResourceNotFoundException):
            self.client.get_item(TableName="absent", Key=KEY)
        check = {"TableName": "things", "Key": KEY, "ConditionExpression": "attribute_exists(p)"}
        with self.assertRaises(errors.ConditionalCheckFailedException):
            self.client.delete_item(**check)
        with self.assertRaises(errors.TransactionCanceledException) as caught:
            self.client.transact_write_items(TransactItems=[{"ConditionCheck": check}])
        self.assertEqual(caught.exception.response["CancellationReasons"][0]["Code"],
                         "ConditionalCheckFailed")

    def test_parallel_increments_all_count(self):
        def increment(_):
            return self.client.update_item(
                TableName="things", Key=KEY, UpdateExpression="ADD n :n", ReturnValues="UPDATED_NEW",
                ExpressionAttributeValues={":n": {"N": "1"}})["Attributes"]["n"]["N"]

        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            self.assertEqual(sorted(map(int, pool.map(increment, range(100)))), [*range(1, 101)])


class Boto3OnMariadb(OnMariadb, Boto3):
    pass


class AwsCommand(ServerTest):
    def aws(self, operation, *arguments):
        return subprocess.run(
            ["aws", "--endpoint-url", self.server.endpoint, "--output", "json", "dynamodb",
             operation, *arguments], capture_output=True, text=True, timeout=120)

    def test_creates_writes_reads_and_reports_refusals(self):
        self.assertEqual(self.aws("create-table", "--cli-input-json", json.dumps(THINGS)).stderr, "")
        put = ["put-item", "--table-name", "things", "--item", json.dumps(KEY),
               "--condition-expression", "attribute_not_exists(p)"]
        self.assertEqual(self.aws(*put).returncode, 0)
        self.assertIn("(ConditionalCheckFailedException)", self.aws(*put).stderr)
        self.assertEqual(json.loads(self.aws("scan", "--table-name", "things").stdout)["Items"],
                         [KEY])
