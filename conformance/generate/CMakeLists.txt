ptspec_part(generate PUBLIC ptspec::reference PRIVATE fmt::fmt)
