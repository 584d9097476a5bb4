// Fuzzes the TFRecord and tf.Example readers. Arbitrary bytes must either parse
// or throw std::invalid_argument. A record that is written must read back
// unchanged, and must be rejected after any one of its bits is flipped.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/tfrecord/example_text.h"
#include "cc/core/tfrecord/tfrecord.h"

namespace bertprep {
namespace {

constexpr size_t kMaxSize = 1 << 20;

void Require(bool holds) {
  if (!holds) std::abort();
}

template <typename Body>
bool IsRefused(Body body) {
  try {
    body();
    return false;
  } catch (const std::invalid_argument&) {
    return true;
  }
}

std::string Delimited(int number, std::string_view bytes) {
  std::string field(1, static_cast<char>(number << 3 | 2));
  size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7) field += static_cast<char>(size | 0x80);
  return field.append(1, static_cast<char>(size)).append(bytes);
}

std::string ExampleOf(std::string_view feature) {
  return Delimited(1, Delimited(1, Delimited(1, "a") + Delimited(2, feature)));
}

void FuzzExample(std::string_view example) {
  IsExample(example);
  for (const auto& features : {std::vector<std::string>{"a"}, {"a", ""}}) {
    IsRefused([&] {
      ExampleText reader(features);
      const auto [bytes, holds_ids] = reader.Read(example);
      Require(holds_ids ? bytes.size() % sizeof(int32_t) == 0
                        : bytes.size() <= 2 * example.size());
    });
  }
}

void FuzzFraming(std::string_view input) {
  Buffer<char> written;
  AppendTfRecord(input, written);
  std::vector<char> file(written.span().begin(), written.span().end());
  const auto take = [&](size_t size) {
    std::string_view rest(file.data(), size);
    return TakeTfRecord(rest, kMaxSize);
  };
  const size_t place = static_cast<uint8_t>(input.back()) * file.size() / 256;
  Require(take(file.size()) == input && !take(place));
  file[place] = static_cast<char>(file[place] ^ 1 << (input.front() & 7));
  Require(IsRefused([&] { take(file.size()); }));
  IsRefused([&] { TakeTfRecord(input, kMaxSize); });
}

void Fuzz(std::string_view input) {
  if (input.empty() || input.size() > kMaxSize) return;
  FuzzFraming(input);
  FuzzExample(input);
  FuzzExample(ExampleOf(input));
  const std::string example = ExampleOf(Delimited(1, Delimited(1, input)));
  ExampleText reader(std::vector<std::string>{"a"});
  Require(IsExample(example) && reader.Read(example).bytes == input);
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
