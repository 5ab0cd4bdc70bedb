// What the runtime remembers between processes. All of it can be made again, so no failure here is an error.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace edgegcn::detail {

class CacheEntry {
 public:
  // `key` holds all that the content depends on.
  CacheEntry(const char* kind, const std::string& key);

  // Nothing, if the entry is absent, damaged or another key's.
  std::optional<std::string> read() const;
  // Atomic. Returns whether it was stored, or another process is storing it.
  bool write(std::string_view content) const;

 private:
  std::string header(std::string_view content) const;

  std::string key_, folder_, path_;
};

}  // namespace edgegcn::detail
