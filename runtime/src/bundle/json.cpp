#include "bundle/json.hpp"

#include <nlohmann/json.hpp>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

const nlohmann::json& typed(const std::shared_ptr<const void>& value) {
  return *static_cast<const nlohmann::json*>(value.get());
}

}  // namespace

Json Json::parse(const std::string& text, const std::string& source) {
  try {
    return {std::make_shared<nlohmann::json>(nlohmann::json::parse(text)), source + " is damaged: $"};
  } catch (const nlohmann::json::exception& error) {
    fail(EDGEGCN_STORAGE_ERROR, source, " is damaged: expected JSON (", error.what(), ")");
  }
}

void Json::reject(const std::string& expected) const { fail(EDGEGCN_STORAGE_ERROR, where_, ": expected ", expected); }

bool Json::has(const std::string& key) const {
  const auto found = typed(value_).find(key);
  return found != typed(value_).end() && !found->is_null();
}

Json Json::operator[](const std::string& key) const {
  if (!has(key)) reject(concat("an object with '", key, "'"));
  return {{value_, &typed(value_)[key]}, concat(where_, ".", key)};
}

std::vector<std::string> Json::keys() const {
  if (!typed(value_).is_object()) reject("an object");
  std::vector<std::string> keys;
  for (const auto& item : typed(value_).items()) keys.push_back(item.key());
  return keys;
}

std::vector<Json> Json::items(size_t least, size_t most) const {
  const auto& list = typed(value_);
  if (!list.is_array() || list.size() < least || list.size() > most) {
    reject(concat("a list of ", least, " to ", most, " items"));
  }
  std::vector<Json> items;
  for (const auto& item : list) items.push_back({{value_, &item}, concat(where_, "[", items.size(), "]")});
  return items;
}

size_t Json::integer(size_t least, size_t most) const {
  const auto& value = typed(value_);
  if (!value.is_number_unsigned() || value.get<uint64_t>() < least || value.get<uint64_t>() > most) {
    reject(concat("a whole number from ", least, " to ", most));
  }
  return value.get<size_t>();
}

double Json::number() const {
  if (!typed(value_).is_number()) reject("a number");
  return typed(value_).get<double>();
}

bool Json::flag() const {
  if (!typed(value_).is_boolean()) reject("true or false");
  return typed(value_).get<bool>();
}

std::string Json::text() const {
  const auto* text = typed(value_).get_ptr<const std::string*>();
  if (!text || text->find('\0') != std::string::npos) reject("text");
  return *text;
}

size_t Json::one_of(std::initializer_list<const char*> names) const {
  const std::string found = text();
  std::string known;
  for (size_t index = 0; index < names.size(); ++index) {
    if (found == names.begin()[index]) return index;
    append(known, ", ", names.begin()[index]);
  }
  reject("one of: " + known);
}

}  // namespace edgegcn::detail
