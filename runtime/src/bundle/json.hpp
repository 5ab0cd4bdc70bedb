// Checked access to a JSON file. Whatever is missing, of the wrong type or out of range is a storage error.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

namespace edgegcn::detail {

class Json {
 public:
  // `source` names the file in messages.
  static Json parse(const std::string& text, const std::string& source);

  // False for a key whose value is null, too.
  bool has(const std::string& key) const;
  Json operator[](const std::string& key) const;
  std::vector<std::string> keys() const;
  std::vector<Json> items(size_t least, size_t most) const;

  size_t integer(size_t least, size_t most) const;
  double number() const;
  bool flag() const;
  std::string text() const;
  // The position of this text among `names`.
  size_t one_of(std::initializer_list<const char*> names) const;

  [[noreturn]] void reject(const std::string& expected) const;

 private:
  Json(std::shared_ptr<const void> value, std::string where) : value_(std::move(value)), where_(std::move(where)) {}

  // Untyped, so that the JSON library, which is slow to compile, is seen by one source file.
  std::shared_ptr<const void> value_;
  std::string where_;
};

}  // namespace edgegcn::detail
