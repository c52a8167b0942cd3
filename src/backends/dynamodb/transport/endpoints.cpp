#include "backends/dynamodb/transport/endpoints.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/loopback.hpp"

namespace trestle::dynamodb {
namespace {

struct partition {
  std::string_view region_prefix;
  std::string_view domain;
  std::string_view dual_stack_domain;
};

constexpr std::array partitions{
    partition{"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
    partition{"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
    partition{"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
    partition{"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
    partition{"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
    partition{"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
    partition{"", "amazonaws.com", "api.aws"},
};

std::string make_aws_endpoint(const aws_config& config, std::string_view service,
                              std::string_view region) {
  const partition& region_partition = *std::ranges::find_if(
      partitions, [&](const partition& next) { return region.starts_with(next.region_prefix); });
  const bool dual_stack = config.get_flag("AWS_USE_DUALSTACK_ENDPOINT");
  // GovCloud's ordinary endpoints are its FIPS ones.
  const bool fips =
      config.get_flag("AWS_USE_FIPS_ENDPOINT") && (dual_stack || !region.starts_with("us-gov-"));
  return fmt::format("https://{}{}.{}.{}", service, fips ? "-fips" : "", region,
                     dual_stack ? region_partition.dual_stack_domain : region_partition.domain);
}

http_url parse_service_url(const std::string& text, std::string_view origin) {
  http_url parsed = http_url::parse(text, origin);
  if (!parsed.query.empty()) fail(errc::invalid_argument, "{} must not have a query", origin);
  return parsed;
}

std::optional<http_url> find_configured_endpoint(const aws_config& config,
                                                 std::string_view service) {
  if (config.get_flag("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")) return std::nullopt;
  std::string service_variable = "AWS_ENDPOINT_URL_";
  for (const char letter : service) service_variable += static_cast<char>(letter - 'a' + 'A');
  for (const std::string& name : {service_variable, std::string{"AWS_ENDPOINT_URL"}}) {
    if (const auto text = config.get_variable(name)) return parse_service_url(*text, name);
  }
  const auto text = select_first(config.get_service_property(service, "endpoint_url"),
                                 config.get_property("endpoint_url"));
  if (!text) return std::nullopt;
  return parse_service_url(*text, "endpoint_url in the AWS config file");
}

}  // namespace

optional_string find_configured_region(const aws_config& config) {
  return select_first(
      config.get_variable("AWS_REGION"),
      select_first(config.get_variable("AWS_DEFAULT_REGION"), config.get_property("region")));
}

std::string find_region(const aws_config& config, const optional_string& explicit_value) {
  const auto region = select_first(explicit_value, find_configured_region(config));
  if (!region) {
    fail(errc::invalid_argument,
         "no AWS region is set: write it in the URL, as in dynamodb://eu-west-1, or set "
         "AWS_REGION, or the profile's region");
  }
  // It becomes part of a host name and of a header.
  if (region->size() > 63 ||
      region->find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    fail(errc::invalid_argument,
         "{} is not an AWS region such as eu-west-1 (for another server, add ?endpoint=URL)",
         quote_excerpt(*region));
  }
  return *region;
}

http_url find_endpoint(const aws_config& config, std::string_view service, std::string_view region,
                       const optional_string& explicit_value) {
  if (explicit_value) return parse_service_url(*explicit_value, "the URL's endpoint");
  if (auto found = find_configured_endpoint(config, service)) return std::move(*found);
  return http_url::parse(make_aws_endpoint(config, service, region), "the region's endpoint");
}

std::optional<http_url> find_container_endpoint(const aws_config& config) {
  constexpr std::string_view relative_name = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
  constexpr std::string_view full_name = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
  if (const auto path = config.get_variable(relative_name)) {
    // Any other text would become part of the host name.
    if (!path->starts_with('/'))
      fail(errc::invalid_argument, "{} must start with /", relative_name);
    return http_url::parse("http://169.254.170.2" + *path, relative_name);
  }
  const auto text = config.get_variable(full_name);
  if (!text) return std::nullopt;
  http_url agent = http_url::parse(*text, full_name);
  if (!agent.uses_tls && !is_loopback_host(agent.host) && agent.host != "169.254.170.2" &&
      agent.host != "169.254.170.23" && agent.host != "[fd00:ec2::23]") {
    fail(errc::invalid_argument,
         "{} must use https, or name a loopback address or the ECS or EKS agent, not {}", full_name,
         quote_excerpt(agent.host));
  }
  return agent;
}

std::optional<http_url> find_metadata_endpoint(const aws_config& config) {
  if (config.get_flag("AWS_EC2_METADATA_DISABLED")) return std::nullopt;
  constexpr std::string_view name = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
  if (const auto text = config.get_string(name)) return parse_service_url(*text, name);
  constexpr std::string_view mode_name = "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE";
  const std::string mode = to_lower_case(config.get_string(mode_name).value_or("ipv4"));
  if (mode != "ipv4" && mode != "ipv6") {
    fail(errc::invalid_argument, "{} must be IPv4 or IPv6, not {}", mode_name, quote_excerpt(mode));
  }
  return http_url::parse(mode == "ipv4" ? "http://169.254.169.254" : "http://[fd00:ec2::254]",
                         name);
}

}  // namespace trestle::dynamodb
