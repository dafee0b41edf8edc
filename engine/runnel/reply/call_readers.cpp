#include <runnel/reply/call_readers.hpp>

#include <algorithm>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel {

formats::json_document& call_readers::reader_of(const call_label& label) {
  if (label.index >= readers_.size()) readers_.resize(label.index + 1);
  auto& reader = readers_[label.index];
  if (!reader) {
    const auto declared = std::ranges::find(functions_, label.name, &function_declaration::name);
    reader = std::make_unique<formats::json_document>(formats::reader_options{
        .schema = declared != functions_.end() ? declared->parameters : std::nullopt,
        .limits = limits_,
        .guards = guards_,
        .call = &label});
  }
  return *reader;
}

bool call_readers::read(const gemini::transcript::call& grown, event_handler to) {
  formats::json_document& reader = reader_of(grown.label);
  return reader.fault() || reader.read(grown.arguments, {to}) || reader.fault();
}

bool call_readers::finish(gemini::transcript& heard, event_handler to,
                          std::vector<function_call>& offered) {
  for (const auto& call : heard.calls) {
    if (call->arguments.empty()) {
      call->arguments.append("{}");
      if (!read(*call, to)) return false;
    }
    formats::json_document& reader = reader_of(call->label);
    if (!reader.fault() && !reader.finish(call->arguments, {to}) && !reader.fault()) return false;

    function_call& next = offered.emplace_back(
        function_call{.id = call->label.id, .name = call->label.name, .fault = reader.fault()});
    const std::string_view written = json::trimmed(call->arguments.view());
    if (!next.fault && !written.starts_with('{')) {
      next.fault = {.what = fault::kind::malformed, .message = "the arguments are no JSON object"};
    }
    if (next.fault && !json::is_valid(written)) {
      next.arguments = written;
    } else {
      json::append_minified(next.arguments, written);
    }
  }
  return true;
}

}  // namespace runnel
