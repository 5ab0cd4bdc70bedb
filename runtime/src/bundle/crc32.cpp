#include "bundle/crc32.hpp"

#include <array>
#include <cstring>

namespace edgegcn::detail {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bundles are little-endian");

// kTables[n][byte] is the remainder of that byte followed by n zero bytes, so that a step takes eight bytes.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

uint32_t crc32(std::string_view bytes, uint32_t so_far) {
  uint32_t crc = ~so_far;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    uint64_t word;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
    for (int at = 0; at < 8; ++at) crc ^= kTables[7 - at][(word >> 8 * at) & 0xFF];
  }
  for (unsigned char byte : bytes) crc = (crc >> 8) ^ kTables[0][(crc ^ byte) & 0xFF];
  return ~crc;
}

}  // namespace edgegcn::detail
