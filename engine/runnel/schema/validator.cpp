#include <runnel/schema/validator.hpp>

#include <optional>

#include <runnel/schema/branches.hpp>

namespace runnel::validation {
namespace {

using json::type;

// While `branches` is at work these are in force. They pass nothing, so every call leaves the
// inline path without that path having to ask.
constexpr rule delegated{.max_characters = 0};
constexpr rule delegated_withheld{.withholds_text = true, .max_characters = 0};

}  // namespace

/// What only the calls out of line need.
struct validator::workshop {
  explicit workshop(schema source) : compiled(std::move(source)) {}

  branches& machine() {
    if (!lazy_machine) lazy_machine.emplace(compiled.program(), violation);
    return *lazy_machine;
  }

  schema compiled;
  validation::violation violation;
  std::optional<branches> lazy_machine;
  shape delegation{.slots = {slot{}}, .others = &delegated, .slack = -1};
};

validator::validator(schema compiled)
    : frames_(8), workshop_(std::make_unique<workshop>(std::move(compiled))) {
  reset();
}

validator::validator(validator&&) noexcept = default;
validator& validator::operator=(validator&&) noexcept = default;
validator::~validator() = default;

void validator::reset() {
  const program& compiled = workshop_->compiled.program();
  top_ = frames_.data();
  last_frame_ = &frames_.back();
  *top_ = {compiled.anything.array, nullptr, 0, unlimited, nullptr};
  next_ = &compiled.root().fast;
}

const violation& validator::violation() const { return workshop_->violation; }

bool validator::unpredicted_key(std::string_view name) {
  const token got{.what = token::kind::key, .type = type::string, .text = name};
  if (is_delegating()) return workshop_->machine().key(got);
  const shape& object = *top_->container;
  next_ = object.others;
  if (object.owner == nullptr) return true;
  const std::uint32_t number = object.owner->objects->keys.find(name);
  if (number != word_table::absent) enter(object.slots[number]);
  const node* const governor = next_->owner;
  return governor == nullptr || governor->possible != 0 || refuse(forbidden(*governor), got);
}

bool validator::doubtful_end() {
  if (is_delegating()) return workshop_->machine().close_container() && resume_if_finished();
  const shape& container = *top_->container;
  const bool is_array = container.slots.empty();
  const token got{.what = token::kind::closing,
                  .type = is_array ? type::array : type::object,
                  .count = container.most - top_->room};
  for (std::uint32_t number = 0; number < container.slots.size(); ++number) {
    if ((container.slots[number].required_bit & top_->missing) != 0) {
      return refuse(missing(*container.owner, number), got);
    }
  }
  return refuse({container.owner, is_array ? keyword::min_items : keyword::min_properties}, got);
}

bool validator::doubtful_opening(type of) {
  const token got{.what = token::kind::opening, .type = of};
  if (top_->room < 0) return overflow(got);
  if (!delegate(got)) return false;
  if (of == type::string && workshop_->machine().withholds_text()) next_ = &delegated_withheld;
  return true;
}

std::size_t validator::count_piece(std::string_view piece) {
  if (is_delegating()) return workshop_->machine().admit(piece);
  const std::int64_t limit = next_->max_characters;
  const std::int64_t room = limit - characters_;
  characters_ += count_characters(piece);
  if (characters_ <= limit) return piece.size();
  refuse(overlong(*next_->owner->decider(type::string)),
         {.what = token::kind::overlong, .type = type::string, .count = limit});
  return first_characters(piece, room).size();
}

bool validator::doubtful_string(std::string_view whole) {
  const token got{.type = type::string, .text = whole};
  if (is_delegating()) {
    next_ = &delegated;
    return workshop_->machine().close_scalar(got) && resume_if_finished();
  }
  characters_ = 0;
  if (std::ssize(whole) > next_->max_characters && count_piece(whole) < whole.size()) return false;
  return judge(*next_->owner->decider(type::string), got);
}

/// Takes the number in parts, which lets the inline path keep them in registers.
bool validator::doubtful_number(std::string_view digits, std::int64_t significand, int scale) {
  const json::number value{digits, significand, scale};
  return doubtful_scalar({.type = type::number, .text = digits, .number = &value});
}

bool validator::doubtful_literal(type of, std::string_view text) {
  return doubtful_scalar({.type = of, .text = text});
}

bool validator::doubtful_scalar(const token& scalar) {
  if (top_->room < 0) return overflow(scalar);
  if (!is_delegating()) {
    const node& decider = *next_->owner->decider(scalar.type);
    if (decider.operands.empty() && decider.allows(scalar.type)) return judge(decider, scalar);
  }
  return delegate(scalar) && workshop_->machine().close_scalar(scalar) && resume_if_finished();
}

bool validator::is_delegating() const { return top_->container == &workshop_->delegation; }

bool validator::delegate(const token& first) {
  branches& machine = workshop_->machine();
  if (!is_delegating()) {
    machine.start(*next_->owner);
    push(workshop_->delegation);
  }
  return machine.open(first);
}

bool validator::resume_if_finished() {
  if (workshop_->machine().is_finished()) pop();
  return true;
}

bool validator::judge(const node& decider, const token& scalar) {
  const auto broken = workshop_->machine().judge().judge(decider, scalar);
  return !broken || refuse(*broken, scalar);
}

bool validator::overflow(const token& got) {
  const shape& container = *top_->container;
  return refuse(
      {container.owner, container.slots.empty() ? keyword::max_items : keyword::max_properties},
      got);
}

bool validator::refuse(const breach& broken, const token& got) {
  workshop_->violation = explain(broken.name, {&broken, 1}, got);
  return false;
}

void validator::grow() {
  const std::size_t depth = frames_.size();
  frames_.resize(2 * depth);
  top_ = &frames_[depth - 1];
  last_frame_ = &frames_.back();
}

}  // namespace runnel::validation
