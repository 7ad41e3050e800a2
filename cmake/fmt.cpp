// fmt's compiled functions, from its headers. Neither conda-forge nor Debian has a static fmt, and
// the shared one would load the C++ runtime that a portable build has inside it.
#include <fmt/format-inl.h>

// The templates that format.h declares, and leaves to the library.
FMT_BEGIN_NAMESPACE
namespace detail {
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
template char decimal_point_impl(locale_ref);
}  // namespace detail
FMT_END_NAMESPACE
