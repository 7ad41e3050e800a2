// Our side of the benchmarks that start from values in memory. bench.py runs it:
//
//   ptspec-bench save|write FILE TENSORS BYTES_EACH [--benchmark_...]
#include <benchmark/benchmark.h>
#include <ptspec.h>
#include <sys/resource.h>

#include <cstdio>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace {

using ptspec::Checkpoint;

// The same value as torch_side.py builds, so that the two files are equal.
Checkpoint state_dict(int64_t tensors, int64_t bytes_each) {
  Checkpoint checkpoint;
  ptspec::Graph& graph = checkpoint.graph;
  std::vector<ptspec::Entry> entries;
  for (int64_t i = 0; i < tensors; ++i) {
    std::string data(bytes_each, static_cast<char>(1 + i % 100));
    entries.push_back(
        {graph.str("layer." + std::to_string(i)),
         make_tensor(graph, ptspec::DType::Float32, {bytes_each / 4}, std::move(data))});
  }
  checkpoint.root = graph.ordered_dict(std::move(entries));
  return checkpoint;
}

double peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss);
}

// One run only: a second would find the first one's memory and file already in place.
void measure(const std::function<void()>& work) {
  benchmark::RegisterBenchmark("work",
                               [&](benchmark::State& state) {
                                 const double before = peak_kib();
                                 while (state.KeepRunning()) work();
                                 state.counters["growth_kib"] = peak_kib() - before;
                               })
      ->Iterations(1)
      ->Unit(benchmark::kSecond);
  benchmark::RunSpecifiedBenchmarks();
}

void write_plainly(const char* file, const std::string& bytes) {
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(file, std::ios::binary);
  out.write(bytes.data(), std::ssize(bytes));
  out.close();
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 5) {
    std::fputs("usage: ptspec-bench save|write FILE TENSORS BYTES_EACH\n", stderr);
    return 2;
  }
  const char* file = argv[2];
  const int64_t tensors = std::stoll(argv[3]);
  const int64_t bytes_each = std::stoll(argv[4]);
  if (std::string_view(argv[1]) == "save") {
    const Checkpoint checkpoint = state_dict(tensors, bytes_each);
    measure([&] { ptspec::save(checkpoint, file); });
  } else {
    const std::string bytes(tensors * bytes_each, '\x01');
    measure([&] { write_plainly(file, bytes); });
  }
}
