ptspec_part(random PUBLIC ptspec::reference PRIVATE fmt::fmt)
