#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "reference/support/version.h"

// The one table of what differs between torch releases. Dtypes carry their own first release.
namespace ptspec {

inline constexpr Version kOldestTorch{0, 3};
inline constexpr Version kNewestTorch{2, 14};

enum class Feature : uint8_t {
  // The container
  Zip,
  VersionTwo,
  VersionThreeLast,
  CountedKeys,
  PrefixFromPath,
  AsciiPrefix,
  ByteOrderAndId,
  CrcOption,
  SkipData,
  FormatVersion,
  AlignmentOption,
  NoStorageViews,
  // The pickle
  RebuildV2,
  DroppedHooks,
  Subclasses,
  TensorModuleRenamed,
  FromTypeV2,
  Meta,
  WrapperSubclasses,
  SparseCsr,
  SparseCompressed,
  UntypedStorage,
  OneDtypePerStorage,
  MathBits,
  Attributes,
  CoalescedFlag,
  Nested,
  OwnDtypeModule,
  InternedUtilsModule,
};

struct FeatureInfo {
  Feature feature;
  Version since;
  std::string_view what;
};

std::span<const FeatureInfo> features();
Version since(Feature feature);
Version last_without(Feature feature);
inline bool has(Version torch, Feature feature) { return torch >= since(feature); }

// Throws Error::unsaveable unless the release has it.
void require(Version torch, Feature feature);
void require(Version torch, Version first, std::string_view what);

Version default_python(Version torch);

}  // namespace ptspec
