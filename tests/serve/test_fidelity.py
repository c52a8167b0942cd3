"""Answers in which DynamoDB Local is no guide, or whose wording matters."""

import contextlib
import json
import sqlite3

from support import KEY, THINGS, ServerTest, index, keys, strings, units

INVALID = "One or more parameter values were invalid: "
MISMATCH = "The provided key element does not match the schema"
BAD_START = "The provided starting key is invalid"
TOO_LARGE = "has exceeded the maximum allowed size"
PLAIN = {"TableName": "plain", "KeySchema": keys("p"), "AttributeDefinitions": strings("p"),
         "ProvisionedThroughput": units(5, 5)}
QUERY = {"KeyConditionExpression": "p = :v", "ExpressionAttributeValues": {":v": {"S": "a"}}}


def broken(*constraints):
    plural = "s" if len(constraints) > 1 else ""
    return f"{len(constraints)} validation error{plural} detected: " + "; ".join(
        f"Value {value} at '{place}' failed to satisfy constraint: Member must {rule}"
        for value, place, rule in constraints)


def update(expression, text):
    return {"TableName": "things", "Key": KEY, "UpdateExpression": expression,
            "ExpressionAttributeValues": {":v": {"S": text}}}


def batch(*requests):
    return {"RequestItems": {"things": list(requests)}}


def nested(levels):
    return {"L": [nested(levels - 1)]} if levels else {"S": ""}


# Operation, members, and the ValidationException's whole message.
REFUSALS = [
    ("PutItem", {"TableName": "", "ReturnValues": "X"},
     broken(("''", "tableName", "have length greater than or equal to 1"))),
    ("DescribeTable", {"TableName": None},
     "The parameter 'TableName' is required but was not present in the request"),
    ("PutItem", {"Item": KEY | {"v": nested(32)}},
     "Nesting Levels have exceeded supported limits: Attributes in the item have nested levels "
     "beyond supported limit"),
    ("PutItem", {"Item": KEY | {"l": {"S": "x"}, "v": {"S": "x" * 204_794}}},
     "Item size " + TOO_LARGE),
    ("UpdateItem", update("SET l = p, v = :v", "x" * 204_794), "Item size to update " + TOO_LARGE),
    ("UpdateItem", update("SET a = ", ""),
     'Invalid UpdateExpression: Syntax error; token: "<EOF>", near: "= "'),
    ("PutItem", {"Item": KEY, "Expected": {}},
     "The legacy parameter Expected is not supported; use an expression"),
    ("Query", QUERY | {"ExclusiveStartKey": {"p": {"S": "a"}}}, BAD_START),
    ("Query", QUERY | {"ExclusiveStartKey": KEY | {"p": {"S": "b"}}},
     "The provided starting key is outside query boundaries based on provided conditions"),
    ("Query", QUERY | {"KeyConditionExpression": "p = :v AND s = :v",
                       "ExclusiveStartKey": KEY | {"p": {"S": "b"}}},
     "The provided starting key does not match the range key predicate"),
    ("Scan", {"IndexName": "by_g", "ExclusiveStartKey": KEY}, BAD_START),
    ("GetItem", {"Key": KEY, "ProjectionExpression": "m, m.b, m.a"},
     "Invalid ProjectionExpression: Two document paths overlap with each other; must remove or "
     "rewrite one of these paths; path one: [m], path two: [m, b]"),
    ("UpdateItem", update("SET m.a = :v, n = z", ""),
     "The provided expression refers to an attribute that does not exist in the item"),
    ("Scan", {"ExclusiveStartKey": {"p": {"S": "a"}}}, f"{BAD_START}: {MISMATCH}"),
    ("Scan", {"ExclusiveStartKey": KEY | {"s": {"S": ""}}},
     BAD_START + ": One or more parameter values are not valid. The AttributeValue for a key "
     "attribute cannot contain an empty string value. Key: s"),
    ("Scan", {"Select": "ALL_PROJECTED_ATTRIBUTES"},
     "ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName"),
    ("BatchGetItem", {"RequestItems": {"absent": {"Keys": [KEY, KEY]}}},
     "Provided list of item keys contains duplicates"),
    ("BatchGetItem", {"RequestItems": {"things": {"Keys": [{}, KEY, KEY]}}},
     "Provided list of item keys contains duplicates"),
    ("BatchWriteItem", batch({"PutRequest": {"Item": {"p": {"S": "a"}}}}), MISMATCH),
    ("BatchWriteItem", batch({"PutRequest": {"Item": KEY | {"p": {"N": "1"}}}}), MISMATCH),
    ("BatchWriteItem", batch({"PutRequest": {}}),
     broken(("null", "requestItems.things.member.1.member.putRequest.item", "not be null"))),
    ("BatchWriteItem", batch({}),
     "Supplied AttributeValue has more than one datatypes set, must contain exactly one of the "
     "supported datatypes"),
    ("TransactWriteItems", {"TransactItems": [{"Update": update("SET g = :v", "")}]},
     "One or more parameter values are not valid. The update expression attempted to update a "
     "secondary index key to a value that is not supported. The AttributeValue for a key "
     "attribute cannot contain an empty string value."),
    ("CreateTable", PLAIN | {"KeySchema": keys("a", "b", "c")},
     broken(("'[KeySchemaElement(attributeName=a, keyType=HASH), KeySchemaElement(attributeName=b, "
             "keyType=RANGE), KeySchemaElement(attributeName=c, keyType=RANGE)]'", "keySchema",
             "have length less than or equal to 2"))),
    ("CreateTable", PLAIN | {"KeySchema": [{"AttributeName": "p"}], "BillingMode": "X"},
     broken(("null", "keySchema.1.member.keyType", "not be null"),
            ("'X'", "billingMode", "satisfy enum value set: [PROVISIONED, PAY_PER_REQUEST]"))),
    ("CreateTable", PLAIN | {"KeySchema": keys("p", "p")},
     "Invalid KeySchema: Some index key attribute have no definition"),
    ("CreateTable", PLAIN | {"KeySchema": keys("p", "p"), "AttributeDefinitions": strings("p", "p")},
     "Both the Hash Key and the Range Key element in the KeySchema have the same name"),
    ("CreateTable", PLAIN | {"GlobalSecondaryIndexes": [index("by_p", "p")]},
     INVALID + "ProvisionedThroughput is not specified for index: by_p"),
    ("CreateTable", PLAIN | {"ProvisionedThroughput": units(10**13, 1)},
     "Given value 10000000000000 for ReadCapacityUnits is out of bounds"),
    ("CreateTable", PLAIN | {"OnDemandThroughput": {"MaxReadRequestUnits": 1}},
     INVALID + "OnDemandThroughput cannot be specified when BillingMode is PROVISIONED"),
    ("CreateTable", THINGS | {"OnDemandThroughput": {"MaxReadRequestUnits": 0}},
     INVALID + "Requested MaxReadRequestUnits for OnDemandThroughput is outside of valid range"),
    ("CreateTable", THINGS | {"GlobalSecondaryIndexes": [index("by_g", "g", "p", "s")]},
     "Multi-attribute keys are not supported; index by_g may have one HASH and one RANGE key"),
    ("CreateTable", THINGS | {"GlobalSecondaryIndexes": [
        index("by_g") | {"KeySchema": keys("g") + keys("p")}]},
     "Multi-attribute keys are not supported; index by_g may have one HASH and one RANGE key"),
    ("CreateTable", PLAIN | {"LocalSecondaryIndexes": [index("by_l", "p", "l")]},
     INVALID + "Table KeySchema does not have a range key, which is required when specifying a "
     "LocalSecondaryIndex"),
    ("CreateTable", PLAIN | {"ResourcePolicy": "{}"},
     "The parameter ResourcePolicy is not supported"),
    ("UpdateTable", {"StreamSpecification": {"StreamEnabled": False}},
     "Table has no stream to disable"),
    ("UpdateTable", {"GlobalSecondaryIndexUpdates": [{"Delete": {"IndexName": "by_g"}}] * 2},
     INVALID + "Only one global secondary index update per index is allowed simultaneously. "
     "Index: by_g"),
    ("UpdateTable", {"TableName": "plain", "BillingMode": "PROVISIONED"},
     INVALID + "ProvisionedThroughput must be specified when BillingMode is PROVISIONED"),
    ("UpdateTable", {"TableName": "plain", "BillingMode": "PAY_PER_REQUEST",
                     "ProvisionedThroughput": units(5, 5)},
     INVALID + "Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode "
     "is PAY_PER_REQUEST"),
    ("UpdateTable", {"GlobalSecondaryIndexUpdates": [{"Update": {"IndexName": "by_g"}}]},
     broken(("null", "globalSecondaryIndexUpdates.1.member.update.provisionedThroughput",
             "not be null"))),
]


class Fidelity(ServerTest):
    def setUp(self):
        super().setUp()
        self.call("CreateTable", **THINGS)
        self.call("CreateTable", **PLAIN)

    def call(self, operation, **members):
        answer = self.server.call(operation, **{"TableName": "things"} | members)
        self.assertNotIn("__type", answer, answer)
        return answer

    def describe(self, name="things"):
        return self.call("DescribeTable", TableName=name)["Table"]

    def test_refuses_in_dynamodbs_words(self):
        for operation, members, message in REFUSALS:
            with self.subTest(message):
                self.assertEqual(
                    self.server.call(operation, **{"TableName": "things"} | members),
                    {"__type": "com.amazon.coral.validate#ValidationException", "message": message})

    def test_ignores_members_that_dynamodb_does_not_know(self):
        self.assertEqual(self.call("PutItem", Item=KEY, Colour="red"), {})

    def test_only_a_local_index_entry_counts_towards_an_items_size(self):
        self.call("PutItem", Item=KEY | {"l": {"S": "x"}, "v": {"S": "x" * 204_793}})
        self.call("PutItem", Item=KEY | {"g": {"S": "x"}, "v": {"S": "x" * 400_000}})

    def test_an_empty_projection_is_left_out_only_by_a_transaction(self):
        self.call("PutItem", Item=KEY)
        get = {"TableName": "things", "Key": KEY, "ProjectionExpression": "z"}
        self.assertEqual(self.call("GetItem", **get), {"Item": {}})
        self.assertEqual(self.call("TransactGetItems", TransactItems=[{"Get": get}]),
                         {"Responses": [{}]})

    def test_the_new_value_of_a_removed_element_is_its_successor(self):
        self.call("PutItem", Item=KEY | {"v": {"L": [{"N": "0"}, {"N": "1"}, {"N": "2"}]}})
        self.assertEqual(self.call("UpdateItem", Key=KEY, UpdateExpression="REMOVE v[0]",
                                   ReturnValues="UPDATED_NEW"),
                         {"Attributes": {"v": {"L": [{"N": "1"}]}}})

    def test_accepts_settings_that_ask_for_no_stream_encryption_or_tags(self):
        self.call("CreateTable", **PLAIN | {"TableName": "bare"}, Tags=[],
                  StreamSpecification={"StreamEnabled": False}, SSESpecification={"Enabled": False})

    def test_a_token_ignores_the_order_of_members_but_not_their_content(self):
        def send(item):
            return self.server.call("TransactWriteItems", ClientRequestToken="once",
                                    TransactItems=[{"Put": {"TableName": "things", "Item": item}}])

        self.assertEqual(send(KEY), {})
        self.assertEqual(send({"s": KEY["s"], "p": KEY["p"]}), {})
        self.assertRegex(send({"p": KEY["s"], "s": KEY["p"]})["__type"], "ParameterMismatch")

    def test_updating_a_key_cancels_a_transaction(self):
        answer = self.server.call("TransactWriteItems",
                                  TransactItems=[{"Update": update("SET s = :v", "x")}])
        self.assertEqual(answer["CancellationReasons"], [{
            "Code": "ValidationError",
            "Message": INVALID + "Cannot update attribute s. This attribute is part of the key"}])

    def test_deleting_an_absent_item_gives_its_collections_metrics(self):
        self.assertEqual(self.call("DeleteItem", Key=KEY, ReturnItemCollectionMetrics="SIZE"), {
            "ItemCollectionMetrics": {"ItemCollectionKey": {"p": KEY["p"]},
                                      "SizeEstimateRangeGB": [0, 1]}})

    def test_an_on_demand_limit_stays_until_it_is_changed_or_the_mode_is(self):
        limits = {"MaxReadRequestUnits": 7, "MaxWriteRequestUnits": 8}
        self.call("UpdateTable", TableName="plain", BillingMode="PAY_PER_REQUEST")
        for name, limit in limits.items():
            self.call("UpdateTable", TableName="plain", OnDemandThroughput={name: limit})
        self.assertEqual(self.describe("plain")["OnDemandThroughput"], limits)
        self.call("UpdateTable", TableName="plain", BillingMode="PROVISIONED",
                  ProvisionedThroughput=units(1, 1))
        self.assertNotIn("OnDemandThroughput", self.describe("plain"))

    def test_refuses_an_index_throughput_that_would_not_change(self):
        def resize(reads):
            return {"TableName": "plain", "GlobalSecondaryIndexUpdates": [
                {"Update": {"IndexName": "by_p", "ProvisionedThroughput": units(reads, 1)}}]}

        self.call("UpdateTable", TableName="plain", AttributeDefinitions=strings("p"),
                  GlobalSecondaryIndexUpdates=[
                      {"Create": index("by_p", "p") | {"ProvisionedThroughput": units(1, 1)}}])
        self.assertIn("index by_p will not change",
                      self.server.call("UpdateTable", **resize(1))["message"])
        self.call("UpdateTable", **resize(2))

    def test_only_the_reply_to_a_change_shows_it_under_way(self):
        for operation, members, status in [
            ("CreateTable", PLAIN, "CREATING"),
            ("UpdateTable", {"ProvisionedThroughput": units(1, 1)}, "UPDATING"),
            ("UpdateTable", {"DeletionProtectionEnabled": True}, "ACTIVE"),
        ]:
            answer = self.call(operation, **members | {"TableName": "other"})
            self.assertEqual(answer["TableDescription"]["TableStatus"], status)
            self.assertEqual(self.describe("other")["TableStatus"], "ACTIVE")

    def test_describes_changes_of_capacity(self):
        self.assertNotIn("BillingModeSummary", self.describe("plain"))
        self.call("UpdateTable", TableName="plain", ProvisionedThroughput=units(9, 1))
        throughput = self.describe("plain")["ProvisionedThroughput"]
        self.assertLessEqual({"LastIncreaseDateTime", "LastDecreaseDateTime"}, throughput.keys())
        self.call("UpdateTable", TableName="plain", BillingMode="PAY_PER_REQUEST")
        self.call("UpdateTable", TableName="plain", BillingMode="PROVISIONED",
                  ProvisionedThroughput=units(1, 1))
        self.assertEqual(self.describe("plain")["BillingModeSummary"]["BillingMode"], "PROVISIONED")

    def test_an_update_shows_the_index_change_that_it_begins(self):
        def statuses(table):
            return [each["IndexStatus"] for each in table["GlobalSecondaryIndexes"]]

        for change, during, after in [
            ({"Create": index("by_h", "h")}, ["ACTIVE", "CREATING"], ["ACTIVE", "ACTIVE"]),
            ({"Delete": {"IndexName": "by_g"}}, ["DELETING", "ACTIVE"], ["ACTIVE"]),
        ]:
            answer = self.call("UpdateTable", AttributeDefinitions=strings("h"),
                               GlobalSecondaryIndexUpdates=[change])
            self.assertEqual(statuses(answer["TableDescription"]), during)
            self.assertEqual(statuses(self.describe()), after)
        self.assertEqual(self.describe()["AttributeDefinitions"], strings("h", "l", "p", "s"))

    def test_estimates_the_count_of_a_large_table(self):
        count = 120_000
        with contextlib.closing(sqlite3.connect(self.file)) as file, file:
            space = self.stored(file, b"plain")["space"].to_bytes(8, "big")
            file.executemany("INSERT INTO trestle_items (k, size, item) VALUES (?, 10, '{}')",
                             ([space + ((n << 32) // count).to_bytes(4, "big")]
                              for n in range(count)))
        table = self.describe("plain")
        self.assertAlmostEqual(table["ItemCount"], count, delta=2)
        self.assertEqual(table["TableSizeBytes"], 10 * table["ItemCount"])

    @staticmethod
    def stored(file, name):
        rows = file.execute("SELECT definition FROM trestle_tables WHERE name = ?", [name])
        return json.loads(rows.fetchone()[0])
