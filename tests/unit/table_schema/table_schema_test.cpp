#include "trestle/table_schema.hpp"

#include <gmock/gmock.h>

#include <string>

#include "protocol/table_schema_parser.hpp"
#include "protocol/table_schema_writer.hpp"
#include "support/fails.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Members that a description and a definition spell alike.
const std::string common_members = R"(
  "AttributeDefinitions":[{"AttributeName":"day","AttributeType":"N"},
    {"AttributeName":"id","AttributeType":"B"},{"AttributeName":"region","AttributeType":"S"},
    {"AttributeName":"tenant","AttributeType":"S"}],
  "KeySchema":[{"AttributeName":"id","KeyType":"HASH"}])";

table_schema parse_template(const std::string& properties) {
  return table_schema::parse_cloudformation(
      R"({"Resources":{"T":{"Type":"AWS::DynamoDB::Table","Properties":{)" + common_members +
      properties + "}}}}");
}

table_description parse_description(const std::string& members) {
  const json::document table{R"({"TableStatus":"ACTIVE",)" + common_members + members + '}'};
  return protocol::parse_table_description(table.root());
}

std::string make_create_table_input(const table_schema& schema) {
  json::writer out;
  protocol::write_table_creation(out.begin_object(), schema);
  return out.end_object().take_text();
}

TEST(table_schema, every_described_setting_survives_a_template_and_create_table) {
  const table_schema schema = parse_description(R"(,
    "BillingModeSummary":{"BillingMode":"PAY_PER_REQUEST"},"DeletionProtectionEnabled":true,
    "ProvisionedThroughput":{"ReadCapacityUnits":0,"WriteCapacityUnits":0},
    "OnDemandThroughput":{"MaxReadRequestUnits":-1,"MaxWriteRequestUnits":9},
    "TableClassSummary":{"TableClass":"STANDARD_INFREQUENT_ACCESS"},
    "StreamSpecification":{"StreamEnabled":true,"StreamViewType":"NEW_IMAGE"},
    "SSEDescription":{"Status":"ENABLED","SSEType":"KMS","KMSMasterKeyArn":"arn:key"},
    "GlobalSecondaryIndexes":[{"IndexName":"old","IndexStatus":"DELETING"},
     {"IndexName":"daily","IndexStatus":"ACTIVE",
      "Projection":{"ProjectionType":"INCLUDE","NonKeyAttributes":["z","a"]},
      "KeySchema":[{"AttributeName":"tenant","KeyType":"HASH"},
        {"AttributeName":"region","KeyType":"HASH"},{"AttributeName":"day","KeyType":"RANGE"}]}])")
                                  .schema;
  const table_schema expected{
      .keys = {{{"id", scalar_type::binary}}},
      .indexes = {{.name = "daily",
                   .keys = {{{"tenant"}, {"region"}}, {{"day", scalar_type::number}}},
                   .projection = projection_type::include,
                   .included_attributes = {"z", "a"}}},
      .on_demand_limit = {0, 9},
      .table_class = "STANDARD_INFREQUENT_ACCESS",
      .deletion_protection = true,
      .stream_view_type = "NEW_IMAGE",
      .kms_key = "arn:key"};
  EXPECT_EQ(schema, expected);

  const std::string cloudformation = schema.to_cloudformation("name");
  EXPECT_EQ(table_schema::parse_cloudformation(cloudformation), expected);
  EXPECT_THAT(cloudformation, HasSubstr(R"([{"AttributeName":"tenant","KeyType":"HASH"},)"
                                        R"({"AttributeName":"region","KeyType":"HASH"},)"
                                        R"({"AttributeName":"day","KeyType":"RANGE"}])"));
  EXPECT_THAT(cloudformation, HasSubstr(R"({"StreamViewType":"NEW_IMAGE"})"));
  EXPECT_THAT(cloudformation, HasSubstr(R"({"SSEEnabled":true,"SSEType":"KMS",)"));

  const std::string input = make_create_table_input(schema);
  EXPECT_EQ(protocol::parse_table_definition(json::document{input}.root()), expected);
  EXPECT_THAT(input, HasSubstr(R"({"StreamEnabled":true,)"));
  EXPECT_THAT(input, HasSubstr(R"({"Enabled":true,"SSEType":"KMS",)"));
}

TEST(table_schema, settings_that_it_cannot_hold_are_refused_until_stripped) {
  const table_schema tagged = parse_template(R"(,"Tags":[],"PointInTimeRecoverySpecification":{})");
  EXPECT_THAT(tagged.unsupported_settings, ElementsAre("Tags", "PointInTimeRecoverySpecification"));
  EXPECT_FAILS(make_create_table_input(tagged), unsupported, "Tags, PointInTimeRecovery");
  EXPECT_EQ(tagged.strip_settings(), parse_template(""));
  EXPECT_FAILS(parse_description(R"(,"Replicas":[{}])").schema.to_cloudformation("name"),
               unsupported, "Replicas");
}

TEST(table_schema, a_template_may_quote_integers_and_booleans) {
  const table_schema schema = parse_template(R"(,
    "ProvisionedThroughput":{"ReadCapacityUnits":"5","WriteCapacityUnits":6},
    "TimeToLiveSpecification":{"Enabled":"true","AttributeName":"until"})");
  EXPECT_EQ(schema.provisioned, (throughput{5, 6}));
  EXPECT_EQ(schema.ttl_attribute, "until");
  EXPECT_FAILS(parse_template(R"(,"ProvisionedThroughput":{"ReadCapacityUnits":"5x"})"),
               invalid_data, "ReadCapacityUnits", "5x");
  EXPECT_FAILS(parse_template(R"(,"BillingMode":"PROVISIONED")"), invalid_data,
               "requires ProvisionedThroughput");
}

}  // namespace
}  // namespace trestle::testing
