// What every function of the C interface does: null checks, and exceptions turned into statuses.
#pragma once

#include <new>

#include "failure.hpp"
#include "recognizer.hpp"

struct edgegcn_recognizer : edgegcn::detail::Recognizer {
  using Recognizer::Recognizer;
};

namespace edgegcn::detail {

// Keeps the message for edgegcn_last_error.
edgegcn_status report(edgegcn_status status, const char* message, ptrdiff_t clip = -1,
                      bool unavailable = false) noexcept;

// Throws what a callback gave to edgegcn_fail, if it failed.
void check_callback(edgegcn_status status);

template <typename Work>
edgegcn_status guarded(Work work) noexcept {
  try {
    work();
    return EDGEGCN_OK;
  } catch (const Unavailable& reason) {
    return report(reason.status, reason.what(), -1, true);
  } catch (const Failure& failure) {
    return report(failure.status, failure.what(), failure.clip);
  } catch (const std::bad_alloc&) {
    return report(EDGEGCN_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(EDGEGCN_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(EDGEGCN_INTERNAL_ERROR, "an exception of an unknown type");
  }
}

template <typename Type>
Type* required(Type* pointer, const char* name) {
  if (!pointer) fail(EDGEGCN_INPUT_ERROR, name, " is NULL");
  return pointer;
}

}  // namespace edgegcn::detail
