#pragma once

// The internal classes that public headers forward-declare. A class takes its visibility from its
// first declaration, so a shared build includes this first; see exports.cmake.
#pragma GCC visibility push(hidden)

namespace trestle {
class runtime;
namespace coordination {
class condition_state;
}
namespace queues {
class lease;
class queue_client;
class worker_pool;
}  // namespace queues
namespace records {
struct table_state;
struct write_request;
}  // namespace records
}  // namespace trestle

#pragma GCC visibility pop
