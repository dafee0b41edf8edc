#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <runnel/formats/reader.hpp>
#include <runnel/reply/rules.hpp>

namespace runnel {

/// Carries one document from its reader to the caller, past the caller's own rules.
class delivery {
 public:
  enum class state : std::uint8_t { open, faulted, stopped, fields_received };

  /// The rules' pointers must have passed `validate`.
  delivery(std::unique_ptr<formats::reader> reader, const rules& reading);

  [[nodiscard]] static expected<void> validate(const rules& reading);

  /// Reads what was added to `text`. Both do nothing once it is no longer open.
  void read(const json::text_buffer& text, event_handler to) {
    if (is_plain_ && text.size() <= max_bytes_ && is_open()) [[likely]] {
      if (!reader_->read(text, {to})) note_halt();
    } else {
      read_with_care(text, to);
    }
  }
  void finish(const json::text_buffer& text, event_handler to);

  /// Ends it with a fault that was found outside the document.
  void refuse(runnel::fault found);

  void stop() {
    if (is_open()) state_ = state::stopped;
  }

  [[nodiscard]] bool is_open() const { return state_ == state::open; }
  [[nodiscard]] state status() const { return state_; }
  [[nodiscard]] const std::optional<runnel::fault>& fault() const { return fault_; }
  [[nodiscard]] formats::reader& reader() const { return *reader_; }

  void reset();

 private:
  struct field_check {
    json::path_pattern pattern;
    decltype(check::objection) objection;
  };

  struct awaited_field {
    json::path_pattern pattern;
    bool has_come = false;
  };

  using step = bool (formats::reader::*)(const json::text_buffer&, const formats::event_sink&);

  void read_with_care(const json::text_buffer& text, event_handler to);
  void run(step next, const json::text_buffer& text, event_handler to);
  flow apply_rules(const event& next, const json::text_buffer& text, event_handler to);
  void watch_for_repetition(std::string_view text);
  void note_halt();

  std::unique_ptr<formats::reader> reader_;
  state state_ = state::open;
  bool is_plain_;
  bool is_refused_ = false;
  std::size_t max_bytes_;
  std::size_t max_repeated_;
  std::size_t watched_ = 0;
  std::vector<field_check> checks_;
  std::vector<awaited_field> awaited_;
  std::optional<runnel::fault> fault_;
};

/// The fault of having passed one of the `limits`.
[[nodiscard]] fault limit_fault(std::string_view what, std::string_view name, std::size_t limit,
                                std::size_t offset);

}  // namespace runnel
