#include <cli/reading.hpp>
#include <cli/subcommand.hpp>
#include <runnel/schema/lowering.hpp>

namespace runnel::cli {
namespace {

/// On standard error, so that the output is the schema alone.
void list(std::string_view heading, const std::vector<std::string>& pointers) {
  if (pointers.empty()) return;
  std::string lines = fmt::format("{}:\n", heading);
  for (const auto& pointer : pointers) lines += fmt::format("  {}\n", printable(pointer));
  write_error(lines);
}

class show_schema final : public subcommand {
 public:
  void declare(options& takes) override {
    takes.value("FILE", "", reading_.schema_file, "JSON Schema, or Gemini's OpenAPI subset");
    takes.choice("--schema-form", form_, schema_forms(), "The request field that will carry it");
    takes.flag("--property-ordering", property_ordering_,
               "Add propertyOrdering, as for models before Gemini 2.5");
    takes.positive("--max-schema-bytes", reading_.max_schema_bytes, "The limit on its size");
    takes.example("  runnel schema review.json --schema-form openapi");
  }

  int run() override {
    const auto original = reading_.load_schema();
    if (!original) throw usage_error{"name a schema file. See 'runnel schema --help'."};
    const auto lowered = require(lower(*original, form_, property_ordering_), reading_.schema_file);
    write_output(require(json::tree::parse(lowered.json)).dump(2) + '\n');
    list("Only runnel enforces", lowered.enforced_locally);
    list("Nobody enforces", lowered.unenforced);
    return 0;
  }

 private:
  reading_options reading_;
  schema_form form_ = schema_form::format;
  bool property_ordering_ = false;
};

}  // namespace

std::unique_ptr<subcommand> make_schema() { return std::make_unique<show_schema>(); }

}  // namespace runnel::cli
