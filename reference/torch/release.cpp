#include "reference/torch/release.h"

#include <fmt/format.h>

#include "reference/support/error.h"

namespace ptspec {
namespace {

// In the order of the enum. docs/oracle.md lists the releases against which this table is tested.
// clang-format off
constexpr FeatureInfo kFeatures[] = {
    {Feature::Zip,                 {1, 4},  "the ZIP container"},
    {Feature::VersionTwo,          {1, 5},  "a version record of 2"},
    {Feature::VersionThreeLast,    {1, 6},  "a version record of 3, after the storages"},
    {Feature::CountedKeys,         {1, 9},  "storage keys that count from 0"},
    {Feature::PrefixFromPath,      {1, 10}, "a prefix from the file's name"},
    {Feature::AsciiPrefix,         {2, 1},  "the default prefix for a path that is not ASCII"},
    {Feature::ByteOrderAndId,      {2, 1},  "the byteorder and serialization_id records"},
    {Feature::CrcOption,           {2, 6},  "records without a CRC"},
    {Feature::SkipData,            {2, 5},  "skip_data"},
    {Feature::FormatVersion,       {2, 7},  "the .format_version record and numeric order"},
    {Feature::AlignmentOption,     {2, 7},  "another alignment than 64"},
    {Feature::NoStorageViews,      {1, 0},  "storages that are never views"},
    {Feature::RebuildV2,           {0, 4},  "requires_grad or a Parameter"},
    {Feature::DroppedHooks,        {1, 0},  "an empty OrderedDict in place of the hooks"},
    {Feature::Subclasses,          {1, 7},  "a subclass of Tensor"},
    {Feature::TensorModuleRenamed, {1, 9},  "the module torch._tensor"},
    {Feature::FromTypeV2,          {1, 11}, "_rebuild_from_type_v2"},
    {Feature::Meta,                {1, 10}, "a meta tensor"},
    {Feature::WrapperSubclasses,   {1, 12}, "a wrapper subclass"},
    {Feature::SparseCsr,           {1, 11}, "a CSR tensor"},
    {Feature::SparseCompressed,    {2, 0},  "a CSC, BSR or BSC tensor"},
    {Feature::UntypedStorage,      {1, 13}, "an untyped storage"},
    {Feature::OneDtypePerStorage,  {1, 11}, "the refusal of one storage under two dtypes"},
    {Feature::MathBits,            {2, 0},  "a conj or neg bit"},
    {Feature::Attributes,          {2, 0},  "attributes on a tensor or Parameter"},
    {Feature::CoalescedFlag,       {2, 1},  "the coalesced flag of a COO tensor"},
    {Feature::Nested,              {2, 2},  "a nested tensor"},
    {Feature::OwnDtypeModule,      {1, 13}, "a second 'torch' string for dtypes"},
    {Feature::InternedUtilsModule, {2, 6},  "interned names of torch._utils and torch._tensor"},
};

// The Python of each tested release, newest first. It also stands for the releases after it.
constexpr std::pair<Version, Version> kPythons[] = {
    {{2, 14}, {3, 13}}, {{2, 13}, {3, 12}}, {{2, 10}, {3, 14}}, {{2, 7}, {3, 12}},
    {{2, 1}, {3, 11}},  {{1, 13}, {3, 10}}, {{1, 9}, {3, 9}},
};
// clang-format on

}  // namespace

std::span<const FeatureInfo> features() { return kFeatures; }
Version since(Feature feature) { return kFeatures[static_cast<size_t>(feature)].since; }

Version last_without(Feature feature) {
  const Version first = since(feature);
  if (first == Version{1, 0}) return {0, 4};
  if (first == Version{2, 0}) return {1, 13};
  return {first.major, first.minor - 1};
}

void require(Version torch, Feature feature) {
  require(torch, since(feature), kFeatures[static_cast<size_t>(feature)].what);
}

void require(Version torch, Version first, std::string_view what) {
  if (torch >= first) return;
  throw Error::unsaveable("release.features",
                          fmt::format("torch {} cannot save {}; use a profile of {} or later",
                                      to_string(torch), what, to_string(first)));
}

Version default_python(Version torch) {
  for (const auto& [release, python] : kPythons) {
    if (torch >= release) return python;
  }
  return {3, 8};
}

}  // namespace ptspec
