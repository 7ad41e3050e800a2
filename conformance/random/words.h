#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace ptspec::random {

// Strings that torch or the pickler writes of its own accord. Whether a user's equal string shares
// their memo entry depends on which object it is.
inline constexpr auto kTorchWords = std::to_array<std::string_view>({"storage",
                                                                     "cpu",
                                                                     "0",
                                                                     "1",
                                                                     "10",
                                                                     "cuda:0",
                                                                     "mps",
                                                                     "conj",
                                                                     "neg",
                                                                     "latin1",
                                                                     "_metadata",
                                                                     "version",
                                                                     "torch",
                                                                     "torch._utils",
                                                                     "torch._tensor",
                                                                     "torch.storage",
                                                                     "torch.serialization",
                                                                     "torch.strided",
                                                                     "torch.sparse_coo",
                                                                     "collections",
                                                                     "builtins",
                                                                     "OrderedDict",
                                                                     "FloatStorage",
                                                                     "UntypedStorage",
                                                                     "Tensor",
                                                                     "Size",
                                                                     "device",
                                                                     "float32",
                                                                     "_rebuild_tensor_v2",
                                                                     "_rebuild_parameter",
                                                                     "_get_layout"});

inline bool is_torch_word(std::string_view text) {
  return std::ranges::find(kTorchWords, text) != kTorchWords.end();
}

}  // namespace ptspec::random
