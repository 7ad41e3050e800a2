ptspec_part(shrink PUBLIC ptspec_random PRIVATE fmt::fmt)
