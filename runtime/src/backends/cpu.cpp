#include "backends/cpu.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <fstream>

#include "failure.hpp"

namespace edgegcn::detail {

std::string cpu_name() {
  utsname system{};
  uname(&system);
  return concat(system.machine, " CPU");
}

size_t thread_count(const Options& options) {
  if (options.threads) return options.threads;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::string cores(const char* state) {
  std::string list;
  std::ifstream(concat("/sys/devices/system/cpu/", state)) >> list;
  return list;
}

}  // namespace edgegcn::detail
