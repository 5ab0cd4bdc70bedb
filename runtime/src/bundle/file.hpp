// Reading a regular file. Anything else, such as a pipe that would block, is a storage error.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace edgegcn::detail {

class File {
 public:
  explicit File(std::string path);

  size_t size() const { return size_; }
  // The next `most` bytes, or as many as are left.
  std::string read(size_t most);

 private:
  std::string path_;
  size_t size_, left_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

}  // namespace edgegcn::detail
