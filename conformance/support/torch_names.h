#pragma once

#include <array>
#include <string_view>

// The devices and layouts of torch 2.14. It raises an error for any other name.
namespace ptspec {

inline constexpr auto kDeviceTypes = std::to_array<std::string_view>(
    {"cpu",    "cuda", "ipu",  "xpu",  "mkldnn", "opengl",       "opencl",
     "ideep",  "hip",  "ve",   "fpga", "maia",   "xla",          "lazy",
     "vulkan", "mps",  "meta", "hpu",  "mtia",   "privateuseone"});

inline constexpr auto kLayoutNames =
    std::to_array<std::string_view>({"strided", "sparse_coo", "sparse_csr", "sparse_csc",
                                     "sparse_bsr", "sparse_bsc", "_mkldnn", "jagged"});

}  // namespace ptspec
