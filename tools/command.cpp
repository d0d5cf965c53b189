#include "tools/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <utility>

#include "tools/console.h"

namespace braze::tools {
namespace {

constexpr const char* kArgumentsHelp =
    R"(Each ARG after PROGRAM is VALUE or name=VALUE, where VALUE is one of:
  3  -0.5  None  '"text"'  '[1, 2]'   a Python literal
  'f32[8,128]'                        a tensor of seeded random values; also
                                      f16 bf16 f64 i8 i16 i32 i64 u8 bool
  x.npy  batch.safetensors:KEY        a tensor from a file

Examples:
  braze run model.py 'f32[1,3,224,224]' --entry 'resnet18()' --weights resnet18.safetensors
  braze run decode.py tokens.npy steps=16 --json
  braze bench model.py --inputs batch.safetensors --threads 4
  braze compile model.py 'f32[batch,128]' -o libmodel.so
  braze inspect model.py 'f32[8,128]' --stage optimized
  braze check model.py 'f32[8,128]'

Exit status: 0 done, 1 the program or its data is at fault, 2 the command line is wrong,
3 Braze does not support the program yet.)";

constexpr const char* kInputsHelp = "A .safetensors file of arguments, by name";

/// In the order of `Stage`.
std::vector<std::string> stage_names() {
  return {"ast",  "source", "ir",   "optimized", "kernels", "loops",
          "llvm", "asm",    "cuda", "ptx",       "bytecode"};
}

Stage stage_named(const std::string& name) {
  const std::vector<std::string> names = stage_names();
  return static_cast<Stage>(std::ranges::find(names, name) - names.begin());
}

/// `-3` and `-.5` are not.
bool is_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' &&
         (word[1] == '-' || std::isalpha(static_cast<unsigned char>(word[1])) != 0);
}

class Flags {
 public:
  Flags() {
    app_.set_version_flag("--version", "braze " BRAZE_VERSION);
    app_.footer(kArgumentsHelp);
    app_.require_subcommand(0, 1);

    CLI::App& run = add_verb("run", Command::Verb::Run, "Call the entry and print its result");
    run.add_option("--output", command_.output, "Write the result's tensors instead")
        ->type_name("FILE");
    run.add_flag("--json", command_.json, "Print the result as one line of JSON");

    CLI::App& bench = add_verb("bench", Command::Verb::Bench, "Time calls of the entry");
    bench.add_option("--seconds", command_.seconds, "How long to measure; 1 by default")
        ->check(CLI::Range(0.0, 3600.0));
    bench.add_flag("--json", command_.json, "Print the figures as one line of JSON");
    bench.add_flag("--profile", command_.profile, "Also show the time of each kernel and routine");
    bench.add_option("--trace", command_.trace, "Write a trace of one call, for Perfetto")
        ->type_name("FILE");
    bench.add_flag("--perf-map", command_.perf_map,
                   "Name the kernels for perf, in /tmp/perf-PID.map");

    add_verb("inspect", Command::Verb::Inspect, "Describe the entry, or show a compiler stage")
        .add_option("--stage", stage_, "The stage to show")
        ->check(CLI::IsMember(stage_names()));
    add_verb("check", Command::Verb::Check, "Compile without running; list what is unsupported");
    add_compile();
  }

  std::optional<Command> parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
      print(app_.help());
      return std::nullopt;
    } catch (const CLI::CallForVersion&) {
      print(app_.version() + "\n");
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      const bool lacks_verb = argc > 1 && app_.get_subcommands().empty();
      throw UsageError(lacks_verb ? "'" + std::string(argv[1]) + "' is no command" : error.what());
    }
    if (app_.get_subcommands().empty()) throw UsageError("a command is required");

    // As a positional option, CLI11 would take `[1, 2]` apart.
    command_.arguments = app_.get_subcommands().front()->remaining();
    for (const std::string& word : command_.arguments) {
      if (is_flag(word)) throw UsageError("unknown option " + word);
    }
    if (command_.verb == Command::Verb::Compile) finish_calls();
    if (!stage_.empty()) command_.stage = stage_named(stage_);
    choose_device();
    return command_;
  }

 private:
  /// A stage or a target of the GPU's is enough to choose it.
  void choose_device() {
    const bool asks_for_gpu = stage_ == "cuda" || stage_ == "ptx" ||
                              command_.target.starts_with("sm_") ||
                              (!command_.targets.empty() && command_.targets[0].starts_with("sm_"));
    if (asks_for_gpu && device_ == "cpu") {
      throw UsageError("the stages cuda and ptx, and a target sm_NN, are for --device cuda");
    }
    if (!asks_for_gpu && device_ != "cuda") return;
    command_.device = Device::Cuda;
    if (stage_ == "loops" || stage_ == "llvm" || stage_ == "asm") {
      throw UsageError("the stage " + stage_ + " is for the CPU; a GPU has cuda and ptx");
    }
  }

  /// Each `--entry` takes the ARGs and the `--inputs` up to the next; the first also earlier ones.
  void add_compile() {
    CLI::App& app = add_subcommand("compile", Command::Verb::Compile,
                                   "Write a library that needs no compiler, and its C header");
    const auto start_call = [this, &app](const std::string& entry) {
      if (std::exchange(has_entry_, true)) {
        command_.calls.emplace_back();
        call_starts_.push_back(app.remaining().size());
      }
      command_.calls.back().entry = entry;
    };
    const auto take_inputs = [this](const std::string& file) {
      if (std::exchange(command_.calls.back().inputs, file)) {
        throw UsageError("--inputs is given twice for one entry");
      }
    };
    command_.calls.emplace_back();
    app.add_option_function<std::string>(
           "--entry", start_call,
           "What to call with the ARGs that follow. Repeat it for methods, or for other arguments")
        ->type_name("EXPR")
        ->trigger_on_parse();
    app.add_option_function<std::string>("--inputs", take_inputs, kInputsHelp)
        ->type_name("FILE")
        ->trigger_on_parse();
    app.add_option("-o,--output", command_.output, "libNAME.so or libNAME.a; NAME.h goes beside it")
        ->type_name("FILE")
        ->required();
    app.add_option("--target", command_.targets,
                   "native, aarch64, a CPU's name, or GPUs: sm_80,sm_90; by default any recent CPU")
        ->type_name("NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void finish_calls() {
    if (!command_.output->ends_with(".so") && !command_.output->ends_with(".a")) {
      throw UsageError("-o names the library, which ends in .so or .a");
    }
    std::vector<std::string> words = std::exchange(command_.arguments, {});
    for (std::size_t i = call_starts_.size(); i-- > 0;) {
      command_.calls[i].arguments.assign(words.begin() + std::ptrdiff_t(call_starts_[i]),
                                         words.end());
      words.resize(call_starts_[i]);
    }
    command_.entry = command_.calls[0].entry;
  }

  CLI::App& add_verb(const char* name, Command::Verb verb, const char* summary) {
    CLI::App& app = add_subcommand(name, verb, summary);
    app.add_option("--entry", command_.entry,
                   "The function, module or method to call; by default model, forward or main")
        ->type_name("EXPR");
    app.add_option("--inputs", command_.inputs, kInputsHelp)->type_name("FILE");
    app.add_option("--target", command_.target, "The GPU to compile for; by default this machine's")
        ->type_name("sm_NN");
    return app;
  }

  CLI::App& add_subcommand(const char* name, Command::Verb verb, const char* summary) {
    CLI::App& app = *app_.add_subcommand(name, summary);
    app.allow_extras()->callback([this, verb] { command_.verb = verb; });
    app.add_option("PROGRAM", command_.program, "Python source")->required()->type_name("FILE");
    app.add_option("--weights", command_.weights,
                   "The module's state_dict: safetensors, torch.save, or an index of shards")
        ->type_name("FILE");
    app.add_option("--device", device_, "Where tensors live")
        ->check(CLI::IsMember({"cpu", "cuda"}));
    app.add_option("--threads", command_.threads, "By default, one for each CPU")
        ->check(CLI::Range(1, 1024));
    app.add_flag("--reference", command_.reference,
                 "Run each operator alone in a plain evaluator: slow, but a second opinion");
    return app;
  }

  CLI::App app_{"Braze compiles PyTorch programs to native code, and runs them without Python.",
                "braze"};
  Command command_;
  std::string device_;
  std::string stage_;
  bool has_entry_ = false;
  std::vector<std::size_t> call_starts_{0};  ///< How many ARGs come before each call's.
};

}  // namespace

std::optional<Command> parse_command(int argc, const char* const* argv) {
  return Flags().parse(argc, argv);
}

}  // namespace braze::tools
