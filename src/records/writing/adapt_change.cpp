#include "records/writing/adapt_change.hpp"

#include <utility>
#include <vector>

#include "codec/children.hpp"
#include "trestle/detail/type_of.hpp"

namespace trestle::records {
namespace {

using codec::kind;
using detail::change_op;

bool is_converted(const codec::type_info& type) {
  return type.kind == kind::converted ||
         (type.kind == kind::optional && is_converted(type.element()));
}

/// DynamoDB would add in decimal, and store digits or a size that the member cannot hold.
bool adds_floats(const item_change& change) {
  const kind stored_kind = codec::get_stored_type(*change.path.type).kind;
  return change.op == change_op::increment &&
         (stored_kind == kind::float32 || stored_kind == kind::float64);
}

/// DynamoDB removes a set that becomes empty, which only in a plain field reads back as empty.
bool may_lose_set(const item_change& change) {
  return change.op == change_op::remove &&
         (change.path.steps.back().field == nullptr || codec::is_nullable(*change.path.type));
}

template <class Float>
detail::operand add_floats(const decimal& start, const decimal& amount) {
  const auto as_float = [](const decimal& number) {
    Float value = 0;
    codec::read_scalar(detail::type_of<Float>(), &value, number.to_string());
    return value;
  };
  return detail::make_operand<Float>(as_float(start) + as_float(amount));
}

bool removes_every_element(const item_change& change, json::value set,
                           codec::format_dialect dialect) {
  placeholders names{dialect};
  const std::string removal = "DELETE x " + names.add_value(codec::get_typed_value(change.value));
  return !names
              .apply_update(
                  json::document{json::encode(json::object("x", json::encoded{set.text()}))}.root(),
                  removal)
              .root()
              .find("x");
}

}  // namespace

bool needs_stored_value(const item_change& change) {
  const bool may_be_null =
      change.path.steps.back().field == nullptr && codec::is_nullable(*change.path.type);
  // Only a converter knows which numbers it can load.
  return adds_floats(change) || may_lose_set(change) ||
         (change.op == change_op::increment && is_converted(*change.path.type)) ||
         (change.op == change_op::set_if_absent && may_be_null);
}

adaptation adapt_change(item_change& change, std::optional<json::value> stored,
                        codec::format_dialect dialect) {
  if (change.op == change_op::set || change.op == change_op::unset) return adaptation::none;
  const std::string_view tag = stored ? stored->first_member().name : "";
  const bool on_set = change.op == change_op::add || change.op == change_op::remove;

  if (adds_floats(change)) {
    const decimal start =
        tag == "N" ? decimal{(*stored)["N"].string()} : change.get_initial_number(dialect);
    const decimal amount = codec::to_decimal(codec::get_typed_value(change.value));
    change.value = codec::get_stored_type(*change.path.type).kind == kind::float32
                       ? add_floats<float>(start, amount)
                       : add_floats<double>(start, amount);
  } else if (tag == "NULL" || (on_set && tag == "L")) {
    // How an empty optional or set is stored inside a container. Nothing can be added to those.
    if (change.op == change_op::remove) return adaptation::dropped;
  } else if (stored && may_lose_set(change) &&
             !codec::is_empty_container(codec::get_typed_value(change.value)) &&
             removes_every_element(change, *stored, dialect)) {
    change.value = detail::make_operand(std::vector<int>{});
  } else {
    return adaptation::none;
  }
  change.op = change_op::set;
  return adaptation::rewritten;
}

}  // namespace trestle::records
