#include "trestle/worker.hpp"

#include <utility>

#include "queues/worker_pool.hpp"

namespace trestle {

worker::worker(std::shared_ptr<queues::worker_pool> pool) noexcept : pool_{std::move(pool)} {}

void worker::request_stop() const noexcept {
  if (pool_) pool_->request_stop();
}

// These three keep the pool alive, since a handler may destroy the worker while they wait.

void worker::stop() const {
  if (pool_) pool_->shared_from_this()->stop();
}

void worker::drain() const {
  if (pool_) pool_->shared_from_this()->drain();
}

void worker::run_until(const std::stop_token& token) const {
  if (pool_) pool_->shared_from_this()->run_until(token);
}

}  // namespace trestle
