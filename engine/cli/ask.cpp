#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include <cli/asking.hpp>
#include <cli/files.hpp>
#include <cli/flag_names.hpp>
#include <cli/json_lines.hpp>
#include <cli/streaming.hpp>
#include <cli/subcommand.hpp>
#include <runnel/client/history_file.hpp>

namespace runnel::cli {
namespace {

std::vector<function_result> read_results(const std::string& file) {
  const json::tree entries = read_json(file);
  std::vector<function_result> results;
  for (const auto& entry : entries.items()) {
    const json::tree* error = entry.find("error");
    const json::tree* value = error != nullptr ? error : entry.find("result");
    if (value == nullptr) break;
    results.push_back({.call_id = std::string{entry["id"].as_string()},
                       .name = std::string{entry["name"].as_string()},
                       .json = value->dump(),
                       .is_error = error != nullptr});
  }
  if (results.empty() || results.size() != entries.items().size()) {
    throw usage_error{file +
                      R"(: expected [{"id": ..., "name": ..., "result": ...}], one for each call)"};
  }
  return results;
}

std::filesystem::path resolved(const std::string& file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
}

/// So that no tokens are spent on a turn that could not be kept.
void require_replaceable(const std::string& file) {
  if (access(resolved(file).parent_path().c_str(), W_OK | X_OK) != 0 ||
      (access(file.c_str(), W_OK) != 0 && errno != ENOENT)) {
    throw usage_error{fmt::format("cannot write {}: {}", file, std::strerror(errno))};
  }
}

/// Saves `turns`, unless another run has changed the file since `loaded` was read from it.
expected<void> replace_history(const std::string& file, const history& loaded,
                               const history& turns) {
  // The file is replaced by a rename, so the lock is on its directory. Closing releases it.
  const int directory = open(resolved(file).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  flock(directory, LOCK_EX);
  auto saved = load_history(file).and_then([&](const history& stored) -> expected<void> {
    if (stored.to_json() == loaded.to_json()) return save_history(file, turns);
    return fail(file + " changed during this reply, which was not added to it. Ask again.");
  });
  close(directory);
  return saved;
}

class ask final : public subcommand {
 public:
  void declare(options& takes) override {
    request_.declare(takes);
    output_.declare(takes);
    takes.value("--history", "FILE", history_file_,
                "A conversation: read if present, then updated");
    takes.value("--results", "FILE", results_file_, "Answers to the calls that end the history");
    takes.value("--record", "FILE", record_file_, "Save the response body, for 'runnel replay'");
    takes.flag("--print-request", print_request_, "Print the request's body and send nothing");
    connection_.declare(takes);
    request_.declare_details(takes);
    takes.example(
        "  runnel ask --schema review.json 'Review this expense: two lamps, 80 EUR'\n"
        "  git diff | runnel ask --format text --system 'Summarise the change.'");
  }

  int run() override {
    request asked = request_.build(results_file_.empty());
    if (!results_file_.empty()) asked.results = read_results(results_file_);
    if (!history_file_.empty()) asked.history = require(load_history(history_file_));

    settings chosen = connection_.build();
    const wire_request outgoing = checked_request(asked, chosen.endpoint);
    for (const auto& warning : outgoing.warnings) complain("warning: " + warning);
    if (print_request_) {
      write_output(one_line(*outgoing.body) + '\n');
      return 0;
    }
    if (!history_file_.empty()) require_replaceable(history_file_);
    if (!history_file_.empty() && !record_file_.empty() &&
        resolved(record_file_) == resolved(history_file_)) {
      throw usage_error{"--record would overwrite the history. Give it a file of its own."};
    }

    client gemini = checked_client(std::move(chosen));
    return converse(gemini, asked);
  }

 private:
  int converse(client& gemini, const request& asked) {
    const auto shown = output_.open(request_.reading());
    call_options options;
    if (!record_file_.empty()) {
      recording_.emplace(record_file_);
      options.record = [this](std::size_t offset, std::string_view bytes) {
        record(offset, bytes);
      };
    }

    catch_interrupts();
    const result reply = stream_to(*shown, gemini, asked, std::move(options));

    // Whoever has seen the result can rely on the history. A file that fails loses no reply.
    if (!history_file_.empty() &&
        (reply.outcome == outcome::complete || reply.outcome == outcome::requires_action)) {
      const auto saved = remember(asked, reply).and_then([&](const history& turns) {
        return replace_history(history_file_, asked.history, turns);
      });
      if (!saved) file_failure_ = saved.error().message;
    }
    shown->finish(reply);
    if (!file_failure_.empty()) throw usage_error{file_failure_};
    return exit_status(reply);
  }

  void record(std::size_t offset, std::string_view bytes) {
    try {
      if (recording_) recording_->write_at(offset, bytes);
    } catch (const usage_error& error) {
      file_failure_ = error.what();
      recording_.reset();
    }
  }

  request_options request_;
  connection_options connection_;
  output_options output_;
  std::string history_file_;
  std::string results_file_;
  std::string record_file_;
  bool print_request_ = false;

  std::optional<output_file> recording_;
  std::string file_failure_;
};

}  // namespace

std::unique_ptr<subcommand> make_ask() { return std::make_unique<ask>(); }

}  // namespace runnel::cli
