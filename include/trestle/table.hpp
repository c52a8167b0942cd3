#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "trestle/change.hpp"
#include "trestle/detail/erasure.hpp"
#include "trestle/query.hpp"
#include "trestle/read_together.hpp"
#include "trestle/schema.hpp"

namespace trestle {

/// One table that holds records of these types. Cheap to copy, and safe to use from any thread.
///
/// "Missing" and "refused" are return values; failures throw `error`. A record past its expiry
/// counts as absent everywhere. Every write keeps the record's index keys, unique values, version
/// and times right, atomically.
template <class... Entities>
class table {
  using erasure = detail::erasure<Entities...>;
  using op = detail::write_op;

 public:
  table(std::shared_ptr<const ports::backend> backend, std::string name, layout format)
      : state_{detail::open_table(std::move(backend), std::move(name), format,
                                  detail::entities_of<Entities...>())} {}

  [[nodiscard]] const std::string& name() const { return detail::get_table_name(state_); }

  // Administration

  /// Creates the table, or adds the global indexes and TTL that it lacks, and waits until all can
  /// be used. Never drops anything. Several processes may call it at once.
  void create_if_missing() const { detail::create_if_missing(state_); }

  /// Drops a global index that none of these types declares, if it exists.
  template <detail::index_id Index>
  void drop_index(index_slot<Index> /*index*/) const {
    static_assert(Index.kind == detail::index_kind::global &&
                      (std::is_void_v<detail::key_in<Entities, Index>> && ...),
                  "trestle: only a global index that no type declares can be dropped");
    detail::drop_index(state_, Index);
  }

  /// Drops the table, if it exists, with all its records.
  void drop() const { detail::drop_table(state_); }

  /// A CloudFormation template, in JSON, for the table that `create_if_missing` would create.
  [[nodiscard]] std::string cloudformation() const { return detail::cloudformation(state_); }

  /// Gives each `T` the index keys, TTL and unique claims that its declaration now calls for.
  /// Safe beside other writers: it changes no field, and never overwrites their work.
  template <class T>
  migration_progress reindex(const migration_options& settings = {}) const {
    return detail::reindex(state_, erasure::template get_entity_index<T>(), settings);
  }

  /// Copies every record, with its version and times, into a table in any database and layout.
  migration_progress copy_to(const table& other, const migration_options& settings = {}) const {
    return detail::copy_records(state_, other.state_, settings);
  }

  // Reads

  template <class T>
  [[nodiscard]] std::optional<T> get(const key<T>& id,
                                     consistency mode = consistency::eventual) const {
    std::optional<T> found;
    detail::get(state_, erasure::make_target(id), mode, [&] { return &found.emplace(); });
    return found;
  }

  /// Only these fields, as a tuple.
  template <class T, auto... Members>
  [[nodiscard]] auto get(const key<T>& id, consistency mode,
                         detail::field_path<Members>... /*fields*/) const {
    using rows = detail::projected_rows<T, Members...>;
    std::optional<T> found;
    detail::get(
        state_, erasure::make_target(id), mode, [&] { return &found.emplace(); }, rows::fields());
    return found ? std::optional{rows::take(*found)} : std::nullopt;
  }

  /// Names a record for `read_together`.
  template <class T>
  [[nodiscard]] located<T> at(key<T> id) const {
    return {state_, erasure::template get_entity_index<T>(), std::move(id)};
  }

  /// The records of a partition, given its fields and then any leading range fields. With several
  /// types, which must have alike partitions, the rows are variants, grouped by type.
  template <class T, class... Others, detail::index_id Index, class... Parts>
  [[nodiscard]] auto query(index_slot<Index> /*index*/, const Parts&... parts) const {
    constexpr bool declared = !(std::is_void_v<detail::key_in<T, Index>> || ... ||
                                std::is_void_v<detail::key_in<Others, Index>>);
    static_assert(declared, "trestle: this type does not declare that index");
    if constexpr (declared) {
      return make_query<Index, T, Others...>(parts...);
    } else {
      return scan<T, Others...>();
    }
  }
  template <class T, class... Others, class... Parts>
  [[nodiscard]] auto query(const Parts&... parts) const {
    return make_query<detail::index_id{}, T, Others...>(parts...);
  }

  /// Every record of these types. With several, the rows are variants.
  template <class... Records>
  [[nodiscard]] trestle::scan<detail::whole_rows<Records...>> scan() const {
    return {state_,
            {.entities = {erasure::template get_entity_index<Records>()...}, .is_scan = true}};
  }

  // Single writes. Where `T` has a version, a record or key that carries one must match it. The
  // result of a write that a version or a unique field can refuse may not be ignored.

  /// Stores `record`, replacing any other with its key. Refused only by a version or unique field.
  template <class T>
  write_result<T> put(const T& record, returning returned_record = returning::nothing) const {
    return put_if(record, predicate<T>{}, returned_record);
  }
  template <detail::can_be_refused T>
  [[nodiscard]] write_result<T> put(const T& record,
                                    returning returned_record = returning::nothing) const {
    return put_if(record, predicate<T>{}, returned_record);
  }

  template <class T, class Tested>
  [[nodiscard]] write_result<T> put_if(const T& record, const predicate<Tested>& test,
                                       returning returned_record = returning::nothing) const {
    return execute_write<T>(op::put, record, returned_record, detail::get_term_for<T>(test));
  }

  /// Stores `record` unless its key or a unique value exists, and returns whether it did. The form
  /// with `returning` also returns the initial version.
  template <class T>
  [[nodiscard]] bool insert(const T& record) const {
    return static_cast<bool>(insert(record, returning::nothing));
  }
  template <class T>
  [[nodiscard]] write_result<T> insert(const T& record, returning returned_record) const {
    return execute_write<T>(op::insert, record, returned_record);
  }

  /// Succeeds whether or not there was such a record, unless the key carries a version.
  template <class T>
  write_result<T> erase(const key<T>& id, returning returned_record = returning::nothing) const {
    return execute_write<T>(op::erase, id, returned_record);
  }
  template <detail::versioned T>
  [[nodiscard]] write_result<T> erase(const key<T>& id,
                                      returning returned_record = returning::nothing) const {
    return execute_write<T>(op::erase, id, returned_record);
  }
  template <class T, class Tested>
  [[nodiscard]] write_result<T> erase_if(const key<T>& id, const predicate<Tested>& test,
                                         returning returned_record = returning::nothing) const {
    return execute_write<T>(op::erase, id, returned_record, detail::get_term_for<T>(test));
  }

  /// Applies the changes atomically, and returns the new record; or nothing, having written
  /// nothing, if the record is missing or the write is refused.
  template <class T, detail::changes... Changes>
    requires(!detail::can_be_refused<T>)
  std::optional<T> update(const key<T>& id, Changes&&... changes) const {
    return update_if(id, predicate<T>{}, std::forward<Changes>(changes)...);
  }
  template <detail::can_be_refused T, detail::changes... Changes>
  [[nodiscard]] std::optional<T> update(const key<T>& id, Changes&&... changes) const {
    return update_if(id, predicate<T>{}, std::forward<Changes>(changes)...);
  }
  template <class T, class Tested, detail::changes... Changes>
  [[nodiscard]] std::optional<T> update_if(const key<T>& id, const predicate<Tested>& test,
                                           Changes&&... changes) const {
    return get_applied_record(
        update_if(id, test, returning::current, std::forward<Changes>(changes)...));
  }
  /// The same, with the reason for a refusal, and the record that `returned_record` selects.
  template <class T, detail::changes... Changes>
  [[nodiscard]] write_result<T> update(const key<T>& id, returning returned_record,
                                       Changes&&... changes) const {
    return update_if(id, predicate<T>{}, returned_record, std::forward<Changes>(changes)...);
  }
  template <class T, class Tested, detail::changes... Changes>
  [[nodiscard]] write_result<T> update_if(const key<T>& id, const predicate<Tested>& test,
                                          returning returned_record, Changes&&... changes) const {
    return execute_write<T>(op::update, id, returned_record, detail::get_term_for<T>(test),
                            detail::collect_actions<T>(std::forward<Changes>(changes)...));
  }

  /// Creates `record`, or sets each field of the existing one, and returns the result. A field
  /// that is named in `keep(field)` or in a change starts from its stored value, or from `record`'s
  /// if the record is new. Attributes that `T` does not declare survive. Version 0 matches any.
  template <class T, detail::changes... Changes>
    requires(!detail::can_be_refused<T>)
  std::optional<T> upsert(const T& record, Changes&&... changes) const {
    return get_applied_record(
        upsert(record, returning::current, std::forward<Changes>(changes)...));
  }
  template <detail::can_be_refused T, detail::changes... Changes>
  [[nodiscard]] std::optional<T> upsert(const T& record, Changes&&... changes) const {
    return get_applied_record(
        upsert(record, returning::current, std::forward<Changes>(changes)...));
  }
  template <class T, detail::changes... Changes>
  [[nodiscard]] write_result<T> upsert(const T& record, returning returned_record,
                                       Changes&&... changes) const {
    return upsert_if(record, predicate<T>{}, returned_record, std::forward<Changes>(changes)...);
  }
  template <class T, class Tested, detail::changes... Changes>
  [[nodiscard]] write_result<T> upsert_if(const T& record, const predicate<Tested>& test,
                                          returning returned_record, Changes&&... changes) const {
    return execute_write<T>(op::upsert, record, returned_record, detail::get_term_for<T>(test),
                            detail::collect_actions<T>(std::forward<Changes>(changes)...));
  }

  /// Reads the record, calls `edit` on it, and writes it back; after a concurrent write it retries,
  /// so `edit` may run several times, always on the calling thread. `edit` may return false to
  /// write nothing. The result holds the new record.
  template <class T, class Edit>
  [[nodiscard]] write_result<T> modify(const key<T>& id, Edit&& edit) const {
    using edit_result = std::invoke_result_t<Edit&, T&>;
    static_assert(std::is_void_v<edit_result> || std::is_same_v<edit_result, bool>,
                  "trestle: the function given to modify must return void or bool");
    const auto erased = [&](void* record) {
      if constexpr (std::is_void_v<edit_result>) {
        edit(*static_cast<T*>(record));
        return true;
      } else {
        return static_cast<bool>(edit(*static_cast<T*>(record)));
      }
    };
    return collect_result<T>([&](detail::record_sink sink) {
      return detail::modify(state_, erasure::make_target(id), erased, sink);
    });
  }

  // The same writes as steps of a transaction, which copies its arguments.

  template <class T>
  void put(transaction& tx, const T& record) const {
    defer(tx, op::put, record);
  }
  template <class T, class Tested>
  void put_if(transaction& tx, const T& record, const predicate<Tested>& test) const {
    defer(tx, op::put, record, detail::get_term_for<T>(test));
  }
  template <class T>
  void insert(transaction& tx, const T& record) const {
    defer(tx, op::insert, record);
  }
  template <class T>
  void erase(transaction& tx, const key<T>& id) const {
    defer(tx, op::erase, id);
  }
  template <class T, class Tested>
  void erase_if(transaction& tx, const key<T>& id, const predicate<Tested>& test) const {
    defer(tx, op::erase, id, detail::get_term_for<T>(test));
  }
  template <class T, detail::changes... Changes>
  void update(transaction& tx, const key<T>& id, Changes&&... changes) const {
    update_if(tx, id, predicate<T>{}, std::forward<Changes>(changes)...);
  }
  template <class T, class Tested, detail::changes... Changes>
  void update_if(transaction& tx, const key<T>& id, const predicate<Tested>& test,
                 Changes&&... changes) const {
    defer(tx, op::update, id, detail::get_term_for<T>(test),
          detail::collect_actions<T>(std::forward<Changes>(changes)...));
  }
  template <class T, detail::changes... Changes>
  void upsert(transaction& tx, const T& record, Changes&&... changes) const {
    upsert_if(tx, record, predicate<T>{}, std::forward<Changes>(changes)...);
  }
  template <class T, class Tested, detail::changes... Changes>
  void upsert_if(transaction& tx, const T& record, const predicate<Tested>& test,
                 Changes&&... changes) const {
    defer(tx, op::upsert, record, detail::get_term_for<T>(test),
          detail::collect_actions<T>(std::forward<Changes>(changes)...));
  }

  /// Refuses the transaction unless this record exists and passes `test`.
  template <class T, class Tested = T>
  void check(transaction& tx, const key<T>& id, const predicate<Tested>& test = {}) const {
    defer(tx, op::check, id, detail::get_term_for<T>(test));
  }
  template <class T>
  void check_absent(transaction& tx, const key<T>& id) const {
    defer(tx, op::check_absent, id);
  }

  // Batches of any size: not atomic, but sent in few, concurrent requests. An input is any range,
  // read once, in bounded memory; variants mix types. What is left undone throws `batch_error`.

  /// Calls `visit` with an optional record for each key, in order.
  template <class Keys, class Visitor>
    requires(!std::is_same_v<std::remove_cvref_t<Visitor>, consistency>)
  void get_many(Keys&& keys, Visitor&& visit, consistency mode = consistency::eventual) const {
    batch_result<Keys> row;
    detail::get_many(state_,
                     [&](auto take) {
                       visit_inputs(keys, [&](const auto& id) { take(erasure::make_target(id)); });
                     },
                     mode,
                     {[&](std::size_t entity) { return erasure::emplace(row, entity); },
                      [&] { visit(std::exchange(row, std::nullopt)); }});
  }
  template <class Keys>
  [[nodiscard]] auto get_many(Keys&& keys, consistency mode = consistency::eventual) const {
    std::vector<batch_result<Keys>> rows;
    get_many(keys, [&](batch_result<Keys> row) { rows.push_back(std::move(row)); }, mode);
    return rows;
  }

  /// Of several records with one key, the last wins.
  template <class Records>
  void put_many(Records&& records) const {
    send_batch<true, false>(records);
  }
  template <class Keys>
  void erase_many(Keys&& keys) const {
    send_batch<false, true>(keys);
  }
  /// Puts the records and erases the keys in a range of variants.
  template <class Inputs>
  void write_many(Inputs&& inputs) const {
    send_batch<true, true>(inputs);
  }

 private:
  template <class Keys>
  using batch_result = std::optional<typename detail::batch_result_for<
      std::remove_cvref_t<decltype(*std::begin(std::declval<Keys&>()))>>::type>;

  template <detail::index_id Index, class T, class... Others, class... Parts>
  [[nodiscard]] auto make_query(const Parts&... parts) const {
    using partition = detail::query_partition<T, Index>;
    using all =
        std::conditional_t<sizeof...(Others) == 0, detail::query_parts<T, Index>, partition>;
    static_assert(sizeof...(Parts) >= partition::size,
                  "trestle: a query needs a value for every partition field");
    static_assert(
        (std::is_same_v<decltype(detail::part_types(partition{})),
                        decltype(detail::part_types(detail::query_partition<Others, Index>{}))> &&
         ...),
        "trestle: types in one query must have partition fields of the same types");
    using open = decltype(detail::drop_first<sizeof...(Parts)>(all{}));
    return trestle::query<detail::whole_rows<T, Others...>, open,
                          Index.kind == detail::index_kind::global>{
        state_,
        {.entities = {erasure::template get_entity_index<T>(),
                      erasure::template get_entity_index<Others>()...},
         .index = Index,
         .key = detail::make_part_operands<all>(parts...)}};
  }

  template <class T, class Call>
  static write_result<T> collect_result(Call call) {
    write_result<T> result;
    const detail::write_status status = call([&] { return &result.record.emplace(); });
    result.reason = status.reason;
    result.version = status.version;
    return result;
  }

  template <class T>
  static std::optional<T> get_applied_record(write_result<T> result) {
    return result ? std::move(result.record) : std::nullopt;
  }

  template <class T, class Subject>
  [[nodiscard]] write_result<T> execute_write(op operation, const Subject& subject,
                                              returning returned_record, detail::term_ptr test = {},
                                              std::vector<detail::action> actions = {}) const {
    return collect_result<T>([&](detail::record_sink sink) {
      return detail::write(state_,
                           {operation, erasure::make_target(subject), std::move(test),
                            std::move(actions), returned_record},
                           sink);
    });
  }

  template <class Subject>
  void defer(transaction& tx, op operation, const Subject& subject, detail::term_ptr test = {},
             std::vector<detail::action> actions = {}) const {
    const auto copy = std::make_shared<const Subject>(subject);
    detail::defer(state_, tx,
                  {operation, erasure::make_target(*copy), std::move(test), std::move(actions)},
                  copy);
  }

  template <class Inputs, class Visitor>
  static void visit_inputs(Inputs& inputs, Visitor visit) {
    for (const auto& input : inputs) detail::visit_input(visit, input);
  }

  template <bool TakesRecords, bool TakesKeys, class Inputs>
  void send_batch(Inputs& inputs) const {
    detail::write_many(state_, [&](auto take) {
      visit_inputs(inputs, [&]<class Input>(const Input& input) {
        static_assert(detail::is_key<Input> ? TakesKeys : TakesRecords,
                      "trestle: put_many takes records, and erase_many takes keys");
        take(erasure::make_target(input),
             [&]() -> std::shared_ptr<const void> { return std::make_shared<const Input>(input); });
      });
    });
  }

  detail::table_ptr state_;
};

}  // namespace trestle
