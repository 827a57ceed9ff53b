// The tree of values in a file of cases. generator/encoding.py describes the bytes.

#ifndef WICK_TESTS_CONFORMANCE_VALUE_H_
#define WICK_TESTS_CONFORMANCE_VALUE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace wick::test {

struct Value {
  enum Tag : uint8_t { kNone, kInteger, kReal, kBytes, kList, kRepeat };

  Tag tag = kNone;
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;  // Within the file.
  std::vector<Value> items;

  const Value& operator[](size_t index) const { return items.at(index); }
};

// Gives nothing if `file` has another version or is damaged.
std::optional<Value> Decode(std::string_view file);

}  // namespace wick::test

#endif  // WICK_TESTS_CONFORMANCE_VALUE_H_
