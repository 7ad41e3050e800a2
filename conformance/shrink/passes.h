#pragma once

#include <set>

#include "conformance/shrink/search.h"

// Each pass makes one kind of thing simpler. None gives a sample a kind of value, a layout or an
// option that it lacked, or a failure could slip to another bug.
namespace ptspec::shrink {

// cut_down.cpp. False if `confirm` was asked for, and the sample does not fail.
bool cut_down_data(Search& search);

// prune.cpp
void remove_items(Search& search);
void thin_out_crowds(Search& search);
void keep_only(Sample& sample, const std::set<Ref>& values);

// secrets.cpp
void hide_secrets(Search& search);
void hide_all_secrets(Sample& sample);

// structure.cpp
void shorten_chains(Search& search);
void unnest(Search& search);
void use_plain_classes(Search& search);
void use_plain_tensors(Search& search);

// scalars.cpp
void use_plain_names(Search& search);
void use_plain_numbers(Search& search);
void shorten_texts(Search& search);

// simplify_tensors.cpp
void simplify_tensors(Search& search);

// save_options.cpp
void reset_save_options(Search& search);

}  // namespace ptspec::shrink
