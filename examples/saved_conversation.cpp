// Takes one turn of a conversation that a file keeps, signatures and all:
//
//   saved_conversation chat.json "My name is Ada."
//   saved_conversation chat.json "What is my name?"

#include <runnel/client/conversation.hpp>
#include <runnel/client/history_file.hpp>
#include <runnel/json/text.hpp>

#include "service.hpp"

int complain(std::string_view message) {
  std::cerr << message << '\n';
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 3) return complain("usage: saved_conversation FILE PROMPT");
  const service gemini{[](const runnel::sim::request& asked) {
    const std::string turn = std::to_string(asked.model_turns + 1);
    return runnel::sim::reply{.answer = {.text = "This is my turn number " + turn + "."}};
  }};
  runnel::client client{gemini.settings()};

  const auto earlier = runnel::load_history(argv[1]);
  if (!earlier) return complain(earlier.error().message);

  runnel::conversation chat{client, {.history = *earlier, .format = runnel::formats::text}};
  const runnel::result reply = chat.say(argv[2]);
  if (!reply.value()) return complain(reply.message);
  std::cout << runnel::json::quote(*reply.value()) << '\n';

  const auto saved = runnel::save_history(argv[1], chat.history());
  return saved ? 0 : complain(saved.error().message);
}
