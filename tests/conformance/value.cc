#include "tests/conformance/value.h"

namespace wick::test {
namespace {

constexpr std::string_view kHeader = "wick conformance 1\n";

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool finished() const { return ok_ && rest_.empty(); }

  Value Read() {
    Value value;
    value.tag = static_cast<Value::Tag>(Byte());
    switch (value.tag) {
      case Value::kNone:
        return value;
      case Value::kInteger:
        value.integer = static_cast<int64_t>(Number());
        return value;
      case Value::kReal:
        Take(sizeof value.real).copy(reinterpret_cast<char*>(&value.real), sizeof value.real);
        return value;
      case Value::kBytes:
        value.bytes = Take(Number());
        return seen_.emplace_back(value);
      case Value::kList:
        for (uint64_t left = Number(); left > 0 && ok_; left--) value.items.push_back(Read());
        return seen_.emplace_back(value);
      case Value::kRepeat:
        if (const uint64_t index = Number(); index < seen_.size()) return seen_[index];
    }
    ok_ = false;
    return value;
  }

 private:
  std::string_view Take(uint64_t count) {
    ok_ &= count <= rest_.size();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  uint8_t Byte() {
    const std::string_view taken = Take(1);
    return taken.empty() ? 0 : taken[0];
  }

  uint64_t Number() {
    const uint64_t byte = Byte();
    return byte < 128 ? byte : (byte & 127) | Number() << 7;
  }

  std::string_view rest_;
  std::vector<Value> seen_;
  bool ok_ = true;
};

}  // namespace

std::optional<Value> Decode(std::string_view file) {
  if (!file.starts_with(kHeader)) return std::nullopt;
  Reader reader(file.substr(kHeader.size()));
  Value value = reader.Read();
  if (!reader.finished()) return std::nullopt;
  return value;
}

}  // namespace wick::test
