#pragma once

#include <memory>
#include <vector>

#include <runnel/formats/json_document.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/gemini/transcript.hpp>

namespace runnel {

/// Streams the arguments of a turn's calls as events, each checked against its function's
/// schema. Bad arguments end only their own events: they are the gate's to refuse.
class call_readers {
 public:
  /// `functions` must outlive it.
  call_readers(const std::vector<function_declaration>& functions, const limits& bounds,
               const guards& watch)
      : functions_(functions), limits_(bounds), guards_(watch) {}

  /// Reads what was added to a call's arguments. Both return false if the handler stopped.
  [[nodiscard]] bool read(const gemini::transcript::call& grown, event_handler to);

  /// The turn has finished normally.
  [[nodiscard]] bool finish(gemini::transcript& heard, event_handler to,
                            std::vector<function_call>& offered);

  void reset() { readers_.clear(); }

 private:
  formats::json_document& reader_of(const call_label& label);

  const std::vector<function_declaration>& functions_;
  limits limits_;
  guards guards_;
  std::vector<std::unique_ptr<formats::json_document>> readers_;
};

}  // namespace runnel
