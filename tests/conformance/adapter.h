// Makes a Function of any C function, by converting each slot to its parameter's type.

#ifndef WICK_TESTS_CONFORMANCE_ADAPTER_H_
#define WICK_TESTS_CONFORMANCE_ADAPTER_H_

#include <concepts>
#include <list>
#include <optional>
#include <type_traits>
#include <utility>

#include "tests/conformance/functions.h"

namespace wick::test {

template <typename T>
concept Handle =
    std::same_as<T, AtenTensorHandle> || std::is_convertible_v<T, const wick_tensor_t*>;

template <typename T>
concept Half = std::same_as<T, wick_float16_t*> || std::same_as<T, wick_bfloat16_t*>;

template <typename T>
T* ScalarResult(Slot& slot, size_t bytes) {
  slot.scalar.assign(bytes, '\xA5');
  return reinterpret_cast<T*>(slot.scalar.data());
}

// Each lives as a temporary until the call is over. This one is a number, a string or a handle.
template <typename T>
class Parameter {
 public:
  explicit Parameter(Slot& slot) : slot_(slot) {}
  T Get() const {
    const Argument& argument = *slot_.argument;
    if constexpr (Handle<T>) {
      return reinterpret_cast<T>(slot_.tensor.get());
    } else if constexpr (std::same_as<T, const char*>) {
      return argument.text.c_str();
    } else {
      // As in Python, an integer may stand for a real, but not the other way round.
      EXPECT_TRUE(argument.kind == Argument::kInteger ||
                  (argument.kind == Argument::kReal && std::floating_point<T>));
      return argument.kind == Argument::kReal ? static_cast<T>(argument.real)
                                              : static_cast<T>(argument.integer);
    }
  }

 private:
  Slot& slot_;
};

// A list.
template <typename T>
  requires(!Handle<const T*> && !std::same_as<T, char>)
class Parameter<const T*> {
 public:
  explicit Parameter(Slot& slot) {
    for (Slot& item : slot.items) values_.push_back(items_.emplace_back(item).Get());
  }
  const T* Get() const { return values_.data(); }

 private:
  std::list<Parameter<T>> items_;
  std::vector<T> values_;
};

// An optional argument, or a result.
template <typename T>
  requires(!Handle<T*> && !std::is_const_v<T> && !Half<T*>)
class Parameter<T*> {
 public:
  explicit Parameter(Slot& slot) : slot_(slot) {}

  T* Get() {
    if (!slot_.argument) return Result();
    if (slot_.argument->kind == Argument::kNone) return nullptr;
    value_ = given_.emplace(slot_).Get();
    return &value_;
  }

 private:
  T* Result() {
    if constexpr (Handle<T>) return out_.emplace(slot_.tensor);
    return ScalarResult<T>(slot_, sizeof(T));
  }

  Slot& slot_;
  std::optional<Parameter<T>> given_;
  T value_ = {};
  std::optional<Out<Tensor>> out_;
};

// Results whose types are only declared.
template <typename T>
  requires Half<T>
class Parameter<T> {
 public:
  explicit Parameter(Slot& slot) : slot_(slot) {}
  T Get() const { return ScalarResult<std::remove_pointer_t<T>>(slot_, 2); }

 private:
  Slot& slot_;
};

// A list of optional tensors, though its type is that of an optional list.
template <>
class Parameter<const AtenTensorHandle**> {
 public:
  explicit Parameter(Slot& slot) : list_(slot) {}
  const AtenTensorHandle** Get() const { return const_cast<const AtenTensorHandle**>(list_.Get()); }

 private:
  Parameter<AtenTensorHandle* const*> list_;
};

template <>
class Parameter<AtenGeneratorOpaque**> {
 public:
  explicit Parameter(Slot& /*slot*/) {}
  static AtenGeneratorOpaque** Get() { return nullptr; }
};

// C and C++ know a handle's struct by different names, which the sanitizer takes for a mismatch.
template <typename... Types, size_t... i>
[[clang::no_sanitize("function")]] wick_status_t Spread(AOTITorchError (*function)(Types...),
                                                        std::vector<Slot>& slots,
                                                        std::index_sequence<i...> /*indices*/) {
  return function(Parameter<Types>(slots[i]).Get()...);
}

template <typename... Types>
wick_status_t Invoke(AOTITorchError (*function)(Types...), std::vector<Slot>& slots) {
  EXPECT_LE(slots.size(), sizeof...(Types)) << "too many arguments";
  slots.resize(sizeof...(Types));
  return Spread(function, slots, std::index_sequence_for<Types...>());
}

// One with no parameters returns a code, not a status.
inline wick_status_t Invoke(int32_t (*function)(), std::vector<Slot>& slots) {
  *ScalarResult<int32_t>(slots.emplace_back(), sizeof(int32_t)) = function();
  return WICK_OK;
}

template <auto function>
wick_status_t Adapt(std::vector<Slot>& slots) {
  return Invoke(function, slots);
}

}  // namespace wick::test

#endif  // WICK_TESTS_CONFORMANCE_ADAPTER_H_
