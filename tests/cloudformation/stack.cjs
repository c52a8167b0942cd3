const assert = require("node:assert");
const { App, Stack } = require("aws-cdk-lib");
const { Template } = require("aws-cdk-lib/assertions");
const { CfnInclude } = require("aws-cdk-lib/cloudformation-include");

const stack = new Stack(new App({ outdir: "cdk.out", analyticsReporting: false }), "Test");

const included = new CfnInclude(stack, "Shop", { templateFile: "shop.json" });
const table = included.getResource("Table"); // A dynamodb.CfnTable.
table.pointInTimeRecoverySpecification = { pointInTimeRecoveryEnabled: true };

const written = require(`${process.cwd()}/shop.json`).Resources.Table;
const synthesised = Template.fromStack(stack).toJSON().Resources.Table;
assert.equal(written.Properties.GlobalSecondaryIndexes.length, 3);
assert.equal(written.Properties.LocalSecondaryIndexes.length, 1);
written.Properties.PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled: true };
assert.deepStrictEqual(synthesised, written);
