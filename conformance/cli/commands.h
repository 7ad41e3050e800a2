#pragma once

#include "conformance/cli/command.h"

// One source file each.
namespace ptspec::cli {

void add_validate(Command& ptspec);
void add_explore(Command& ptspec);
void add_shrink(Command& ptspec);
void add_report(Command& ptspec);
void add_check(Command& ptspec);
void add_inspect(Command& ptspec);
void add_tensors(Command& ptspec);
void add_dump(Command& ptspec);
void add_write(Command& ptspec);
void add_rewrite(Command& ptspec);
void add_trace(Command& ptspec);
void add_diff(Command& ptspec);
void add_explain(Command& ptspec);
void add_corpus(Command& ptspec);

}  // namespace ptspec::cli
