// zlib's CRC-32. It is here so that the library needs nothing but the C and C++ runtimes.
#pragma once

#include <cstdint>
#include <string_view>

namespace edgegcn::detail {

uint32_t crc32(std::string_view bytes, uint32_t so_far = 0);

}  // namespace edgegcn::detail
