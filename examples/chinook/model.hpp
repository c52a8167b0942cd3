#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <trestle/trestle.hpp>

// The Chinook music store (Luis Rocha, MIT licence) in one table, under the data set's own names.
// A customer shares a partition with their invoices, and an invoice's lines have one of their own.
namespace chinook {

using id = std::int64_t;
using text = std::optional<std::string>;
using trestle::field, trestle::partition, trestle::primary, trestle::range, trestle::schema;

inline constexpr auto by_genre = trestle::gsi<1>;
inline constexpr auto all_invoices = trestle::gsi<2>;

struct customer {
  id customer_id = 0;
  std::string first_name, last_name;
  text company, address, city, state, country, postal_code, phone, fax;
  std::string email;
  std::optional<id> support_rep_id;
};

constexpr auto describe(trestle::tag<customer> /*type*/) {
  return schema{field<&customer::customer_id>("CustomerId"),
                field<&customer::first_name>("FirstName"),
                field<&customer::last_name>("LastName"),
                field<&customer::company>("Company"),
                field<&customer::address>("Address"),
                field<&customer::city>("City"),
                field<&customer::state>("State"),
                field<&customer::country>("Country"),
                field<&customer::postal_code>("PostalCode"),
                field<&customer::phone>("Phone"),
                field<&customer::fax>("Fax"),
                field<&customer::email>("Email"),
                field<&customer::support_rep_id>("SupportRepId"),
                primary("customer", partition<&customer::customer_id>)};
}

struct invoice {
  id invoice_id = 0;
  id customer_id = 0;
  /// A local time with no zone, so not a `trestle::timestamp`.
  std::string date;
  text address, city, state, country, postal_code;
  trestle::decimal total;
};

constexpr auto describe(trestle::tag<invoice> /*type*/) {
  return schema{field<&invoice::invoice_id>("InvoiceId"),
                field<&invoice::customer_id>("CustomerId"),
                field<&invoice::date>("InvoiceDate"),
                field<&invoice::address>("BillingAddress"),
                field<&invoice::city>("BillingCity"),
                field<&invoice::state>("BillingState"),
                field<&invoice::country>("BillingCountry"),
                field<&invoice::postal_code>("BillingPostalCode"),
                field<&invoice::total>("Total"),
                primary("invoice", partition<&invoice::customer_id>, range<&invoice::invoice_id>),
                all_invoices("invoices", trestle::shard<8, &invoice::invoice_id>,
                             range<&invoice::invoice_id>)};
}

struct invoice_line {
  id line_id = 0;
  id invoice_id = 0;
  id track_id = 0;
  trestle::decimal unit_price;
  std::int32_t quantity = 0;
};

constexpr auto describe(trestle::tag<invoice_line> /*type*/) {
  return schema{
      field<&invoice_line::line_id>("InvoiceLineId"),
      field<&invoice_line::invoice_id>("InvoiceId"),
      field<&invoice_line::track_id>("TrackId"),
      field<&invoice_line::unit_price>("UnitPrice"),
      field<&invoice_line::quantity>("Quantity"),
      primary("line", partition<&invoice_line::invoice_id>, range<&invoice_line::line_id>)};
}

struct track {
  id track_id = 0;
  std::string name;
  std::optional<id> album_id;
  id media_type_id = 0;
  std::optional<id> genre_id;
  text composer;
  std::int64_t milliseconds = 0;
  std::optional<std::int64_t> bytes;
  trestle::decimal unit_price;
};

constexpr auto describe(trestle::tag<track> /*type*/) {
  return schema{field<&track::track_id>("TrackId"),
                field<&track::name>("Name"),
                field<&track::album_id>("AlbumId"),
                field<&track::media_type_id>("MediaTypeId"),
                field<&track::genre_id>("GenreId"),
                field<&track::composer>("Composer"),
                field<&track::milliseconds>("Milliseconds"),
                field<&track::bytes>("Bytes"),
                field<&track::unit_price>("UnitPrice"),
                primary("track", partition<&track::track_id>),
                by_genre("trackByGenre", partition<&track::genre_id>,
                         range<&track::milliseconds, &track::track_id>)};
}

using store = trestle::table<customer, invoice, invoice_line, track>;

inline store open_store(const trestle::database& db) {
  const char* name = std::getenv("CHINOOK_TABLE");
  return db.table<customer, invoice, invoice_line, track>(name != nullptr ? name : "chinook");
}

}  // namespace chinook
