#include "conformance/check/weights_only/refusals.h"

#include <utility>

#include "reference/support/text.h"

namespace ptspec::rules::weights_only {
namespace {

std::string advice_for(Obstacle kind) {
  const std::string or_trust = ", or, only if you trust the file, load it with weights_only=False";
  switch (kind) {
    case Obstacle::Protocol:
      return "convert the file with `ptspec rewrite --profile protocol=2`";
    case Obstacle::Python2Text:
      return "convert the file with `ptspec rewrite`, which writes strings as Python 3 does";
    case Obstacle::Python2Binary:
      return "give torch.load encoding='latin1', as numpy's arrays from Python 2 need";
    case Obstacle::ModuleId:
      return "convert the file with `ptspec rewrite --profile 2.14`, since a ZIP file has no such "
             "ids";
    case Obstacle::SetItems:
      return "save a plain dict in its place" + or_trust;
    case Obstacle::Append:
      return "save a plain list in its place" + or_trust;
    case Obstacle::SparseIndices:
      return "build the sparse tensor with valid indices and save it again; weights_only=False "
             "leaves them unchecked";
    default:
      return "save a state_dict() and plain values in place of the object" + or_trust;
  }
}

std::optional<std::string> rewrite_for(Obstacle kind) {
  if (kind == Obstacle::Protocol) return "protocol=2";
  if (kind == Obstacle::Python2Text) return "";
  if (kind == Obstacle::ModuleId) return "2.14";
  return std::nullopt;
}

const char* rule_of(Obstacle kind) {
  if (kind == Obstacle::SparseIndices) return "tensor.sparse";
  return kind == Obstacle::BlockedModule ? "weights-only.globals" : "weights-only.opcodes";
}

}  // namespace

void Refusals::refuse_first(const Finding& finding) {
  if (!prediction_.refusal) prediction_.refusal = finding;
}

void Refusals::need(const std::string& global) {
  if (!needed_.insert(global).second) return;
  if (prediction_.allow.empty()) prediction_.first_global_offset = offset;
  prediction_.allow.push_back(global);
  refuse_first(
      {"weights-only.globals", "global " + repr(global, 200) + " is not allowed", {offset}});
}

void Refusals::obstacle(Obstacle kind, const std::string& message) {
  curable_ = false;
  if (!met_.insert(kind).second) return;
  prediction_.obstacles.push_back(
      {rule_of(kind), message, {offset}, advice_for(kind), rewrite_for(kind)});
  refuse_first(prediction_.obstacles.back());
}

// Past one of our limits, nothing is known about torch.
void Refusals::failure(const Error& error) {
  curable_ = false;
  if (error.kind() != Error::Kind::Limit && !prediction_.failure)
    prediction_.failure = error.finding();
  refuse_first(error.finding());
}

void Refusals::wrong_values(Finding finding) {
  if (!prediction_.wrong_values) prediction_.wrong_values = std::move(finding);
}

void Refusals::unread_storage(Finding finding) {
  curable_ = false;
  refuse_first(finding);
  wrong_values(std::move(finding));
}

Prediction Refusals::finish() && {
  prediction_.loads_if_allowed = curable_;
  if (prediction_.failure) prediction_.wrong_values.reset();
  return std::move(prediction_);
}

}  // namespace ptspec::rules::weights_only
