#include <cli/file_feeder.hpp>
#include <cli/subcommand.hpp>
#include <runnel/reply/decoder.hpp>

namespace runnel::cli {
namespace {

class replay final : public subcommand {
 public:
  void declare(options& takes) override {
    files_.declare(takes, "Response bodies of either API: SSE, a JSON array or one object");
    reading_.declare(takes);
    reading_.declare_format(takes);
    reading_.declare_tools(takes);
    reading_.declare_limits(takes);
    takes.example("  runnel replay reply.sse --schema review.json --output value");
  }

  int run() override {
    toolset tools = reading_.load_tools();
    const decoder_options chosen{.format = reading_.format,
                                 .schema = reading_.load_schema(),
                                 .rules = reading_.rules,
                                 .functions = std::move(tools.functions),
                                 .builtin_tools_offered = !tools.builtin.empty()};
    require(chosen.validate());
    decoder body{chosen};
    return files_.run(reading_, body);
  }

 private:
  file_feeder files_;
  reading_options reading_;
};

}  // namespace

std::unique_ptr<subcommand> make_replay() { return std::make_unique<replay>(); }

}  // namespace runnel::cli
