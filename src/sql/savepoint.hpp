#pragma once

#include "sql/session.hpp"
#include "trestle/error.hpp"

namespace trestle::sql {

/// Returns `body()`. If that throws, undoes its changes, since the owner of the transaction of
/// `writer` may still commit.
template <class Body>
auto run_in_savepoint(session& writer, const Body& body) {
  writer.execute("SAVEPOINT trestle_push");
  try {
    auto result = body();
    writer.execute("RELEASE SAVEPOINT trestle_push");
    return result;
  } catch (...) {
    try {
      writer.execute("ROLLBACK TO SAVEPOINT trestle_push");
      writer.execute("RELEASE SAVEPOINT trestle_push");
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the whole transaction has ended.
    }
    throw;
  }
}

}  // namespace trestle::sql
