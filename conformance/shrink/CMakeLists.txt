ptspec_part(shrink
  PUBLIC ptspec_random
  PRIVATE ptspec_features ptspec_support ptspec::libdeflate fmt::fmt)
