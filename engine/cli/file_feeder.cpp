#include <cli/file_feeder.hpp>

#include <algorithm>
#include <memory>

#include <cli/files.hpp>
#include <cli/flag_names.hpp>
#include <runnel/reply/decoder.hpp>
#include <runnel/reply/parser.hpp>

namespace runnel::cli {
namespace {

constexpr std::string_view stopped = "Stopped before the end of the input.";

result& cancel(decoder& body) { return body.abandon(outcome::cancelled, cause::none, stopped); }

result& cancel(parser& text) { return text.abandon(); }

}  // namespace

void file_feeder::declare(options& takes, const std::string& what_files_hold) {
  takes.value("FILE", "", paths_, what_files_hold + "; - is standard input");
  output_.declare(takes);
  takes.positive("--chunk", chunk_, "Feed N bytes at a time");
}

template <class Reader>
int file_feeder::run(const reading_options& reading, Reader& through) const {
  // A whole number of chunks, so that in a file only the last can be short.
  constexpr std::size_t least = std::size_t{64} << 10;
  const auto size = std::min(chunk_ < least ? least / chunk_ * chunk_ : chunk_, default_file_limit);
  const auto buffer = std::make_unique_for_overwrite<char[]>(size);

  catch_interrupts();
  int first_status = 0;
  for (const auto& path : paths_) {
    int status = usage_status;
    try {
      status = feed_file(path, reading, through, {buffer.get(), size});
    } catch (const usage_error& error) {
      complain(error.what());
    }
    if (interrupted()) return status;
    if (first_status == 0) first_status = status;
    through.reset();
  }
  return first_status;
}

int file_feeder::feed_file(const std::string& path, const reading_options& reading, auto& through,
                           std::span<char> buffer) const {
  input_file file{path};
  const auto shown = output_.open(reading);
  const event_handler on_event = shown->handler();

  for (bool wants_more = true; wants_more;) {
    std::string_view bytes = file.read_some(buffer);
    if (bytes.empty()) break;
    while (wants_more && !bytes.empty()) {
      const auto piece = bytes.substr(0, chunk_);
      wants_more = through.feed(piece, on_event);
      bytes.remove_prefix(piece.size());
    }
    shown->flush();
  }
  result& reply = interrupted() ? cancel(through) : through.finish(on_event);
  reply.message = message_with_flags(reply);
  shown->finish(reply);
  return exit_status(reply);
}

template int file_feeder::run(const reading_options&, decoder&) const;
template int file_feeder::run(const reading_options&, parser&) const;

}  // namespace runnel::cli
