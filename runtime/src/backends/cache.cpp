#include "backends/cache.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "bundle/crc32.hpp"
#include "failure.hpp"
#include "bundle/file.hpp"

namespace edgegcn::detail {
namespace {

std::string cache_root() {
  const char *chosen = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  if (chosen && *chosen) return chosen;
  if (home && *home) return concat(home, "/.cache");
  // A system service has no HOME.
  passwd user, *found = nullptr;
  char strings[4096];
  getpwuid_r(getuid(), &user, strings, sizeof strings, &found);
  return found ? concat(found->pw_dir, "/.cache") : "";
}

// False if another process holds the draft, or has published it since it was opened. The lock dies with its process.
bool claim(int file, const std::string& draft) {
  if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  struct stat opened {}, named {};
  return fstat(file, &opened) == 0 && stat(draft.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

// The file repeats its whole key, so its name needs no strong hash.
CacheEntry::CacheEntry(const char* kind, const std::string& key) : key_(concat(edgegcn_version(), "\n", key, "\n")) {
  if (const std::string root = cache_root(); !root.empty()) {
    folder_ = concat(root, "/edgegcn/", kind);
    path_ = concat(folder_, "/", crc32(key_));
  }
}

std::string CacheEntry::header(std::string_view content) const {
  const uint32_t crc = crc32(content);
  return key_ + std::string(reinterpret_cast<const char*>(&crc), sizeof crc);
}

std::optional<std::string> CacheEntry::read() const {
  try {
    File file(path_);
    const std::string found = file.read(header("").size());
    std::string content = file.read(file.size());
    if (found == header(content)) return content;
  } catch (const Failure&) {
  }
  return std::nullopt;
}

bool CacheEntry::write(std::string_view content) const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  const std::string whole = header(content).append(content);
  // One name, so that the drafts of killed processes cannot pile up.
  const std::string draft = path_ + ".partial";
  const int file = error ? -1 : open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (file < 0) return false;
  bool stored = true;
  if (claim(file, draft)) {
    stored = ftruncate(file, 0) == 0 &&
             ::write(file, whole.data(), whole.size()) == static_cast<ssize_t>(whole.size()) &&
             std::rename(draft.c_str(), path_.c_str()) == 0;
    if (!stored) unlink(draft.c_str());
  }
  return close(file) == 0 && stored;
}

}  // namespace edgegcn::detail
