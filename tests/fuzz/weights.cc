// Gives the toy model a damaged weights file, both whole and in pieces. Each way must take it just
// when its start and its length are right, and the two must then give the same answers.

#include "tests/fuzz/source.h"
#include "tests/shim/toy_model.h"
#include "tests/support/status.h"

namespace wick::test {
namespace {

std::string DamagedFile(Source& source) {
  std::string file = source.OneIn(8) ? source.ConsumeRandomLengthString(200) : ToyFile();
  while (!file.empty() && source.ConsumeBool()) {
    file[source.Below(static_cast<int>(file.size()))] = source.ConsumeIntegral<char>();
  }
  if (source.OneIn(4)) file.resize(source.Below(200));
  return file;
}

wick_status_t LoadUnevenly(Source& source, std::string_view file, Weights& weights) {
  Loader loader;
  wick_status_t status = wick_loader_create(ToyProgram(), Out(loader));
  while (status == WICK_OK && !file.empty()) {
    const std::string_view part = file.substr(0, source.OneIn(8) ? 0 : 1 + source.Below(70));
    const std::vector<char> piece(part.begin(), part.end());
    status = wick_loader_write(loader.get(), piece.data(), piece.size());
    file.remove_prefix(part.size());
  }
  return status == WICK_OK ? wick_loader_finish(loader.get(), Out(weights)) : status;
}

void Load(Source& source, TestAllocator& allocator) {
  const std::string file = DamagedFile(source);
  const bool sound = file.size() == ToyFile().size() &&
                     file.starts_with(ToyFile().substr(0, ToyProgram()->file_start_bytes));
  // At any alignment, and with nothing after it.
  const int shift = source.Below(8);
  std::vector<char> buffer(shift + file.size());
  file.copy(buffer.data() + shift, file.size());

  if (source.OneIn(4)) allocator.FailAfter(source.Below(64), 1 + source.Below(4));
  Weights whole, pieces;
  const wick_status_t statuses[] = {
      wick_weights_create(ToyProgram(), buffer.data() + shift, file.size(), Out(whole)),
      LoadUnevenly(source, file, pieces)};
  const bool starved = allocator.StopFailing();
  for (const wick_status_t status : statuses) {
    EXPECT_TRUE(status == (sound ? WICK_OK : WICK_INVALID_WEIGHTS) ||
                (starved && status == WICK_OUT_OF_MEMORY))
        << status << ": " << wick_last_error();
  }
  if (!whole || !pieces) return;

  ToyRun first, second;
  ASSERT_OK(first.On(MakeModel(whole)));
  ASSERT_OK(second.On(MakeModel(pieces)));
  for (size_t i = 0; i < first.outputs.size(); i++) {
    EXPECT_EQ(BytesOf(first.outputs[i].get()), BytesOf(second.outputs[i].get()));
  }
}

}  // namespace
}  // namespace wick::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t bytes) {
  return wick::test::Fuzz(data, bytes, wick::test::Load);
}
