// What validation adds to the assembler; and how unions, typed binding, XML, YAML and compiling a
// schema grow with their input.

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include <runnel/formats/reader.hpp>
#include <runnel/json/assembler_pass.hpp>
#include <runnel/markup/formats.hpp>
#include <runnel/schema/lowering.hpp>
#include <runnel/schema/validator.hpp>
#include <runnel/typed/typed.hpp>

#include "table.hpp"
#include "workload.hpp"

namespace bench {
namespace {

namespace json = runnel::json;
using json::location;
using json::verdict;

/// Tallies like a caller would, and with `Validates` shows each token to the validator first.
template <bool Validates>
struct checking_handler {
  [[gnu::always_inline]] verdict on_begin(const location&, json::type of) {
    return pass(!Validates ||
                (of == json::type::array ? schema.begin_array() : schema.begin_object()));
  }
  [[gnu::always_inline]] verdict on_end(const location&, json::type) {
    return count(!Validates || schema.end());
  }
  [[gnu::always_inline]] verdict on_key(const location&, std::string_view key) {
    return pass(!Validates || schema.key(key));
  }
  [[gnu::always_inline]] verdict on_string_begin(const location&) {
    return pass(!Validates || schema.begin_string());
  }
  [[gnu::always_inline]] verdict on_text(const location&, std::string_view piece, bool is_last) {
    return pass(!Validates || (is_last && schema.withholds_text()) ||
                schema.admit(piece) == piece.size());
  }
  [[gnu::always_inline]] verdict on_string(const location&, std::string_view whole) {
    seen.string_bytes += whole.size();
    return count(!Validates || schema.string(whole));
  }
  [[gnu::always_inline]] verdict on_number(const location&, const json::number& amount) {
    seen.sum += amount.to_double();
    return count(!Validates || schema.number(amount));
  }
  [[gnu::always_inline]] verdict on_boolean(const location&, bool value) {
    return count(!Validates || schema.boolean(value));
  }
  [[gnu::always_inline]] verdict on_null(const location&) {
    return count(!Validates || schema.null());
  }

  static verdict pass(bool is_valid) { return is_valid ? verdict::proceed : verdict::refuse; }
  verdict count(bool is_valid) {
    ++seen.values;
    return pass(is_valid);
  }

  runnel::validation::validator schema;
  tally seen{};
};

/// Times `read(pieces, buffer)` for each 96-byte piece.
template <class Read>
subject per_piece(std::string document, const Read& read) {
  const auto text = std::make_shared<std::string>(std::move(document));
  const auto pieces = cut(*text, 96);
  return {pieces.size(), [=, buffer = std::make_shared<json::text_buffer>()] {
            buffer->clear();
            return read(pieces, *buffer) && buffer->size() == text->size();
          }};
}

template <bool Validates>
subject through_assembler(shape of) {
  const auto assembler = std::make_shared<json::assembler>();
  const auto handler = std::make_shared<checking_handler<Validates>>(
      checking_handler<Validates>{runnel::validation::validator{make_schema(of)}});
  return per_piece(make_document(of, megabyte), [=](const auto& pieces, json::text_buffer& text) {
    assembler->reset();
    handler->schema.reset();
    return std::ranges::all_of(pieces,
                               [&](std::string_view piece) {
                                 text.append(piece);
                                 return assembler->feed(text, *handler);
                               }) &&
           assembler->is_whole();
  });
}

subject through_reader(const runnel::format& format, std::string document,
                       std::string_view schema = {}) {
  runnel::formats::reader_options options;
  if (!schema.empty()) options.schema = runnel::schema::compile(schema).value();
  const std::shared_ptr reader = format.open(options);
  return per_piece(std::move(document), [=](const auto& pieces, json::text_buffer& text) {
    tallying_handler handler;
    reader->reset();
    return std::ranges::all_of(pieces,
                               [&](std::string_view piece) {
                                 text.append(piece);
                                 return reader->read(text, {handler});
                               }) &&
           reader->finish(text, {handler});
  });
}

struct record {
  int id = 0;
  std::string title;
  std::string state;
  double cost = 0;
  bool urgent = false;
  std::vector<std::string> labels;
  std::string remark;
};
BOOST_DESCRIBE_STRUCT(record, (), (id, title, state, cost, urgent, labels, remark))

struct records {
  std::vector<record> items;
};
BOOST_DESCRIBE_STRUCT(records, (), (items))

subject binding(std::size_t bytes) {
  const std::string document = make_document(shape::records, bytes);
  const std::size_t count = json::tree::parse(document).value()["items"].items().size();
  return {document.size() / 96, [=, bind = std::make_shared<runnel::binder<records>>()] {
            return (*bind)(document).value().items.size() == count;
          }};
}

/// The records, each written by `write`, between `before` and `after`.
template <class Write>
std::string rewritten(std::size_t bytes, std::string before, Write write, std::string_view after) {
  const auto all = runnel::from_json<records>(make_document(shape::records, bytes)).value();
  for (const record& each : all.items) before += write(each);
  return before.append(after);
}

subject xml(std::size_t bytes) {
  const auto write = [](const record& each) {
    return fmt::format("<item id='{}'><name>{}</name><price>{}</price><note>{}</note></item>\n",
                       each.id, each.title, each.cost, each.remark);
  };
  return through_reader(runnel::formats::xml, rewritten(bytes, "<items>", write, "</items>"));
}

subject yaml(std::size_t bytes) {
  const auto write = [](const record& each) {
    return fmt::format("- id: {}\n  name: {}\n  price: {}\n  note: {}\n", each.id, each.title,
                       each.cost, each.remark);
  };
  return through_reader(runnel::formats::yaml, rewritten(bytes, "", write, ""));
}

/// Four branches, which stay live until each record's third member tells them apart.
subject unions(std::size_t bytes) {
  json::tree schema = make_schema(shape::records).source();
  json::tree& item = *schema.find("properties")->find("items")->find("items");
  json::tree branches = json::tree::array();
  for (const json::tree& word : item["properties"]["state"]["enum"].items()) {
    branches.items().emplace_back(item).find("properties")->find("state")->find("enum")->items() = {
        word};
  }
  item = json::tree::object();
  item.set("oneOf", std::move(branches));
  return through_reader(runnel::formats::json, make_document(shape::records, bytes), schema.dump());
}

subject unique_items(std::size_t bytes) {
  return through_reader(runnel::formats::json, make_document(shape::records, bytes),
                        R"({"properties": {"items": {"uniqueItems": true}}})");
}

/// Compiles and lowers an object with about a tenth of `bytes` in properties that are references.
subject compiling(std::size_t bytes) {
  const std::size_t count = bytes / 1000;
  std::string properties;
  std::string definitions;
  for (std::size_t i = 0; i < count; ++i) {
    const char* const comma = i == 0 ? "" : ",";
    properties += fmt::format(R"({}"field{}": {{"$ref": "#/$defs/type{}"}})", comma, i, i);
    definitions += fmt::format(R"({}"type{}": {{"type": "integer", "maximum": {}}})", comma, i, i);
  }
  const auto text =
      fmt::format(R"({{"properties": {{{}}}, "$defs": {{{}}}}})", properties, definitions);
  return {count, [=] {
            return lower(runnel::schema::compile(text).value(), runnel::schema_form::format)
                .has_value();
          }};
}

void compare_sizes(const std::string& what, const std::string& unit, subject (*make)(std::size_t)) {
  compare(
      "schema: " + what + ", ten times the input", unit, [=] { return make(10 * megabyte); },
      "once", [=] { return make(megabyte); });
}

const bool registered = [] {
  for (const shape of : {shape::records, shape::prose, shape::numbers}) {
    compare(
        fmt::format("schema: assembler and validator, {}", to_string(of)), "piece",
        [=] { return through_assembler<true>(of); }, "assembler alone",
        [=] { return through_assembler<false>(of); });
  }
  compare_sizes("a union of four records", "piece", unions);
  compare_sizes("uniqueItems", "piece", unique_items);
  compare_sizes("typed binding", "96 bytes", binding);
  measure("schema: typed binding, 2 KB", "96 bytes", [] { return binding(megabyte / 512); });
  compare_sizes("XML", "piece", xml);
  compare_sizes("YAML", "piece", yaml);
  compare_sizes("compiling and lowering", "property", compiling);
  measure("schema: compiling the records' schema", "schema", [] {
    return subject{1, [text = make_schema(shape::records).source().dump()] {
                     return runnel::schema::compile(text).has_value();
                   }};
  });
  return true;
}();

}  // namespace
}  // namespace bench
