#include "core/loopback.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <strings.h>

#include <string>

namespace trestle {

bool is_loopback_host(std::string_view host) {
  if (host.contains('\0')) return false;
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  const std::string text{has_brackets ? host.substr(1, host.size() - 2) : host};
  if (in6_addr address{}; inet_pton(AF_INET6, text.c_str(), &address) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&address);
  }
  if (in_addr address{}; !has_brackets && inet_pton(AF_INET, text.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return strcasecmp(text.c_str(), "localhost") == 0 && !has_brackets;
}

}  // namespace trestle
