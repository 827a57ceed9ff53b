// Calls a function of the ABI by its name.

#ifndef WICK_TESTS_CONFORMANCE_FUNCTIONS_H_
#define WICK_TESTS_CONFORMANCE_FUNCTIONS_H_

#include <map>
#include <string_view>
#include <vector>

#include "tests/conformance/case.h"

namespace wick::test {

// What one parameter is given, or what comes back through it.
struct Slot {
  const Argument* argument = nullptr;  // NULL for a result.
  Tensor tensor;
  std::vector<Slot> items;   // A list's.
  std::vector<char> scalar;  // The bytes of a result that is no tensor.
};

// Takes a slot for each argument. The parameters left over are results, and it adds their slots.
using Function = wick_status_t (*)(std::vector<Slot>& slots);

const std::map<std::string_view, Function>& AllFunctions();

}  // namespace wick::test

#endif  // WICK_TESTS_CONFORMANCE_FUNCTIONS_H_
