#include "backends/shared_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "failure.hpp"

namespace edgegcn::detail {

SharedLibrary::SharedLibrary(const char* product, const std::string& file) {
  // A program may run on another machine than the one that built it, with the library in another folder.
  const std::string path = access(file.c_str(), F_OK) == 0 ? file : file.substr(file.rfind('/') + 1);
  handle_ = dlopen(path.c_str(), RTLD_NOW);
  if (!handle_) throw Unavailable(concat(product, " cannot be loaded: ", dlerror()));
}

void* SharedLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (!found) fail(EDGEGCN_BACKEND_ERROR, dlerror());
  return found;
}

}  // namespace edgegcn::detail
