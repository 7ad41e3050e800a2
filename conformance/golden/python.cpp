#include "conformance/golden/python.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "conformance/corpus/locate.h"
#include "conformance/corpus/manifest.h"
#include "conformance/runner/adapter/process.h"
#include "reference/io/file.h"
#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec::golden {
namespace {

// A path need not be text, and an expression need not be UTF-8, so both travel as bytes.
nlohmann::json job_json(const Job& job) {
  return {{"kind", corpus::kSourceKindNames.at(static_cast<size_t>(job.source.kind))},
          {"protocol", job.source.protocol},
          {"legacy", job.source.legacy},
          {"expression", to_hex(job.expression)},
          {"path", to_hex(job.path.string())},
          {"answer", job.answer.filename().string()}};
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of("\r\n ") + 1);
  return text.substr(text.find_last_of('\n') + 1);
}

void run_to_the_end(const runner::Words& command) {
  runner::Process process(command);
  process.close_input();
  std::string output;  // Whatever the user's code prints.
  while (process.next(runner::Clock::time_point::max(), output) != runner::Process::Event::Exit) {
    output.clear();
  }
  if (process.exit_code() == 0) return;
  const std::string cause = last_line(process.take_errors());
  throw Error::usage(
      fmt::format("{} failed: {}; give --python a Python 3.7 or later that has torch",
                  printable(command[0]), cause.empty() ? process.ending() : printable(cause)));
}

}  // namespace

PythonRun run_jobs(const std::string& python, const std::vector<Job>& jobs,
                   const std::filesystem::path& folder) {
  nlohmann::json request = nlohmann::json::array();
  for (const Job& job : jobs) request.push_back(job_json(job));
  write_file(folder / "jobs.json", request.dump());
  run_to_the_end({python, "-B",
                  corpus::shipped_file("conformance/corpus/generator/jobs.py").string(),
                  std::filesystem::absolute(folder).string()});
  if (!std::filesystem::exists(folder / "results.json")) {
    throw Error::usage(printable(python) +
                       " is not a Python interpreter; give --python one that has torch");
  }
  const auto reply = nlohmann::json::parse(open_file(folder / "results.json")->read_all());
  PythonRun run{reply.at("torch"), reply.at("preamble")};
  for (const nlohmann::json& json : reply.at("results")) {
    JobResult result{.error = json.value("error", ""),
                     .confirmed_rows = json.value("confirmed", size_t{0})};
    for (const nlohmann::json& saved : json.value("saved", nlohmann::json::array())) {
      result.saved.emplace_back(saved.at("key"), folder / saved.at("json").get<std::string>());
    }
    run.results.push_back(std::move(result));
  }
  return run;
}

}  // namespace ptspec::golden
