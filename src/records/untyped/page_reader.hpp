#pragma once

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "protocol/table_client.hpp"
#include "trestle/detail/function_ref.hpp"
#include "trestle/untyped_table.hpp"

namespace trestle::records {

/// Receives the array of items in a page, on the calling thread. Returns false to stop.
using item_page_visitor = detail::function_ref<bool(json::value items)>;

/// Reads the pages of `selection`. The last page may exceed `selection.limit`. `index` is null for
/// the primary key, and `keys` is the key of the table or of `index`.
void query_pages(const ports::backend& backend, const protocol::table_client& table,
                 const index_schema* index, const key_schema& keys, const item_query& selection,
                 item_page_visitor visit);

void scan_pages(const ports::backend& backend, const protocol::table_client& table,
                const scan_options& settings, item_page_visitor visit);

}  // namespace trestle::records
