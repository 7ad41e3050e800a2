#include "reference/support/error.h"

#include <utility>

#include "reference/support/text.h"

namespace ptspec {

Finding damage(std::string rule, std::string message, Place place) {
  return {std::move(rule), std::move(message), std::move(place),
          "the file is damaged, so download or save it again"};
}

Error::Error(Kind kind, Finding finding) : kind_(kind), finding_(std::move(finding)) { compose(); }

Error Error::invalid(std::string rule, std::string message, Place place, std::string advice) {
  return {Kind::Invalid,
          {std::move(rule), std::move(message), std::move(place), std::move(advice)}};
}

Error Error::damaged(std::string rule, std::string message, Place place) {
  return {Kind::Invalid, damage(std::move(rule), std::move(message), std::move(place))};
}

Error Error::truncated(const std::string& where, uint64_t offset) {
  return invalid("file.complete", "the file is truncated: " + where, {offset},
                 "a download, copy or save stopped early, so download or save it again");
}

Error Error::limit(std::string message, Place place) {
  return {Kind::Limit, {"", std::move(message), std::move(place)}};
}

Error Error::unsaveable(std::string rule, std::string message) {
  return {Kind::Unsaveable, {std::move(rule), std::move(message), {}}};
}

Error Error::io(std::string message) { return {Kind::Io, {"", std::move(message), {}}}; }

Error Error::usage(std::string message) { return {Kind::Usage, {"", std::move(message), {}}}; }

void Error::set_file(const std::string& file) {
  if (file_.empty()) file_ = file;
  compose();
}

void Error::set_place(const Place& place) {
  if (!finding_.place.offset) finding_.place.offset = place.offset;
  if (finding_.place.path.empty()) finding_.place.path = place.path;
  compose();
}

void Error::set_advice(std::string advice) {
  if (finding_.advice.empty()) finding_.advice = std::move(advice);
  compose();
}

void Error::compose() {
  std::string text;
  if (!file_.empty()) text += file_ + ": ";
  if (finding_.place.offset) text += "offset " + std::to_string(*finding_.place.offset) + ": ";
  if (!finding_.place.path.empty()) text += "at " + finding_.place.path + ": ";
  text += finding_.text();
  if (!finding_.rule.empty()) text += " [" + finding_.rule + "]";
  text_ = printable(text);
}

}  // namespace ptspec
