#include "backends/shared_library.hpp"

#include <dlfcn.h>

#include "failure.hpp"

namespace edgegcn::detail {

SharedLibrary::SharedLibrary(const char* product, const std::string& file) : handle_(dlopen(file.c_str(), RTLD_NOW)) {
  if (!handle_) throw Unavailable(concat(product, " cannot be loaded: ", dlerror()));
}

void* SharedLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (!found) fail(EDGEGCN_BACKEND_ERROR, dlerror());
  return found;
}

}  // namespace edgegcn::detail
