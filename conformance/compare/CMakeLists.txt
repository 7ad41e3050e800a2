ptspec_part(compare PUBLIC ptspec_support)
