#include <cli/file_feeder.hpp>
#include <cli/subcommand.hpp>
#include <runnel/reply/decoder.hpp>
#include <runnel/reply/parser.hpp>

namespace runnel::cli {
namespace {

class parse final : public subcommand {
 public:
  void declare(options& takes) override {
    files_.declare(takes, "Strict JSON, with no fence or prose");
    reading_.declare(takes);
    reading_.declare_limits(takes);
    takes.example("  runnel parse order.json --schema order.schema.json --output result");
  }

  int run() override {
    require(decoder_options{.rules = reading_.rules}.validate());
    parser text{reading_.load_schema(), reading_.rules};
    return files_.run(reading_, text);
  }

 private:
  file_feeder files_;
  reading_options reading_;
};

}  // namespace

std::unique_ptr<subcommand> make_parse() { return std::make_unique<parse>(); }

}  // namespace runnel::cli
