#include "backends/backend.hpp"
#include "failure.hpp"
namespace edgegcn::detail {
const std::string& load_openvino(const Options&) { throw Unavailable("x"); }
}
