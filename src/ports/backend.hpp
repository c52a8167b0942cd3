#pragma once

#include <memory>

#include "trestle/options.hpp"

namespace trestle {
class runtime;
}

namespace trestle::ports {

class committer;
class condition_store;
class item_service;
class job_store;
class notifier;

/// The components behind one URL. Every handle shares it, so any handle may outlive the others.
/// No member is null.
struct backend {
  trestle::options options = {};
  std::shared_ptr<trestle::runtime> runtime = {};
  std::shared_ptr<item_service> items = {};
  std::shared_ptr<job_store> jobs = {};
  std::shared_ptr<condition_store> conditions = {};
  std::shared_ptr<ports::notifier> notifier = {};
  std::shared_ptr<ports::committer> committer = {};
  /// The database runs in this process, so a request can only be delayed by locks and the disk.
  bool is_embedded = false;
};

}  // namespace trestle::ports
