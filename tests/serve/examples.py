"""Requests that together use every parameter that the engine honours, each to some effect."""

from support import KEY, THINGS, index, keys, strings, units

LIMITS = {"OnDemandThroughput": {"MaxReadRequestUnits": 3, "MaxWriteRequestUnits": 4}}
PROVISIONED = {"ProvisionedThroughput": units(3, 4)}
INCLUDING = {"Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["n"]}}
SETTINGS = {"TableClass": "STANDARD_INFREQUENT_ACCESS", "DeletionProtectionEnabled": True}
CAPACITY = {"ReturnConsumedCapacity": "INDEXES"}
REPORTS = CAPACITY | {"ReturnItemCollectionMetrics": "SIZE"}
NAMES = {"ExpressionAttributeNames": {"#n": "n"}}
PLACEHOLDERS = NAMES | {"ExpressionAttributeValues": {":v": {"N": "1"}}}
PROJECTION = NAMES | {"ProjectionExpression": "#n"}
HOLDS = PLACEHOLDERS | {"ConditionExpression": "#n = :v"}
FAILS = PLACEHOLDERS | {"ConditionExpression": "#n < :v",
                        "ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
INCREMENT = PLACEHOLDERS | {"UpdateExpression": "ADD #n :v"}
TABLE = {"TableName": "things"}
ONE = TABLE | {"Key": KEY}
PUT = TABLE | {"Item": KEY}
PAGE = TABLE | CAPACITY | PLACEHOLDERS | PROJECTION | {"FilterExpression": "#n = :v"}
PARTITION = {"KeyConditions": {"p": {"ComparisonOperator": "EQ", "AttributeValueList": [KEY["p"]]}}}
PAGES = [PAGE | {"ExclusiveStartKey": KEY, "Limit": 1, "ConsistentRead": True},
         TABLE | {"IndexName": "by_l", "Select": "COUNT"}]

# The requests that make what the examples work on.
FIXTURE = [
    ("CreateTable", THINGS),
    ("CreateTable", {"TableName": "plain", "KeySchema": keys("p"),
                     "AttributeDefinitions": strings("p"), "ProvisionedThroughput": units(1, 1),
                     "GlobalSecondaryIndexes": [
                         index("by_p", "p") | {"ProvisionedThroughput": units(1, 1)}]}),
    ("BatchWriteItem", {"RequestItems": {"things": [
        {"PutRequest": {"Item": KEY | {"s": {"S": sort}, "n": {"N": "1"}}}} for sort in "123"]}}),
]


def change_index(table, action, members):
    return {"TableName": table, "AttributeDefinitions": strings("h"),
            "GlobalSecondaryIndexUpdates": [{action: members}]}


def transaction(kind, members):
    return {"TransactItems": [{kind: members}]}


EXAMPLES = {
    "CreateTable": [
        THINGS | LIMITS | SETTINGS | {
            "TableName": "other", "GlobalSecondaryIndexes": [index("by_g", "g") | INCLUDING | LIMITS],
            "LocalSecondaryIndexes": [index("by_l", "p", "l") | INCLUDING]},
        THINGS | PROVISIONED | {"TableName": "other", "BillingMode": "PROVISIONED",
                                "GlobalSecondaryIndexes": [index("by_g", "g") | PROVISIONED]}],
    "DescribeTable": [TABLE],
    "UpdateTable": [
        {"TableName": "plain"} | PROVISIONED | SETTINGS,
        {"TableName": "plain", "BillingMode": "PAY_PER_REQUEST"} | LIMITS,
        change_index("things", "Create", index("by_h", "h") | INCLUDING | LIMITS),
        change_index("plain", "Create", index("by_h", "h") | PROVISIONED),
        change_index("things", "Update", {"IndexName": "by_g"} | LIMITS),
        change_index("plain", "Update", {"IndexName": "by_p"} | PROVISIONED),
        change_index("things", "Delete", {"IndexName": "by_g"})],
    "DeleteTable": [TABLE],
    "ListTables": [{"Limit": 1}, {"ExclusiveStartTableName": "plain"}],
    "UpdateTimeToLive": [
        TABLE | {"TimeToLiveSpecification": {"Enabled": True, "AttributeName": "ends"}}],
    "DescribeTimeToLive": [TABLE],
    "GetItem": [ONE | CAPACITY | PROJECTION | {"ConsistentRead": True}],
    "PutItem": [PUT | REPORTS | HOLDS | {"ReturnValues": "ALL_OLD"}, PUT | FAILS],
    "UpdateItem": [ONE | REPORTS | INCREMENT | {"ReturnValues": "ALL_NEW"}, ONE | FAILS],
    "DeleteItem": [ONE | REPORTS | HOLDS | {"ReturnValues": "ALL_OLD"}, ONE | FAILS],
    "Query": [*(page | PARTITION for page in PAGES),
              TABLE | {"KeyConditionExpression": "p = :p", "ScanIndexForward": False,
                       "ExpressionAttributeValues": {":p": KEY["p"]}}],
    "Scan": [*PAGES, TABLE | {"Segment": 0, "TotalSegments": 2}],
    "BatchGetItem": [
        CAPACITY | {"RequestItems": {"things": PROJECTION | {"Keys": [KEY], "ConsistentRead": True}}}],
    "BatchWriteItem": [REPORTS | {"RequestItems": {"things": [request]}} for request in
                       [{"PutRequest": {"Item": KEY}}, {"DeleteRequest": {"Key": KEY}}]],
    "TransactGetItems": [CAPACITY | transaction("Get", ONE | PROJECTION)],
    "TransactWriteItems": [
        REPORTS | transaction("Update", ONE | INCREMENT) | {"ClientRequestToken": "once"},
        transaction("Update", ONE | INCREMENT | FAILS), transaction("Put", PUT | FAILS),
        transaction("Delete", ONE | FAILS), transaction("ConditionCheck", ONE | FAILS)],
}
