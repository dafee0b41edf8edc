#include <cli/live_view.hpp>
#include <cli/streaming.hpp>
#include <cli/subcommand.hpp>
#include <runnel/sim/server.hpp>

namespace runnel::cli {
namespace {

constexpr std::string_view review_schema = R"({
  "type": "object",
  "properties": {
    "decision": {"enum": ["approve", "review", "reject"]},
    "total": {"type": "number", "minimum": 0},
    "items": {"type": "array", "items": {
      "type": "object",
      "properties": {"name": {"type": "string"}, "allowed": {"type": "boolean"}},
      "required": ["name", "allowed"]}},
    "reason": {"type": "string"}},
  "required": ["decision", "total", "reason"],
  "additionalProperties": false})";

constexpr std::string_view expense = "Review this expense: a train to Zürich, and a minibar.";
constexpr std::string_view follow_up = "The minibar was paid back. Review it again.";
constexpr std::string_view refund = "Review this refund.";

/// The simulated model's lines.
std::string answer_to(std::string_view prompt) {
  if (prompt == follow_up) {
    return R"({"decision":"approve","total":148.00,"reason":"Only the train is left."})";
  }
  if (prompt == refund) {
    return R"({"decision":"approve","total":-35.5,"reason":"A long explanation follows, )"
           R"(which nobody has to wait for or pay for."})";
  }
  return R"({"decision":"review","total":183.50,"items":[{"name":"Train to Zürich","allowed":true},)"
         R"({"name":"Minibar","allowed":false}],"reason":"The journey is within policy, but a )"
         R"(minibar is a personal cost and needs a manager's consent."})";
}

void say(std::string_view text, style look = style::plain) {
  page lines{screen::measure()};
  lines.put(text, look);
  lines.put("\n");
  write_output(lines.take_finished());
}

/// A step that did not end as the tour says it will.
struct detour {
  int status;
};

class tour {
 public:
  explicit tour(std::chrono::microseconds pace)
      : server_(
            [pace](const sim::request& asked) {
              return sim::reply{.answer = {.text = answer_to(asked.prompt)},
                                .piece_bytes = 5,
                                .delay = pace,
                                .pace = pace};
            },
            {.tls = true}),
        client_({.api_key = "dummy", .base_url = server_.url(), .ca_file = server_.ca_file()}) {}

  void run() {
    say("The model in this tour is simulated. The rest is real: HTTP/2 and TLS to a server on "
        "loopback that speaks Gemini's protocol.");
    const request first{.prompt = std::string{expense},
                        .schema = require(schema::compile(review_schema))};
    const result reviewed =
        step("1. Each field is checked and delivered as it arrives", first, outcome::complete);

    request second = first;
    second.prompt = follow_up;
    second.history = require(remember(first, reviewed));
    step("2. A second turn echoes the model's thought signature", second, outcome::complete);
    say(fmt::format("The server got back {} signature, {:.12}…, and found it intact.",
                    server_.requests().back().signatures, reviewed.signatures.at(0)));

    request short_budget = first;
    short_budget.generation.max_output_tokens = 18;
    const result cut =
        step("3. A truncated reply has a partial, never a value", short_budget, outcome::truncated);
    say(fmt::format("The partial holds only finished values: {}", cut.partial().value_or("null")));

    request bad = first;
    bad.prompt = refund;
    step("4. The first field that breaks the schema ends the stream", bad, outcome::invalid);

    say("\nNext: set GEMINI_API_KEY and try 'runnel ask --help', or serve the simulator with "
        "'runnel sim'.");
  }

 private:
  result step(std::string_view title, const request& asked, outcome expected) {
    say(fmt::format("\n{}", title), style::good);
    say("> " + asked.prompt, style::faint);
    live_view view{asked.format};
    result reply = stream_to(view, client_, asked);
    view.finish(reply);
    if (reply.outcome != expected) throw detour{std::max(exit_status(reply), 1)};
    return reply;
  }

  sim::server server_;
  client client_;
};

class demo final : public subcommand {
 public:
  void declare(options& takes) override {
    takes.value("--pace", "SECONDS", pace_, "From one event to the next (0.05 on a terminal)");
    takes.example("  runnel demo --pace 0.2");
  }

  int run() override {
    catch_interrupts();
    try {
      tour{pace_.value_or(std::chrono::milliseconds{screen::measure().redraws ? 50 : 0})}.run();
    } catch (const detour& ended) {
      return ended.status;
    }
    return 0;
  }

 private:
  std::optional<std::chrono::microseconds> pace_;
};

}  // namespace

std::unique_ptr<subcommand> make_demo() { return std::make_unique<demo>(); }

}  // namespace runnel::cli
