ptspec_part(random PUBLIC ptspec_features PRIVATE fmt::fmt)
