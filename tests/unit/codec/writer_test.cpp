#include "json/writer.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "json/document.hpp"
#include "trestle/error.hpp"

namespace trestle::json {
namespace {

TEST(json_writer, writes_every_kind_of_value) {
  const std::vector<std::string> texts{"1", "{}"};
  EXPECT_EQ(encode(array("a,", std::string{"b"}, true, false, nullptr, -1, 0.5F, 1e300,
                         std::numeric_limits<std::uint64_t>::max(), quoted{12}, base64{"ab"},
                         base64{""}, encoded{"[1]"}, texts, texts | as_encoded, object(), array())),
            R"(["a,","b",true,false,null,-1,0.5,1e+300,18446744073709551615,"12","YWI=","",[1],)"
            R"(["1","{}"],[1,{}],{},[]])");
}

TEST(json_writer, escapes_names_and_omits_empty_optionals) {
  const std::string name = "a\"\n";
  EXPECT_EQ(encode(object(name, object("S", "\x01\\"), "absent", std::optional<int>{}, "present",
                          std::optional{2})),
            R"({"a\"\n":{"S":"\u0001\\"},"present":2})");
}

TEST(json_writer, splices_fragments) {
  writer members;
  members.write_members("b", 2, "c", 3);
  writer out;
  out.begin_object().write_fragment("").write_member("a", 1).write_fragment(members.get_text());
  out.begin_array("d").write_fragment("").end_array().end_object();
  EXPECT_EQ(out.take_text(), R"({"a":1,"b":2,"c":3,"d":[]})");
  EXPECT_TRUE(out.is_empty());
}

TEST(json_writer, keeps_its_text_when_it_grows_or_is_copied_or_moved) {
  for (std::size_t size = 0; size < 2500; ++size) {
    const std::string text(size, size % 2 == 0 ? 'x' : '\x1f');
    writer original;
    original.begin_array().write_value(text);
    writer copy = original;
    writer moved = std::move(original);
    for (writer* out : {&copy, &moved}) {
      const std::string result = out->write_value(text).end_array().take_text(padding);
      ASSERT_GE(result.capacity() - result.size(), padding);
      const document parsed{result};
      ASSERT_EQ(parsed.root().size(), 2);
      for (const value element : parsed.root().elements()) ASSERT_EQ(element.string(), text);
    }
  }
}

TEST(json_writer, refuses_values_that_json_cannot_hold) {
  EXPECT_THROW((void)encode("\xff"), error);
  EXPECT_THROW((void)encode(std::numeric_limits<double>::infinity()), error);
  EXPECT_THROW((void)encode(quoted{std::numeric_limits<float>::quiet_NaN()}), error);
}

}  // namespace
}  // namespace trestle::json
