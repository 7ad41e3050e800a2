ptspec_part(support PUBLIC ptspec::reference fmt::fmt nlohmann_json::nlohmann_json PRIVATE OpenSSL::Crypto)
