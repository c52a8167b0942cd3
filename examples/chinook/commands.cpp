#include "commands.hpp"

#include <cerrno>
#include <fstream>
#include <future>
#include <map>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <vector>

namespace chinook {
namespace {

using trestle::key, trestle::to_json;

/// The parts of ChinookData.json that the store keeps.
struct data_set {
  std::vector<customer> customers;
  std::vector<invoice> invoices;
  std::vector<invoice_line> lines;
  std::vector<track> tracks;
};

constexpr auto describe(trestle::tag<data_set> /*type*/) {
  return schema{field<&data_set::customers>("Customer"), field<&data_set::invoices>("Invoice"),
                field<&data_set::lines>("InvoiceLine"), field<&data_set::tracks>("Track")};
}

struct receipt {
  id invoice_id = 0;
  trestle::decimal total;
};

constexpr auto describe(trestle::tag<receipt> /*type*/) {
  return schema{field<&receipt::invoice_id>("InvoiceId"), field<&receipt::total>("Total")};
}

std::string read_file(const std::string& path) {
  const std::ifstream file{path, std::ios::binary};
  if (!file) throw std::system_error{errno, std::generic_category(), "cannot open " + path};
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

}  // namespace

std::string load(const trestle::database& db, const std::string& path) {
  const auto data = trestle::from_json<data_set>(read_file(path));
  const store music = open_store(db);
  music.create_if_missing();
  music.put_many(data.customers);
  music.put_many(data.invoices);
  music.put_many(data.lines);
  music.put_many(data.tracks);
  return to_json(std::map<std::string, std::size_t>{{"customers", data.customers.size()},
                                                    {"invoices", data.invoices.size()},
                                                    {"lines", data.lines.size()},
                                                    {"tracks", data.tracks.size()}});
}

std::string show_customer(const trestle::database& db, id customer_id) {
  std::optional<customer> found;
  std::vector<invoice> invoices;
  for (auto& row : open_store(db).query<customer, invoice>(customer_id).consistent()) {
    if (auto* bill = std::get_if<invoice>(&row)) {
      invoices.push_back(std::move(*bill));
    } else {
      found = std::get<customer>(std::move(row));
    }
  }
  if (!found) throw std::runtime_error{"there is no customer " + std::to_string(customer_id)};
  return R"({"customer":)" + to_json(*found) + R"(,"invoices":)" + to_json(invoices) + '}';
}

std::string longest_tracks(const trestle::database& db, id genre_id, std::size_t count) {
  std::vector<id> ids;
  const auto longest = open_store(db).query<track>(by_genre, genre_id).descending().limit(count);
  for (const auto& [track_id] : longest.select(field<&track::track_id>)) ids.push_back(track_id);
  return to_json(ids);
}

std::string move_track(const trestle::database& db, id track_id, id genre_id) {
  const auto moved =
      open_store(db).update(key<track>{track_id}, field<&track::genre_id>.set(genre_id));
  if (!moved) throw std::runtime_error{"there is no track " + std::to_string(track_id)};
  return to_json(*moved);
}

std::string send_receipts(const trestle::database& db) {
  const auto receipts = db.queue<receipt>("receipts");
  receipts.clear();  // Whatever a run that was cut short has left.
  std::vector<receipt> due;
  for (const invoice& bill : open_store(db).query<invoice>(all_invoices)) {
    due.push_back({bill.invoice_id, bill.total});
  }
  receipts.push_all(due);

  struct tally {
    std::size_t jobs = 0;
    trestle::decimal total;
  };
  const auto drain = [&] {
    tally mine;
    while (auto job = receipts.try_take()) {
      // A job counts once it is acknowledged; otherwise it is delivered again.
      if (job->ack()) mine = {mine.jobs + 1, mine.total + job->value.total};
    }
    return mine;
  };
  std::vector<std::future<tally>> threads(4);
  for (auto& thread : threads) thread = std::async(std::launch::async, drain);
  tally all;
  for (auto& thread : threads) {
    const tally one = thread.get();
    all = {all.jobs + one.jobs, all.total + one.total};
  }
  return R"({"jobs":)" + to_json(all.jobs) + R"(,"total":)" + to_json(all.total) + '}';
}

std::string drop(const trestle::database& db) {
  const store music = open_store(db);
  music.drop();
  return R"({"dropped":)" + to_json(music.name()) + '}';
}

}  // namespace chinook
