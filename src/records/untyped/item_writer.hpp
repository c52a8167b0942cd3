#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "records/batches/batch_writer.hpp"
#include "trestle/untyped_table.hpp"

namespace trestle {

/// Validates items in DynamoDB JSON, so that an invalid one cannot fail the others in its batch.
struct item_writer::state {
  state(std::shared_ptr<const ports::backend> backend, const std::string& table_name,
        table_schema existing_schema, item_format input_format, std::stop_token stop);

  void put(json::value item);
  void erase(json::value key);

  table_schema schema;
  item_format format;
  records::batch_writer batch;
};

}  // namespace trestle
