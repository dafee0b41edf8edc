// The main job with runnel::core alone: a streamed reply becomes early fields and a struct.

#include <iostream>

#include <runnel/reply/decoder.hpp>
#include <runnel/typed/typed.hpp>

struct review {
  std::string decision;
  int score = 0;
};
BOOST_DESCRIBE_STRUCT(review, (), (decision, score))

int main() {
  runnel::decoder decoder{{.schema = runnel::schema_of<review>()}};
  std::string early;
  decoder.feed(
      R"(data: {"candidates":[{"content":{"parts":[{"text":"{\"decision\":\"approve\",\"sc"}]}}]})"
      "\r\n\r\n",
      [&](const runnel::event& event) {
        if (event.is_value_at("/decision")) early = event.string();
      });
  decoder.feed(
      R"(data: {"candidates":[{"content":{"parts":[{"text":"ore\":9}"}]},"finishReason":"STOP"}]})"
      "\r\n\r\n",
      runnel::ignore_events);

  const runnel::result& result = decoder.finish(runnel::ignore_events);
  const auto bound = runnel::from_json<review>(result.value().value_or(""));
  std::cout << early << ", then " << to_string(result.outcome) << '\n';
  return early == "approve" && bound && bound->score == 9 ? 0 : 1;
}
