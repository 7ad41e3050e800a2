#pragma once

// All that a program needs to save and load checkpoints. docs/library.md is the guide.

#include "reference/io/named_drafts.h"
#include "reference/load.h"
#include "reference/object/integer.h"
#include "reference/object/walk.h"
#include "reference/save.h"
#include "reference/support/limits.h"
#include "reference/torch/dtype.h"
#include "reference/torch/numpy.h"
#include "reference/torch/tensor_finder.h"
#include "reference/torch/tensors.h"
#include "reference/torch/values.h"
