#include "bundle/sealed_folder.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "bundle/crc32.hpp"
#include "failure.hpp"
#include "bundle/file.hpp"

namespace edgegcn::detail {
namespace {

constexpr char kChecksums[] = "checksums.json";
constexpr size_t kNewestFormat = 3;
constexpr size_t kMaxJsonBytes = 16 << 20;
constexpr size_t kChunkBytes = 64 << 10;

void require_small(const std::string& path, size_t bytes) {
  if (bytes > kMaxJsonBytes) {
    fail(EDGEGCN_STORAGE_ERROR, path, " is damaged: it has ", bytes, " bytes; the limit is ", kMaxJsonBytes);
  }
}

Json unchecked_json(const std::string& path) {
  File file(path);
  require_small(path, file.size());
  return Json::parse(file.read(file.size()), path);
}

bool is_absent(const std::string& path) {
  return access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool stays_inside(const std::string& name) {
  return name[0] != '/' && name.find('\0') == name.npos && ("/" + name + "/").find("/../") == name.npos;
}

// Empty if it leads nowhere, which opening it then reports.
std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : "";
}

void refuse_link_outside(const std::string& folder, const std::string& path) {
  if (const std::string real = real_path(path); !real.empty() && real.rfind(real_path(folder) + "/", 0) != 0) {
    fail(EDGEGCN_STORAGE_ERROR, path, " is a link that leads outside ", folder,
         "; copy the file itself, as cp -L does");
  }
}

}  // namespace

SealedFolder::SealedFolder(std::string path, const char* listing) : path_(std::move(path)) {
  if (!listing) listing = kChecksums;
  for (const char* name : {kManifest, listing}) refuse_link_outside(path_, path_of(name));
  require_known_format();
  const Json checksums = unchecked_json(path_of(listing));
  for (const std::string& name : checksums.keys()) {
    if (!stays_inside(name)) fail(EDGEGCN_STORAGE_ERROR, path_, " is damaged: the path '", name, "' leads outside it");
    refuse_link_outside(path_, path_of(name));
    const Json entry = checksums[name];
    checksums_[name] = {entry["bytes"].integer(0, INT64_MAX), entry["crc32"].integer(0, UINT32_MAX)};
    check(name);
  }
}

// Before the checksums, which a newer format may keep in another way.
void SealedFolder::require_known_format() const {
  const std::string manifest = path_of(kManifest);
  if (is_absent(path_)) fail(EDGEGCN_STORAGE_ERROR, path_, " does not exist; expected an edgegcn bundle");
  if (is_absent(manifest)) {
    fail(EDGEGCN_STORAGE_ERROR, path_, " is not an edgegcn bundle: expected a folder with ", kManifest);
  }
  const Json stamp = unchecked_json(manifest);
  if (!stamp.has("format") || stamp["format"].text() != "edgegcn-bundle") {
    fail(EDGEGCN_STORAGE_ERROR, manifest, " is not an edgegcn bundle");
  }
  if (const size_t version = stamp["version"].integer(1, INT64_MAX); version > kNewestFormat) {
    fail(EDGEGCN_STORAGE_ERROR, manifest, " has bundle format ", version, ", but edgegcn ", edgegcn_version(),
         " reads formats up to ", kNewestFormat, ": upgrade edgegcn");
  }
}

SealedFolder SealedFolder::within(const std::string& name) const {
  SealedFolder view = *this;
  view.path_ = path_of(name);
  view.checksums_.clear();
  const std::string prefix = name + "/";
  for (const auto& [file, checksum] : checksums_) {
    if (file.rfind(prefix, 0) == 0) view.checksums_[file.substr(prefix.size())] = checksum;
  }
  if (view.checksums_.empty()) {
    fail(EDGEGCN_STORAGE_ERROR, path_of(kChecksums), " is damaged: it lists nothing in ", name);
  }
  return view;
}

std::string SealedFolder::fingerprint() const {
  std::string all;
  for (const auto& [name, checksum] : checksums_) all += concat(name, " ", checksum.bytes, " ", checksum.crc32, "\n");
  return all;
}

void SealedFolder::check(const std::string& name) const {
  File file(path_of(name));
  require_match(name, "size", listed(name).bytes, file.size());
  uint32_t crc = 0;
  for (size_t at = 0; at < file.size(); at += kChunkBytes) crc = crc32(file.read(kChunkBytes), crc);
  require_match(name, "CRC-32", listed(name).crc32, crc);
}

std::string SealedFolder::read(const std::string& name) const {
  const Checksum& expected = listed(name);
  std::string bytes = File(path_of(name)).read(expected.bytes);
  require_match(name, "size", expected.bytes, bytes.size());
  require_match(name, "CRC-32", expected.crc32, crc32(bytes));
  return bytes;
}

Json SealedFolder::json(const std::string& name) const {
  require_small(path_of(name), size_of(name));
  return Json::parse(read(name), path_of(name));
}

const SealedFolder::Checksum& SealedFolder::listed(const std::string& name) const {
  const auto found = checksums_.find(name);
  if (found == checksums_.end()) {
    fail(EDGEGCN_STORAGE_ERROR, path_of(kChecksums), " is damaged: it does not list ", name);
  }
  return found->second;
}

void SealedFolder::require_match(const std::string& name, const char* what, size_t expected, size_t found) const {
  if (found != expected) {
    fail(EDGEGCN_STORAGE_ERROR, path_of(name), " is damaged: ", kChecksums, " expects a ", what, " of ", expected,
         ", found ", found);
  }
}

}  // namespace edgegcn::detail
