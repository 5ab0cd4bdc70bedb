#include "bundle/file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "failure.hpp"

namespace edgegcn::detail {

File::File(std::string path) : path_(std::move(path)) {
  struct stat status {};
  if (stat(path_.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) fail(EDGEGCN_STORAGE_ERROR, path_, " cannot be read: it is not a file");
    file_.reset(std::fopen(path_.c_str(), "rbe"));
  }
  if (!file_) fail(EDGEGCN_STORAGE_ERROR, path_, " cannot be read: ", std::strerror(errno));
  size_ = left_ = status.st_size;
}

std::string File::read(size_t most) {
  std::string bytes(std::min(most, left_), '\0');
  if (std::fread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    fail(EDGEGCN_STORAGE_ERROR, path_, " cannot be read to its end");
  }
  left_ -= bytes.size();
  return bytes;
}

}  // namespace edgegcn::detail
