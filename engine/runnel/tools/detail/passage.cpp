#include <runnel/tools/detail/passage.hpp>

#include <algorithm>

#include <runnel/json/text.hpp>
#include <runnel/reply/parser.hpp>
#include <runnel/tools/detail/digest.hpp>

namespace runnel::tools::detail {
namespace {

const schema& no_arguments() {
  static const schema empty = *schema::compile(R"({"type":"object","additionalProperties":false})");
  return empty;
}

bool has_started(const entry& stored) { return stored.stage >= stage::started; }

}  // namespace

bool passage::screen() {
  const auto& offered = trusted_.offered;
  if (!offered || std::ranges::count(*offered, call_.name) != 0) {
    tool_ = office_.find_tool(call_.name);
  }
  if (tool_ == nullptr) return refuse(hurdle::name, "There is no function of this name.");

  parser reader{tool_->parameters.value_or(no_arguments()),
                {.limits = {.document_bytes = office_.options.max_argument_bytes}}};
  reader.feed(call_.arguments, ignore_events);
  const result& read = reader.finish(ignore_events);
  if (!read.value()) return refuse(read.fault.value_or(fault{.message = read.message}));
  if (call_.fault) return refuse(*call_.fault);

  auto parsed = json::tree::parse(*read.value());
  if (!parsed || !parsed->is(json::type::object)) {
    return refuse(fault{.keyword = "type", .message = "expected an object"});
  }
  arguments_ = std::move(*parsed);
  digest_ = digest_of(call_.name, arguments_);
  return true;
}

void passage::follow(const passage& first) {
  if (digest_ != first.digest_) {
    refuse_reused_id();
    return;
  }
  made_ = first.made_;
  made_.repeat = made_.verdict == verdict::done || made_.verdict == verdict::failed;
}

void passage::proceed(std::size_t rank, std::mutex& asking) {
  if (!is_wanted()) return;
  if (tool_->effect == effect::read) return read();
  try {
    mutate(rank, asking);
  } catch (const ledger_error& error) {
    made_.detail = error.what();
    end(verdict::deferred, hurdle::ledger, "The call cannot be made just now.");
  }
}

void passage::read() {
  if (is_meaningful() && is_authorized() && !invoke(arguments_)) {
    end(verdict::failed, hurdle::none, "The function failed.");
  }
}

void passage::mutate(std::size_t rank, std::mutex& asking) {
  // A check may object to the call's own effect ("that order is refunded already"), which must
  // not hide the result of the run that had it.
  const bool meaningful = is_meaningful();
  if (!choose_key(rank) || !(meaningful || began_earlier())) return;
  if (!is_authorized() || !bind_id()) return;

  held_entry held = office_.take({.key = key_,
                                  .principal = trusted_.principal,
                                  .tool = call_.name,
                                  .arguments = arguments_.dump(),
                                  .digest = digest_});
  made_.key = key_;
  if (!is_still_to_run(held) || !meaningful) return;
  held.operation = trusted_.operation;
  held.call_id = call_.id;
  if (is_approved(held, asking) && is_wanted()) run_recorded(held);
}

bool passage::is_wanted() {
  return !trusted_.stop.stop_requested() ||
         end(verdict::deferred, hurdle::none, "The application stopped before this call.");
}

bool passage::is_meaningful() {
  if (!tool_->check) return true;
  const auto objection = guarded(tool_->check, invocation{trusted_, arguments_, {}});
  if (objection) return !*objection || refuse(hurdle::meaning, **objection);
  made_.detail = objection.error().message;
  return refuse(hurdle::meaning, "The arguments could not be checked.");
}

bool passage::is_authorized() {
  const auto& authorizer = office_.options.authorizer;
  const expected<bool> allowed =
      authorizer ? guarded(authorizer, trusted_, *tool_) : fail("the gate has no authorizer");
  if (allowed.value_or(false)) return true;
  if (!allowed) made_.detail = allowed.error().message;
  return refuse(hurdle::authorization, "This function is not permitted here.");
}

bool passage::choose_key(std::size_t rank) {
  if (!tool_->key) {
    key_ = default_key(trusted_.operation, digest_, rank);
    return true;
  }
  const auto derived = guarded(tool_->key, invocation{trusted_, arguments_, {}});
  if (derived && !derived->empty()) {
    key_ = derived_key(call_.name, *derived);
    return true;
  }
  if (made_.stopped_at == hurdle::meaning) return false;
  made_.detail = derived ? "the tool derived an empty key" : derived.error().message;
  return refuse(hurdle::identity, "The arguments do not identify a call.");
}

bool passage::began_earlier() const {
  const std::optional<entry> stored = must(office_.options.ledger->find(key_));
  return stored && has_started(*stored) && stored->digest == digest_ &&
         stored->operation == trusted_.operation && stored->principal == trusted_.principal;
}

bool passage::bind_id() {
  if (call_.id.empty()) return true;
  binding bound = must(office_.options.ledger->bind(trusted_.operation, call_.id, {key_, digest_}));
  if (bound.digest != digest_) return refuse_reused_id();
  key_ = std::move(bound.key);
  return true;
}

bool passage::is_still_to_run(held_entry& held) {
  if (held.digest != digest_) {
    return refuse(hurdle::identity, "This was asked for before, with other arguments.");
  }
  if (held.principal != trusted_.principal) {
    return refuse(hurdle::identity, "This was asked for before, on behalf of someone else.");
  }
  if (held.stage == stage::started) {
    if (const auto found = office_.reconcile(held, trusted_); !found) {
      made_.detail = found.error().message;
      return leave_unknown();
    }
  }
  if (!has_started(held)) return true;
  if (held.stage != stage::done && held.stage != stage::failed) {
    return refuse(hurdle::ledger, "This call ran before, and the application has withdrawn it.");
  }
  made_.repeat = true;
  made_.output = held.output;
  return end(held.stage == stage::done ? verdict::done : verdict::failed, hurdle::none, held.error);
}

bool passage::is_approved(held_entry& held, std::mutex& asking) {
  if (tool_->effect == effect::consequential && held.reviewer.empty()) {
    office_.advance(held, stage::pending);
    expected<std::optional<review>> answer;
    if (office_.options.approver) {
      const std::scoped_lock one_question{asking};
      answer = guarded(office_.options.approver, static_cast<const entry&>(held));
    }
    if (!answer || !*answer) {
      if (!answer) made_.detail = answer.error().message;
      return end(verdict::pending, hurdle::approval, "The call waits for a person's approval.");
    }
    office_.record_review(held, **answer);
    // The world may have changed while the person thought.
    if (held.stage == stage::ready) return is_meaningful() && is_authorized();
  }
  return held.stage != stage::denied || refuse(hurdle::approval, "A person declined this call.");
}

void passage::run_recorded(held_entry& held) {
  // The stored arguments equal the call's, and are the very ones that a reviewer saw.
  const json::tree arguments = arguments_of(held);
  office_.advance(held, stage::started);
  if (!invoke(arguments)) {
    leave_unknown();
    return;
  }
  held.output = made_.output;
  held.error = made_.message;
  try {
    office_.advance(held, made_.verdict == verdict::done ? stage::done : stage::failed);
  } catch (const ledger_error& error) {
    // The caller still gets the result. To the ledger the call stays unknown.
    made_.stopped_at = hurdle::ledger;
    made_.detail = error.what();
  }
}

/// Returns false, with no decision, if the handler gave neither JSON nor a failure.
bool passage::invoke(const json::tree& arguments) {
  auto returned = guarded(tool_->run, invocation{trusted_, arguments, key_});
  if (!returned) {
    made_.detail = returned.error().message;
    return false;
  }
  expected<std::string>& output = *returned;
  if (!output) {
    end(verdict::failed, hurdle::none, output.error().message);
    return true;
  }
  if (!json::is_valid(*output)) {
    made_.detail = "the handler returned text that is not JSON: " + *output;
    return false;
  }
  made_.output = std::move(*output);
  end(verdict::done, hurdle::none, {});
  return true;
}

bool passage::end(verdict as, hurdle at, std::string message) {
  made_.verdict = as;
  made_.stopped_at = at;
  made_.message = std::move(message);
  return false;
}

bool passage::refuse(const fault& found) {
  made_.path = found.path;
  made_.keyword = found.keyword;
  const std::string place = found.path.empty() ? "" : " at " + found.path;
  return refuse(hurdle::schema, "The arguments are not valid" + place + ": " + found.message);
}

bool passage::refuse_reused_id() {
  return refuse(hurdle::identity, "This call's id belongs to another call.");
}

bool passage::leave_unknown() {
  return end(verdict::unknown, hurdle::none,
             "The call began, and whether it took effect is not known.");
}

}  // namespace runnel::tools::detail
