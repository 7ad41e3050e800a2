ptspec_part(features PUBLIC ptspec::reference)
