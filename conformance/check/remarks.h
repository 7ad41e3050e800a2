#pragma once

#include <vector>

#include "conformance/check/rules.h"
#include "conformance/check/weights_only/prediction.h"
#include "reference/format/load_report.h"
#include "reference/support/error.h"

// Gives each finding the clause that it falls short of, and advice for that very fault. One rule
// covers both damage and harmless departures, so the rule alone decides neither.
namespace ptspec::rules {

struct Remark : Finding {
  Level level = Level::Must;
  Subject subject = Subject::Reader;
  bool offers_allowing = false;  // Its cure is to allow the globals of the prediction.
};

// Why the file is invalid. `report` is that of the load, as far as it got.
Remark remark_on_fault(Finding fault, const LoadReport& report = {});

// What a writer has to avoid, although the file can be read.
Remark remark_on_flaw(Finding flaw);

// Where the bytes differ from torch's, and nothing else does.
Remark remark_on_departure(Finding departure);

// Adds what torch.load does wrong with a valid file.
void add_remarks_on_loading(const Prediction& prediction, std::vector<Remark>& remarks);

}  // namespace ptspec::rules
