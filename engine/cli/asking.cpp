#include <cli/asking.hpp>

#include <unistd.h>
#include <cctype>
#include <filesystem>
#include <map>

#include <cli/files.hpp>

namespace runnel::cli {
namespace {

std::pair<std::string, std::string> split_header(const std::string& line) {
  const auto colon = line.find(':');
  if (colon == std::string::npos) throw usage_error{"--header takes 'Name: value'"};
  const auto value = std::min(line.find_first_not_of(" \t", colon + 1), line.size());
  return {line.substr(0, colon), line.substr(value)};
}

/// The file is read again every half minute, so another program can keep it fresh.
token_provider tokens_from(const std::string& file) {
  return [file]() -> expected<bearer_token> {
    try {
      return bearer_token{read_text(file), std::chrono::seconds{30}};
    } catch (const usage_error& error) {
      return fail(error.what());
    }
  };
}

}  // namespace

void request_options::declare(options& takes) {
  takes.value("PROMPT", "", prompt_, "Read from standard input if it is - or missing");
  takes.value("-m,--model", "NAME", request_.model, request_.model + " by default");
  takes.value("--system", "TEXT", request_.system, "The system instruction");
  takes.value("-f,--file", "FILE", files_, "Send a file, or - for standard input; can be repeated");
  reading_.declare(takes);
  reading_.declare_format(takes);
}

void request_options::declare_details(options& takes) {
  auto& generation = request_.generation;
  takes.section("The request");
  takes.choice("--api", request_.api,
               choices<api>{{"generate", api::generate}, {"interactions", api::interactions}},
               "The protocol; generate by default");
  takes.choice("--schema-form", request_.schema_form, schema_forms(),
               "The field that carries the schema");
  takes.value("--file-uri", "URI", file_uris_, "A file that the service fetches; can be repeated");
  takes.value("--mime-type", "TYPE", mime_type_, "Of the files whose extension does not tell");
  takes.value("--max-output-tokens", "N", generation.max_output_tokens, "Thinking included");
  takes.choice("--thinking", request_.thinking.level,
               choices<thinking_level>{{"minimal", thinking_level::minimal},
                                       {"low", thinking_level::low},
                                       {"medium", thinking_level::medium},
                                       {"high", thinking_level::high},
                                       {"xhigh", thinking_level::xhigh}},
               "How hard to think");
  takes.value("--thinking-budget", "N", request_.thinking.budget, "In tokens, in place of a level");
  takes.flag("--thoughts", request_.thinking.summaries, "Show thought summaries");
  takes.value("--temperature", "X", generation.temperature, "The sampling temperature");
  takes.value("--seed", "N", generation.seed, "The sampling seed");
  takes.value("--stop", "TEXT", generation.stop_sequences, "A stop sequence; can be repeated");
  reading_.declare_tools(takes);
  takes.value("--builtin-tool", "NAME", request_.tools.builtin,
              "Such as google_search; can be repeated");
  takes.choice("--tool-mode", request_.tools.mode,
               choices<tool_mode>{{"auto", tool_mode::automatic},
                                  {"any", tool_mode::any},
                                  {"none", tool_mode::none},
                                  {"validated", tool_mode::validated}},
               "When to call a function");
  takes.flag("--stream-arguments", request_.tools.stream_arguments,
             "Send a call's arguments in pieces");
  takes.flag("--store", request_.store, "Let Google keep the interaction");
  takes.value("--previous-interaction", "ID", request_.previous_interaction_id,
              "Go on from one that it kept");
  takes.value("--extra", "JSON", request_.extra, "An object to merge into the body");
  takes.choice("--recover", recover_from_,
               choices<recovery_cause>{{"truncated", &recovery::after_truncated},
                                       {"invalid", &recovery::after_invalid},
                                       {"interrupted", &recovery::after_interrupted}},
               "Start over after this outcome; can be repeated");
  takes.value("--restarts", "N", restarts_, "How often --recover may start over (2)");
  reading_.declare_limits(takes);
}

std::string request_options::mime_type_of(const std::string& name) const {
  static const std::map<std::string, std::string> types{
      {".csv", "text/csv"},          {".flac", "audio/flac"},  {".heic", "image/heic"},
      {".html", "text/html"},        {".jpeg", "image/jpeg"},  {".jpg", "image/jpeg"},
      {".json", "application/json"}, {".md", "text/markdown"}, {".mov", "video/quicktime"},
      {".mp3", "audio/mpeg"},        {".mp4", "video/mp4"},    {".ogg", "audio/ogg"},
      {".pdf", "application/pdf"},   {".png", "image/png"},    {".txt", "text/plain"},
      {".wav", "audio/wav"},         {".webm", "video/webm"},  {".webp", "image/webp"},
      {".xml", "text/xml"}};
  std::string extension = std::filesystem::path{name}.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (const auto known = types.find(extension); known != types.end()) return known->second;
  if (!mime_type_.empty()) return mime_type_;
  throw usage_error{
      fmt::format("cannot tell the type of {}. Add --mime-type, such as text/plain.", name)};
}

request request_options::build(bool needs_prompt) const {
  request asked = request_;
  asked.format = reading_.format;
  asked.schema = reading_.load_schema();
  asked.rules = reading_.rules;

  toolset declared = reading_.load_tools();
  asked.tools.functions = std::move(declared.functions);
  for (auto& tool : declared.builtin) asked.tools.builtin.push_back(std::move(tool));

  for (const auto& path : files_) {
    inline_file file{.bytes = read_file(path)};
    file.mime_type = mime_type_of(path);
    asked.files.emplace_back(std::move(file));
  }
  for (const auto& uri : file_uris_) asked.files.emplace_back(file_uri{mime_type_of(uri), uri});

  if (restarts_ && recover_from_.empty())
    throw usage_error{"--restarts needs --recover to say after what"};
  for (const auto cause : recover_from_) asked.recovery.*cause = true;
  if (!recover_from_.empty()) asked.recovery.restarts = restarts_.value_or(2);

  const bool is_piped = prompt_ ? *prompt_ == "-" : needs_prompt && !is_terminal(STDIN_FILENO);
  asked.prompt = is_piped ? read_text("-") : prompt_.value_or("");
  if (needs_prompt && asked.prompt.empty() && asked.files.empty()) {
    throw usage_error{"there is no prompt. Give it as an argument or on standard input."};
  }
  return asked;
}

void connection_options::declare(options& takes) {
  auto& endpoint = settings_.endpoint;
  takes.section("The connection; the key comes from GEMINI_API_KEY or GOOGLE_API_KEY");
  takes.value("--base-url", "URL", settings_.base_url,
              "http:// is HTTP/2 without TLS, for loopback");
  takes.value("--ca-file", "FILE", settings_.ca_file, "Trust these certificates, not the system's");
  takes.flag("--allow-cleartext", settings_.allow_cleartext, "Let http:// name any host");
  takes.value("--api-version", "NAME", endpoint.api_version, "v1beta by default");
  takes.flag("--vertex", vertex_, "Use Vertex AI");
  takes.value("--project", "ID", endpoint.project, "For Vertex AI");
  takes.value("--location", "NAME", endpoint.location, "For Vertex AI; global by default");
  takes.value("--token-file", "FILE", token_file_,
              "Holds a bearer token, used in place of the key");
  takes.value("--proxy", "URL", settings_.proxy, "An HTTP CONNECT proxy; HTTPS_PROXY by default");
  takes.value("-H,--header", "'NAME: VALUE'", headers_, "An extra header; can be repeated");
  takes.value("--retries", "N", retries_,
              fmt::format("Further tries ({})", settings_.retry.retries));
  takes.value("--timeout", "SECONDS", settings_.deadlines.reply, "For the whole reply");
  takes.value("--idle-timeout", "SECONDS", idle_timeout_, "For silence");
  takes.value("--connect-timeout", "SECONDS", settings_.deadlines.connect, "For connecting");
  takes.value("--hedge-after", "SECONDS", settings_.hedge_after,
              "Send a second request if no answer has begun");
  takes.value("--workers", "N", settings_.workers,
              "Decoding threads; 0 decodes on the I/O thread (1)");
  takes.positive("--io-threads", settings_.io_threads, "I/O threads (1)");
}

settings connection_options::build() const {
  settings chosen = settings_;
  if (vertex_) chosen.endpoint.backend = backend::vertex;
  if (!token_file_.empty()) {
    chosen.token_provider = tokens_from(token_file_);
    require(chosen.token_provider());
  }
  for (const auto& line : headers_) chosen.headers.push_back(split_header(line));
  if (retries_) chosen.retry.retries = *retries_;
  if (idle_timeout_) chosen.deadlines.idle = chosen.deadlines.first_event = *idle_timeout_;
  return chosen;
}

}  // namespace runnel::cli
