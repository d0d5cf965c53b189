"""Times the Silero voice detector on one thread: compiled by Braze, in its JIT, and in libtorch.

    pip download --no-deps silero-vad && unzip -j silero_vad-*.whl '*/silero_vad.jit'
    scripts/oracle benchmarks/silero.py silero_vad.jit

Each time is the median over fresh processes, which take turns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import torch.utils.cpp_extension

BRAZE = Path(__file__).parents[1] / "build" / "braze"
CHUNK = ["f32[1,512]", "16000"]
ROUNDS = 9

# Prints the milliseconds to the first result, and the median microseconds of a later call.
TIMER = """
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>
using Clock = std::chrono::steady_clock;
double micros_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}
template <class Call> void report(Clock::time_point start, Call call) {
  call();
  const double first = micros_since(start);
  std::vector<double> times(5000);
  for (double& time : times) { start = Clock::now(); call(); time = micros_since(start); }
  std::sort(times.begin(), times.end());
  std::printf("[%f, %f]", first / 1000, times[times.size() / 2]);
}
std::vector<float> noise() {
  std::mt19937 bits;
  std::normal_distribution<float> normal;
  std::vector<float> chunk(512);
  for (float& sample : chunk) sample = normal(bits);
  return chunk;
}
std::vector<float> chunk = noise();
float* const samples = chunk.data();
"""
COMPILED = """
#include <dlfcn.h>
#include <cstdlib>
#include "vad.h"
int main(int, char** argv) {
  const auto start = Clock::now();
  void* library = dlopen(argv[1], RTLD_NOW);
  const auto load = reinterpret_cast<decltype(&vad_load)>(dlsym(library, "vad_load"));
  braze_options options = braze_default_options();
  options.threads = 1;
  braze_model* model;
  braze_instance* instance;
  if (load(&options, &model, nullptr) || braze_instance_new(model, &instance, nullptr)) return 1;
  const int64_t sizes[] = {1, 512};
  const braze_value arguments[] = {braze_wrap(samples, BRAZE_FLOAT32, 2, sizes), braze_int(16000)};
  const braze_value* result;
  report(start, [&] {
    if (braze_call(instance, nullptr, arguments, 2, &result, nullptr)) std::abort();
  });
}
"""
LIBTORCH = """
#include <ATen/Parallel.h>
#include <torch/script.h>
int main(int, char** argv) {
  at::set_num_threads(1);
  torch::NoGradGuard no_grad;
  const auto start = Clock::now();
  torch::jit::Module model = torch::jit::load(argv[1]);
  model.eval();
  report(start, [&] { model.forward({torch::from_blob(samples, {1, 512}), 16000}); });
}
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(folder: Path, name: str, source: str, flags: list[str]) -> Path:
    program = folder / name
    program.with_suffix(".cpp").write_text(TIMER + source)
    output_of("c++", "-std=c++20", "-O1", program.with_suffix(".cpp"), "-o", program, *flags)
    return program


def libtorch_flags() -> list[str]:
    # conda-forge keeps libtorch beside Python, and a wheel inside the package.
    libraries = [f"{sys.prefix}/lib", *torch.utils.cpp_extension.library_paths()]
    flags = [f"-isystem{path}" for path in torch.utils.cpp_extension.include_paths()]
    flags += [f"-idirafter{sys.prefix}/include", *(f"-L{path}" for path in libraries)]
    return [*flags, f"-Wl,-rpath,{':'.join(libraries)}", "-ltorch", "-ltorch_cpu", "-lc10"]


def jit_times(archive: Path) -> list[float]:
    flags = ["--threads", "1", "--seconds", "0.2", "--json"]
    figures = json.loads(
        output_of("env", "BRAZE_CACHE_DIR=off", BRAZE, "bench", archive, *CHUNK, *flags)
    )
    return [figures["first_call_ms"], figures["median_ms"] * 1000]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    archive = parser.parse_args().archive
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        library = folder / "libvad.so"
        output_of(BRAZE, "compile", archive, *CHUNK, "--target", "native", "-o", library)
        compiled = build(folder, "compiled", COMPILED, [])
        libtorch = build(folder, "libtorch", LIBTORCH, libtorch_flags())
        contenders = {
            "compiled": lambda: json.loads(output_of(compiled, library)),
            "JIT": lambda: jit_times(archive),
            "libtorch": lambda: json.loads(output_of(libtorch, archive)),
        }
        rounds = [[measure() for measure in contenders.values()] for _ in range(ROUNDS)]
        print(f"libvad.so has {library.stat().st_size} bytes")
    for label, times in zip(contenders, zip(*rounds, strict=True), strict=True):
        first, steady = map(statistics.median, zip(*times, strict=True))
        print(f"{label:9} first result {first:8.2f} ms   later calls {steady:7.1f} us")


if __name__ == "__main__":
    main()
