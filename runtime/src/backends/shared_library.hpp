// A library that is opened only when its back end is chosen, so that a program starts where it is absent or broken.
#pragma once

#include <string>

namespace edgegcn::detail {

// It is never closed, because these libraries keep threads and global state.
class SharedLibrary {
 public:
  // `file` is a path, or a name for the system's loader. Throws `Unavailable`, with the loader's own message.
  SharedLibrary(const char* product, const std::string& file);

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace edgegcn::detail
