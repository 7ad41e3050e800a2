#include "conformance/runner/adapter/adapter.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "conformance/support/markup.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using Event = Process::Event;

constexpr uint64_t kFloodMiB = 64;
constexpr double kLeastStartSeconds = 60;
constexpr double kGraceSeconds = 1;
constexpr std::string_view kQuit = "ended with exit code 0 before it answered";

Clock::time_point after_seconds(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

std::string line_for(const Request& request) {
  std::string line = fmt::format(R"({{"{}": {})", request.out ? "description" : "file",
                                 json_quote(request.input.string()));
  if (request.out) line += R"(, "out": )" + json_quote(request.out->string());
  if (request.key) line += R"(, "key": )" + json_quote(*request.key);
  return line + "}\n";
}

Reply crashed(std::string trouble) { return {Reply::Kind::Crashed, std::move(trouble)}; }

Reply timed_out(double seconds) {
  return {Reply::Kind::TimedOut, fmt::format("no answer within {:g} s", seconds)};
}

Reply flooded() { return crashed(fmt::format("printed more than {} MiB", kFloodMiB)); }

Reply run_to_end(Process& process, const Implementation& implementation) {
  const Clock::time_point deadline = after_seconds(implementation.timeout);
  std::string text;
  for (Event event{}; (event = process.next(deadline, text)) != Event::Exit;) {
    if (event == Event::Timeout) return timed_out(implementation.timeout);
    if (text.size() > kFloodMiB * limits::kMiB) return flooded();
  }
  if (process.exit_code() == 1) return {Reply::Kind::Refused};
  if (process.exit_code() != 0) return crashed("ended with " + process.ending());
  if (implementation.role == Role::Writer) return {};
  Output output = parse_output(text);
  if (!output.malformed.empty()) return crashed("malformed output: " + output.malformed);
  if (output.ready || output.end) {
    return crashed("printed a line of the long-lived mode, which needs --long-lived");
  }
  return {.output = std::move(output)};
}

}  // namespace

Words command_for(const Words& pattern, const Request& request) {
  struct Slot {
    std::string_view placeholder;
    std::string value;
    bool used = false;
  };
  std::vector<Slot> slots = {{"{}", request.input.string()}};
  if (request.out) slots.push_back({"{out}", request.out->string()});
  if (request.key) slots.push_back({"{key}", *request.key});

  Words words;
  for (std::string_view rest : pattern) {
    std::string& word = words.emplace_back();
    while (!rest.empty()) {
      const auto slot = std::ranges::find_if(
          slots, [&](const Slot& each) { return rest.starts_with(each.placeholder); });
      const bool found = slot != slots.end();
      if (found) slot->used = true;
      word += found ? std::string_view(slot->value) : rest.substr(0, 1);
      rest.remove_prefix(found ? slot->placeholder.size() : 1);
    }
  }
  for (const Slot& slot : slots) {
    if (!slot.used) words.push_back(slot.value);
  }
  return words;
}

Adapter::~Adapter() {
  if (!server_) return;
  // Time to leave by itself, as it must to write coverage data or remove its files.
  server_->close_input();
  const Clock::time_point deadline = after_seconds(kGraceSeconds);
  try {
    for (std::string rest; server_->next(deadline, rest) == Event::Output;) rest.clear();
  } catch (const std::exception&) {
    server_.reset();  // An interrupt ends the wait.
  }
}

Reply Adapter::ask(const Request& request) {
  if (!implementation_.long_lived) return run_once(request);
  const bool was_running = server_ != nullptr;
  Reply reply = ask_server(request);
  // It may leave between two cases, and that is no fault of the second.
  if (was_running && reply.trouble == kQuit) reply = ask_server(request);
  return reply;
}

Reply Adapter::run_once(const Request& request) const {
  Process process(command_for(implementation_.command, request));
  process.close_input();
  Reply reply = run_to_end(process, implementation_);
  reply.message = trimmed(process.take_errors());
  return reply;
}

Reply Adapter::ask_server(const Request& request) {
  if (!server_) {
    Reply start = start_server();
    if (start.kind != Reply::Kind::Done) return start;
  }
  server_->send(line_for(request));
  Reply reply =
      listen(implementation_.timeout, [](const Output& output) { return output.end.has_value(); });
  if (const auto& end = reply.output.end) {
    if (end->refused) reply.kind = Reply::Kind::Refused;
    if (!end->message.empty()) reply.message = trimmed(end->message.substr(0, 4096));
  }
  return reply;
}

Reply Adapter::start_server() {
  server_ = std::make_unique<Process>(implementation_.command);
  Reply reply = listen(std::max(implementation_.timeout, kLeastStartSeconds),
                       [](const Output& output) { return output.ready; });
  if (reply.kind == Reply::Kind::Done && !server_)
    reply = crashed("printed more than it was asked");
  if (reply.kind != Reply::Kind::Done && !has_started_) {
    const std::vector<std::string_view> said = lines_of(reply.message);
    throw Error::usage(fmt::format(
        R"(cannot start the adapter: {}{}. With --long-lived it gets no file, and must first print )"
        R"({{"ready": 1}} and flush; try it by hand: {})",
        first_line(reply.trouble), said.empty() ? "" : ", saying " + repr(said.back(), 300),
        join_words(implementation_.command)));
  }
  has_started_ = true;
  return reply;
}

Reply Adapter::listen(double seconds, bool (*is_complete)(const Output&)) {
  const Clock::time_point deadline = after_seconds(seconds);
  Reply reply;
  std::string pending;
  uint64_t total = 0;
  while (reply.kind == Reply::Kind::Done && !is_complete(reply.output)) {
    const size_t known = pending.size();
    const Event event = server_->next(deadline, pending);
    total += pending.size() - known;
    size_t start = 0;
    for (size_t end = pending.find('\n', known);
         end != std::string::npos && !is_complete(reply.output); end = pending.find('\n', start)) {
      parse_line(std::string_view(pending).substr(start, end - start), reply.output);
      start = end + 1;
    }
    pending.erase(0, start);

    if (!reply.output.malformed.empty()) {
      reply = crashed("malformed output: " + reply.output.malformed);
    } else if (total > kFloodMiB * limits::kMiB) {
      reply = flooded();
    } else if (event == Event::Timeout) {
      reply = timed_out(seconds);
    } else if (event == Event::Exit) {
      reply = crashed(fmt::format("ended with {} before it answered", server_->ending()));
    }
  }
  reply.message = trimmed(server_->take_errors());
  // What follows a complete answer must not be taken for the next one.
  if (reply.kind != Reply::Kind::Done || !trimmed(pending).empty()) server_.reset();
  return reply;
}

}  // namespace ptspec::runner
