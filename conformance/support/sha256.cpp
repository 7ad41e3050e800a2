#include "conformance/support/sha256.h"

#include <openssl/evp.h>

#include <array>

#include "reference/support/error.h"
#include "reference/support/text.h"

namespace ptspec {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Fetched once: looking the algorithm up costs more than hashing a small tensor.
  static EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  if (!context_ || algorithm == nullptr ||
      EVP_DigestInit_ex(context_.get(), algorithm, nullptr) != 1) {
    throw Error::io("OpenSSL offers no SHA-256");
  }
}

void Sha256::update(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::hex_digest() {
  std::array<char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return to_hex({digest.data(), digest.size()});
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.hex_digest();
}

}  // namespace ptspec
