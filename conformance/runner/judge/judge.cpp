#include "conformance/runner/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner/adapter/lines.h"
#include "conformance/runner/adapter/supervisor.h"
#include "conformance/runner/judge/flat.h"
#include "conformance/runner/judge/message.h"
#include "conformance/runner/judge/reader.h"
#include "conformance/runner/judge/writer.h"

namespace ptspec::runner {
namespace {

using corpus::Expect;

Outcome judge_refusal(const Implementation& implementation, const corpus::Case& item,
                      std::string_view message) {
  if (item.expect != Expect::Valid) return {};
  for (const std::string& feature : item.features) {
    if (implementation.unsupported.contains(feature)) {
      return {Verdict::Unsupported, "declares that it lacks " + feature};
    }
  }
  return {Verdict::Refused, message.empty() ? "gave no reason" : gist(message)};
}

Outcome judge_trouble(const Reply& reply, std::string_view message) {
  if (reply.kind == Reply::Kind::TimedOut) return {Verdict::Timeout, reply.trouble};
  std::string_view detail = reply.trouble;
  std::string cause(take_line(detail));
  if (detail.empty() && !message.empty()) cause += ": " + gist(message);
  return {Verdict::Crash, std::move(cause), std::string(detail)};
}

Outcome accepted(const corpus::Case& item) {
  const std::string rule = item.rules.empty() ? "a rule" : item.rules.front();
  return {Verdict::Accepted, "reads a file that breaks " + rule, item.fault};
}

template <class JudgeAnswer>
Outcome judge_reply(const Implementation& implementation, const corpus::Case& item,
                    const Reply& reply, const std::filesystem::path& folder,
                    JudgeAnswer judge_answer) {
  std::string message = without_folder(reply.message, folder);
  Outcome outcome = reply.kind == Reply::Kind::Done ? judge_answer()
                    : reply.kind == Reply::Kind::Refused
                        ? judge_refusal(implementation, item, message)
                        : judge_trouble(reply, message);
  outcome.message = std::move(message);
  return outcome;
}

}  // namespace

bool applies_to(const Implementation& implementation, const corpus::Case& item) {
  if (implementation.role == Role::Reader) return true;
  if (item.expect != Expect::Valid || !item.canonical || !item.torch_loads) return false;
  const corpus::Answer answer = item.read_answer();
  if (answer.description.empty()) return false;
  return !implementation.flat || (!answer.tensors.empty() && fits_flat_input(item));
}

Outcome judge(Adapter& adapter, const corpus::Case& item, const corpus::Answer& answer) {
  const Implementation& implementation = adapter.implementation();
  if (implementation.role == Role::Writer) {
    const ScratchFolder folder;
    const Request request = prepare_writing(implementation, item, answer, folder.path());
    return judge_reply(implementation, item, adapter.ask(request), folder.path(),
                       [&] { return judge_writing(implementation, item, answer, *request.out); });
  }
  const Reply reply = ask_reader(adapter, item, answer);
  return judge_reply(implementation, item, reply, item.file.parent_path(), [&] {
    if (item.expect == Expect::Invalid) return accepted(item);
    return judge_reading(implementation, item, answer, reply.output);
  });
}

}  // namespace ptspec::runner
