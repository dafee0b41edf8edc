#include <chrono>
#include <limits>
#include <thread>

#include <cli/files.hpp>
#include <cli/json_lines.hpp>
#include <cli/subcommand.hpp>
#include <runnel/sim/server.hpp>

namespace runnel::cli {
namespace {

using sim::fault_kind;

choices<std::vector<fault_kind>> fault_names() {
  return {{"status", {fault_kind::status}},
          {"redirect", {fault_kind::redirect}},
          {"refuse", {fault_kind::refuse}},
          {"goaway-refuse", {fault_kind::goaway_refuse}},
          {"slow-start", {fault_kind::slow_start}},
          {"one-byte-frames", {fault_kind::one_byte_frames}},
          {"reset", {fault_kind::reset}},
          {"goaway", {fault_kind::goaway}},
          {"drop", {fault_kind::drop}},
          {"freeze", {fault_kind::freeze}},
          {"stall", {fault_kind::stall}},
          {"cut", {fault_kind::cut}},
          {"error-event", {fault_kind::error_event}},
          {"bare-error", {fault_kind::bare_error}},
          {"mix", sim::chaos{}.kinds}};
}

class serve final : public subcommand {
 public:
  void declare(options& takes) override {
    takes.value("--port", "N", server_.port, "On 127.0.0.1; any free one by default");
    takes.flag("--tls", server_.tls, "Serve HTTPS, with a fresh certificate");
    takes.value("--ca-file", "FILE", ca_file_, "Write the certificate here; implies --tls");
    takes.value("--max-streams", "N", server_.max_streams, "At once on one connection (100)");
    takes.flag("--lenient", lenient_, "Answer requests that Gemini would refuse");
    takes.value("--seed", "N", seed_, "Decides made-up documents and random faults");
    declare_reply(takes);
    declare_faults(takes);
    takes.example(
        "  runnel sim --port 8080 --pace 0.05 --fault mix --fault-rate 0.1 &\n"
        "  GEMINI_API_KEY=dummy runnel ask --base-url http://127.0.0.1:8080 'Hello'");
  }

  int run() override {
    server_.tls = server_.tls || !ca_file_.empty();
    server_.strict = !lenient_;
    server_.requests_kept = 0;
    sim::script script = with_faults(healthy_script());

    catch_interrupts();
    std::optional<sim::server> server;
    try {
      server.emplace(std::move(script), server_);
    } catch (const std::runtime_error& error) {
      throw usage_error{fmt::format("{}. Try another --port, or none.", error.what())};
    }
    if (!ca_file_.empty()) output_file{ca_file_}.write_at(0, server->ca_pem());
    write_output(fmt::format(
        "{{\"url\":\"{}\",\"ca_file\":{}}}\n", server->url(),
        server_.tls ? quote_bytes(ca_file_.empty() ? server->ca_file() : ca_file_) : "null"));

    while (!interrupted()) std::this_thread::sleep_for(std::chrono::milliseconds{50});
    const auto seen = server->seen();
    complain(fmt::format("the simulator served {} requests and {} events on {} connections",
                         seen.requests, seen.events, seen.connections));
    return 0;
  }

 private:
  void declare_reply(options& takes) {
    takes.section("The reply; by default an instance of the request's schema");
    takes.value("--document", "FILE", document_file_, "The text that the model writes");
    takes.value("--recording", "FILE", recording_file_, "A response body to send as it is");
    takes.value("--thought", "TEXT", reply_.answer.thoughts, "A thought summary; can be repeated");
    takes.value("--call", "NAME[=JSON]", calls_, "Call this function first; can be repeated");
    takes.value("--finish-reason", "WORD", reply_.answer.finish_reason, "STOP by default");
    takes.value("--block-reason", "WORD", reply_.answer.block_reason, "Refuse the prompt");
    takes.value("--leg", "OFFSET", reply_.legs,
                "End a response here with CONTINUATION; can be repeated");
    takes.value("--checkpoint", "OFFSET", reply_.checkpoints,
                "Send a checkpoint here; can be repeated");
    takes.positive("--piece-bytes", reply_.piece_bytes, "Text in each event (96)");
    takes.value("--pace", "SECONDS", reply_.pace, "From one event to the next");
    takes.value("--delay", "SECONDS", reply_.delay, "Before the first event");
    takes.flag("--escape-unicode", reply_.escape_unicode, "Send \\u escapes for all but ASCII");
    takes.flag("--stamp-time", reply_.stamp_time,
               "Replace {{now}} with the monotonic nanoseconds at which its event is written");
  }

  void declare_faults(options& takes) {
    takes.section("Faults");
    takes.choice("--fault", faults_, fault_names(), "What goes wrong; can be repeated");
    takes.value("--fault-rate", "SHARE", rate_, "Of requests, from 0 to 1 (1)");
    takes.value("--fault-first", "N", faulty_requests_, "Spare all but the first N requests");
    takes.value("--fault-at", "OFFSET", fault_offset_, "In the text; random by default");
    takes.value("--fault-duration", "SECONDS", duration_, "Of a stall or a slow start (1)");
    takes.value("--status", "CODE", status_, "Of an error; 429, 500 or 503 by default");
    takes.value("--retry-delay", "SECONDS", details_.retry_delay, "Add RetryInfo to an error");
    takes.value("--retry-after", "VALUE", details_.retry_after, "Add a Retry-After header");
    takes.flag("--daily-quota", details_.daily_quota, "Blame a daily quota for a 429");
    takes.flag("--repeat-key", details_.repeats_key, "Quote the request's key in an error");
  }

  [[nodiscard]] sim::script healthy_script() const {
    if (!document_file_.empty() && !recording_file_.empty()) {
      throw usage_error{"give either --document or --recording, not both"};
    }
    sim::reply pattern = reply_;
    if (!document_file_.empty()) pattern.answer.text = read_text(document_file_);
    if (!recording_file_.empty()) pattern.recording = read_file(recording_file_);
    std::ranges::sort(pattern.legs);

    std::vector<sim::call> calls;
    for (const auto& spec : calls_) {
      const auto equals = spec.find('=');
      calls.push_back({.name = spec.substr(0, equals)});
      if (equals != std::string::npos) calls.back().arguments = spec.substr(equals + 1);
    }
    return [this, pattern = std::move(pattern), calls](const sim::request& asked) {
      sim::reply planned = pattern;
      sim::answer& said = planned.answer;
      if (!calls.empty() && asked.results.empty()) {
        said.text.clear();
        said.calls = calls;
      } else if (document_file_.empty() && recording_file_.empty()) {
        sim::answer made_up = sim::improvise(asked, seed_);
        said.text = std::move(made_up.text);
        said.thought_tokens = made_up.thought_tokens;
        if (said.thoughts.empty()) said.thoughts = std::move(made_up.thoughts);
      }
      return planned;
    };
  }

  [[nodiscard]] sim::script with_faults(sim::script healthy) const {
    if (rate_ < 0 || rate_ > 1) throw usage_error{"--fault-rate takes a share from 0 to 1"};
    if (status_ && (*status_ < 400 || *status_ > 599)) {
      throw usage_error{"--status takes an HTTP status from 400 to 599"};
    }
    sim::chaos mix{.seed = seed_, .rate = rate_, .kinds = {}, .duration = duration_};
    for (const auto& kinds : faults_) mix.kinds.insert(mix.kinds.end(), kinds.begin(), kinds.end());
    if (mix.kinds.empty() && (status_ || details_.daily_quota)) mix.kinds = {fault_kind::status};

    return [this, drawn = sim::with_chaos(std::move(healthy), mix)](const sim::request& asked) {
      sim::reply planned = drawn(asked);
      const sim::fault random = std::exchange(planned.fault, {});
      if (random.kind == fault_kind::none || asked.number >= faulty_requests_) return planned;
      planned.fault = details_;
      planned.fault.kind = random.kind;
      planned.fault.duration = random.duration;
      planned.fault.at = fault_offset_ ? sim::after_text(*fault_offset_) : random.at;
      planned.fault.status = status_.value_or(details_.daily_quota ? 429 : random.status);
      return planned;
    };
  }

  sim::server_options server_;
  std::string ca_file_;
  bool lenient_ = false;
  std::uint64_t seed_ = 0;

  sim::reply reply_;
  std::string document_file_;
  std::string recording_file_;
  std::vector<std::string> calls_;

  std::vector<std::vector<fault_kind>> faults_;
  double rate_ = 1;
  std::size_t faulty_requests_ = std::numeric_limits<std::size_t>::max();
  std::optional<std::size_t> fault_offset_;
  std::chrono::milliseconds duration_{1000};
  std::optional<int> status_;
  sim::fault details_;
};

}  // namespace

std::unique_ptr<subcommand> make_sim() { return std::make_unique<serve>(); }

}  // namespace runnel::cli
