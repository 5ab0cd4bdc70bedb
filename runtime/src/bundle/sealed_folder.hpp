// A bundle's folder. No byte of it is used before it has matched checksums.json.
#pragma once

#include <map>
#include <string>

#include "bundle/json.hpp"

namespace edgegcn::detail {

class SealedFolder {
 public:
  // Checks the format's version, and then every file. `listing` names the checksums' file, if that is unusual.
  explicit SealedFolder(std::string path, const char* listing = nullptr);

  std::string path_of(const std::string& name) const { return path_ + "/" + name; }
  // The files under one subfolder, by their paths from there.
  SealedFolder within(const std::string& name) const;
  // The same for two folders only if their files are.
  std::string fingerprint() const;
  bool lists(const std::string& name) const { return checksums_.count(name); }
  size_t size_of(const std::string& name) const { return listed(name).bytes; }
  // Checked again, since an update may have replaced the folder after it was opened.
  std::string read(const std::string& name) const;
  Json json(const std::string& name) const;

 private:
  struct Checksum {
    size_t bytes, crc32;
  };

  void require_known_format() const;
  void check(const std::string& name) const;
  const Checksum& listed(const std::string& name) const;
  void require_match(const std::string& name, const char* what, size_t expected, size_t found) const;

  std::string path_;
  std::map<std::string, Checksum> checksums_;
};

inline constexpr char kManifest[] = "manifest.json";

}  // namespace edgegcn::detail
