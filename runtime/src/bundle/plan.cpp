#include "bundle/plan.hpp"

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr size_t kMaxItems = 1 << 16, kMaxScratchBytes = size_t{1} << 40, kMaxThreads = 1024;
constexpr size_t kPointerAlignment = 16;  // The kernels are compiled to rely on it.

unsigned dimension(const Json& json, size_t most) { return static_cast<unsigned>(json.integer(1, most)); }

Kernel read_kernel(const Json& json) {
  return {json["name"].text(), json["cubin"].text(), json["ptx"].text(), dimension(json["threads"], kMaxThreads),
          static_cast<unsigned>(json["shared_bytes"].integer(0, INT32_MAX))};
}

size_t read_position(const Json& json, size_t end, size_t step, const char* within) {
  const size_t position = json.integer(0, INT64_MAX);
  if (position >= end || position % step) json.reject(concat("a position within ", within));
  return position;
}

Argument read_argument(const Json& json, size_t buffers, size_t weight_bytes) {
  using Kind = Argument::Kind;
  const auto kind = Kind(json["kind"].one_of({"keypoints", "logits", "scratch", "weights", "persons", "null"}));
  if (kind == Kind::scratch) return {kind, read_position(json["value"], buffers, 1, "scratch")};
  if (kind != Kind::weights) return {kind, 0};
  return {kind, read_position(json["value"], weight_bytes, kPointerAlignment, "the weights, and aligned")};
}

}  // namespace

Plan::Plan(const SealedFolder& folder, const std::string& file) {
  const Json plan = folder.json(file);
  weights = plan["weights"].text();
  const size_t weight_bytes = folder.size_of(weights);
  for (const Json& bytes : plan["scratch"].items(0, kMaxItems)) scratch.push_back(bytes.integer(1, kMaxScratchBytes));
  for (const Json& kernel : plan["kernels"].items(1, kMaxItems)) kernels.push_back(read_kernel(kernel));
  for (const Json& json : plan["launches"].items(1, kMaxItems)) {
    const std::vector<Json> grid = json["grid"].items(3, 3);
    Launch launch{read_position(json["kernel"], kernels.size(), 1, "kernels"),
                  dimension(grid[0], INT32_MAX),
                  dimension(grid[1], kMaxGridYZ),
                  dimension(grid[2], kMaxGridYZ),
                  json["per"].one_of({"person", "clip"}) == 0,
                  {}};
    for (const Json& argument : json["arguments"].items(0, kMaxArguments)) {
      launch.arguments.push_back(read_argument(argument, scratch.size(), weight_bytes));
    }
    launches.push_back(std::move(launch));
  }
}

}  // namespace edgegcn::detail
