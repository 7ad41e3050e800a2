#include "conformance/runner/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>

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
  if (item.expect != Expect::Valid) return {Verdict::Pass, Symptom::Refusal};
  for (const std::string& feature : item.features) {
    if (implementation.unsupported.contains(feature)) {
      return {Verdict::Unsupported, Symptom::Refusal, "declares that it lacks " + feature};
    }
  }
  return {.verdict = Verdict::Refused,
          .symptom = Symptom::Refusal,
          .summary = message.empty() ? "gave no reason" : gist(message),
          .wording = wording_of(message, item.file)};
}

Outcome judge_trouble(const corpus::Case& item, const Reply& reply, std::string_view message) {
  switch (reply.kind) {
    case Reply::Kind::TimedOut:
      return {Verdict::Timeout, Symptom::Timeout, reply.trouble};
    case Reply::Kind::Malformed:
      return {Verdict::Crash, Symptom::Malformed, reply.trouble, reply.output.bad_line};
    case Reply::Kind::Flooded:
      return {Verdict::Crash, Symptom::Flooded, reply.trouble};
    case Reply::Kind::StrayEnd:
      return {.verdict = Verdict::Crash,
              .symptom = Symptom::StrayEnd,
              .summary = reply.trouble,
              .advice = "print exactly one for each request, after the last row"};
    default:
      Outcome outcome{
          .verdict = Verdict::Crash,
          .symptom = Symptom::Ended,
          .summary = message.empty() ? reply.trouble : reply.trouble + ": " + gist(message),
          .wording = wording_of(message, item.file)};
      outcome.wording.words.push_back(reply.ending);
      return outcome;
  }
}

Outcome accepted(const corpus::Case& item) {
  const std::string rule = item.rules.empty() ? "" : item.rules.front();
  return {.verdict = Verdict::Accepted,
          .symptom = Symptom::Accepted,
          .summary = "reads a file that breaks " + (rule.empty() ? "a rule" : rule),
          .detail = item.fault,
          .rule = rule};
}

template <class JudgeAnswer>
Outcome judge_reply(const Implementation& implementation, const corpus::Case& item,
                    const Reply& reply, const std::filesystem::path& folder,
                    JudgeAnswer judge_answer) {
  std::string message = without_folder(reply.message, folder);
  Outcome outcome = reply.kind == Reply::Kind::Done ? judge_answer()
                    : reply.kind == Reply::Kind::Refused
                        ? judge_refusal(implementation, item, message)
                        : judge_trouble(item, reply, message);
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
