ptspec_part(runner FOLDERS adapter PUBLIC ptspec_corpus PRIVATE Threads::Threads)
