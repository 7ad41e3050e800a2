#include "conformance/runner/adapter/adapter.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/adapter/supervisor.h"
#include "reference/support/error.h"
#include "reference/support/limits.h"
#include "reference/support/text.h"

namespace ptspec::runner {
namespace {

using Event = Process::Event;

constexpr uint64_t kFloodBytes = 64 * limits::kMiB;
constexpr double kLeastStartSeconds = 60;
constexpr double kGraceSeconds = 5;
constexpr std::string_view kStrayEnd = R"(printed more "end" lines than it had requests)";

std::string line_for(const Request& request) {
  nlohmann::ordered_json line = {{request.out ? "description" : "file", request.input.string()}};
  if (request.out) line["out"] = request.out->string();
  if (request.key) line["key"] = *request.key;
  // Spaced as the protocol shows it, for the adapters that cut the line up with sed.
  std::string text =
      line.dump(0, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
  std::ranges::replace(text, '\n', ' ');
  return fmt::format("{{{}}}\n", text.substr(2, text.size() - 4));
}

double seconds_for(const Implementation& implementation, const Request& request) {
  const uint64_t more = request.bytes / kBytesPerSecond;
  return implementation.timeout.value_or(kDefaultTimeout + static_cast<double>(more));
}

Reply timed_out(double seconds) {
  return {Reply::Kind::TimedOut, fmt::format("no answer within {:g} s", seconds)};
}

Reply ended(const Process& process, std::string_view when) {
  return {.kind = Reply::Kind::Ended,
          .trouble = fmt::format("ended with {}{}", process.ending(), when),
          .ending = process.ending()};
}

std::optional<Reply> flood_of(const Request& request, uint64_t printed,
                              const OutputReader& reader) {
  if (printed <= kFloodBytes + 2 * request.bytes && !reader.holds_more_than(kFloodBytes)) return {};
  return Reply{Reply::Kind::Flooded, fmt::format("printed over {} MiB more than an answer takes",
                                                 kFloodBytes / limits::kMiB)};
}

Reply reply_of(Output output) {
  if (output.malformed.empty()) return {.output = std::move(output)};
  std::string trouble = "malformed output: " + output.malformed;
  return {
      .kind = Reply::Kind::Malformed, .trouble = std::move(trouble), .output = std::move(output)};
}

Reply run_to_end(Process& process, const Implementation& implementation, const Request& request) {
  const double seconds = seconds_for(implementation, request);
  const Clock::time_point deadline = after_seconds(seconds);
  OutputReader reader;
  uint64_t printed = 0;
  std::string piece;
  for (Event event{}; (event = process.next(deadline, piece)) != Event::Exit; piece.clear()) {
    if (event == Event::Timeout) return timed_out(seconds);
    printed += piece.size();
    std::string_view rest = implementation.role == Role::Reader ? std::string_view(piece) : "";
    while (!rest.empty()) reader.take_line_from(rest);
    if (auto flood = flood_of(request, printed, reader)) return std::move(*flood);
  }
  if (process.exit_code() == 1) return {Reply::Kind::Refused};
  if (process.exit_code() != 0) return ended(process, "");
  reader.end_line();
  if (reader.output.malformed.empty() && (reader.output.ready || reader.output.end)) {
    return {Reply::Kind::Malformed,
            "printed a line of the long-lived mode, which needs --long-lived"};
  }
  return reply_of(std::move(reader.output));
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
  try {
    finish();
  } catch (const std::exception&) {
    server_.reset();  // An interrupt ends the wait.
  }
}

std::vector<AdapterFault> Adapter::finish() {
  if (server_) stop_server();
  return std::exchange(faults_, {});
}

Reply Adapter::ask(const Request& request) {
  if (!implementation_.long_lived) return run_once(request);
  if (!is_utf8(request.input.string())) {
    // JSON cannot spell this path, so the file goes by another.
    const ScratchFolder folder;
    Request linked = request;
    linked.input = folder.path() / "linked.pt";
    std::filesystem::create_symlink(request.input, linked.input);
    if (is_utf8(linked.input.string())) return ask(linked);
  }
  if (server_ && has_spoken_unasked()) stop_server();
  const bool was_running = server_ != nullptr;
  Reply reply = ask_server(request);
  // It may leave between two cases, and that is no fault of the second.
  if (was_running && left_in_silence_) reply = ask_server(request);
  if (server_ && (implementation_.restarts || has_spoken_unasked()) && !stop_server()) {
    return {Reply::Kind::StrayEnd, std::string(kStrayEnd), std::move(reply.message)};
  }
  return reply;
}

Reply Adapter::run_once(const Request& request) const {
  Process process(command_for(implementation_.command, request));
  process.close_input();
  Reply reply = run_to_end(process, implementation_, request);
  reply.message = trimmed(process.take_errors());
  return reply;
}

Reply Adapter::ask_server(const Request& request) {
  if (!server_) {
    Reply start = start_server();
    if (start.kind != Reply::Kind::Done) return start;
  }
  server_->send(line_for(request));
  Reply reply = listen(request, seconds_for(implementation_, request),
                       [](const Output& output) { return output.end.has_value(); });
  if (const auto& end = reply.output.end; end && reply.kind == Reply::Kind::Done) {
    if (end->refused) reply.kind = Reply::Kind::Refused;
    if (!end->message.empty()) reply.message = trimmed(end->message.substr(0, 4096));
  }
  return reply;
}

Reply Adapter::start_server() {
  server_ = std::make_unique<Process>(implementation_.command);
  unread_.clear();
  Reply reply = listen({}, std::max(implementation_.timeout.value_or(0), kLeastStartSeconds),
                       [](const Output& output) { return output.ready; });
  if (reply.kind == Reply::Kind::Done && !trimmed(unread_).empty()) {
    server_.reset();
    reply = {Reply::Kind::Malformed, "printed more than it was asked"};
  }
  if (reply.kind != Reply::Kind::Done && !has_started_) {
    const std::vector<std::string_view> said = lines_of(reply.message);
    throw Error::usage(fmt::format(
        R"(cannot start the adapter: {}{}. With --long-lived it gets no file, and must first print )"
        R"({{"ready": 1}} and flush; try it by hand: {})",
        reply.trouble, said.empty() ? "" : ", saying " + repr(said.back(), 300),
        join_words(implementation_.command)));
  }
  has_started_ = true;
  return reply;
}

Reply Adapter::listen(const Request& request, double seconds, bool (*is_complete)(const Output&)) {
  const Clock::time_point deadline = after_seconds(seconds);
  OutputReader reader;
  uint64_t printed = 0;
  std::optional<Reply> reply;
  left_in_silence_ = false;
  while (!reply) {
    unread_.clear();
    const Event event = server_->next(deadline, unread_);
    printed += unread_.size();
    std::string_view rest = unread_;
    while (!rest.empty() && !is_complete(reader.output)) reader.take_line_from(rest);
    unread_ = std::string(rest);

    if (is_complete(reader.output) || !reader.output.malformed.empty()) {
      reply = reply_of(std::move(reader.output));
    } else if (event == Event::Timeout) {
      reply = timed_out(seconds);
    } else if (event == Event::Exit) {
      left_in_silence_ = printed == 0 && server_->exit_code() == 0;
      reply =
          ended(*server_, printed == 0 ? " before it answered" : " in the middle of its answer");
    } else {
      reply = flood_of(request, printed, reader);
    }
  }
  reply->message = trimmed(server_->take_errors());
  if (reply->kind != Reply::Kind::Done) server_.reset();
  return std::move(*reply);
}

// What follows a complete answer must not be taken for the next one.
bool Adapter::has_spoken_unasked() {
  server_->read_waiting(unread_);
  return !trimmed(unread_).empty();
}

// It gets time to leave by itself, as it must to write coverage data or remove its files. False if
// it had a stray "end" line to print.
bool Adapter::stop_server() {
  const std::unique_ptr<Process> server = std::move(server_);
  server->close_input();
  const Clock::time_point deadline = after_seconds(kGraceSeconds);
  OutputReader surplus;
  Event event = Event::Output;
  while (event == Event::Output && !surplus.holds_more_than(kFloodBytes)) {
    event = server->next(deadline, unread_);
    for (std::string_view rest = unread_; !rest.empty(); surplus.output.malformed.clear()) {
      surplus.take_line_from(rest);
    }
    unread_.clear();
  }
  const std::string message(trimmed(server->take_errors()));
  if (surplus.output.end) faults_.push_back({true, std::string(kStrayEnd)});
  if (event == Event::Exit && server->exit_code() != 0) {
    faults_.push_back(
        {false, fmt::format("ended with {} after its last answer", server->ending()), message});
  }
  return !surplus.output.end;
}

}  // namespace ptspec::runner
