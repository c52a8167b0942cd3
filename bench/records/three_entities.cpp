// For the `compile` row: a translation unit such as an application would have.
#include "records/customer.hpp"

namespace bench {

struct order {
  std::string tenant;
  std::int64_t number = 0;
  std::string state;
  trestle::timestamp placed;
};
constexpr auto describe(trestle::tag<order> /*type*/) {
  using namespace trestle;
  return schema{field<&order::tenant>("tenant"),
                field<&order::number>("number"),
                field<&order::state>("state"),
                field<&order::placed>("placed"),
                primary("order", partition<&order::tenant>, range<&order::number>),
                lsi<1>("orderByState", range<&order::state, &order::placed>)};
}

struct product {
  std::string sku;
  double price = 0;
};
constexpr auto describe(trestle::tag<product> /*type*/) {
  using namespace trestle;
  return schema{field<&product::sku>("sku"), field<&product::price>("price"),
                primary("product", shard<16, &product::sku>, range<&product::sku>)};
}

std::size_t check_out(const trestle::database& db, const order& placed) {
  const auto shop = db.table<customer, order, product>("shop");
  constexpr auto credits = field<&customer::credits>;
  shop.put(make_customer(1));
  if (!shop.get(key<product>{"tea"})) return 0;
  trestle::transaction tx;
  shop.insert(tx, placed);
  shop.update_if(tx, make_key(1), credits >= 5, credits.increment(-5));
  db.queue<std::string>("receipts").push(tx, placed.tenant);
  require(bool{db.commit(tx)});
  return shop.query<order>(trestle::lsi<1>, placed.tenant).from("open").page(20).items.size();
}

}  // namespace bench
