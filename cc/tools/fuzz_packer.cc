// Fuzzes reading and packing with arbitrary bytes as a corpus. The corpus must
// be refused, or be packed, padded and masked with no example too long and no
// token lost.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "cc/core/packing/packing.h"
#include "cc/core/packing/strategies.h"
#include "cc/core/packing/text_group.h"
#include "cc/core/reading/document_reader.h"
#include "cc/core/rows/preprocess.h"

namespace bertprep {
namespace {

constexpr int32_t kClsId = 1;
constexpr int32_t kSepId = 2;
constexpr size_t kSettingBytes = 4;

const CompiledVocab& TheVocab() {
  static const CompiledVocab compiled(
      "bertprep-vocab 1\nunk_id 0\ncls_id 1\nsep_id 2\nmask_id 3\n\n"
      "[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n##a\n##b\n.\n");
  return compiled;
}

void Require(bool holds) {
  if (!holds) std::abort();
}

void PadAndMaskAll(std::span<const int32_t> ids,
                   std::span<const int64_t> splits, size_t segment_count,
                   int64_t length, uint8_t choice) {
  const size_t rows = (splits.size() - 1) / segment_count;
  const MaskOptions masking{choice % 8,
                            (choice / 8 % 5) / 4.0,
                            {},
                            choice > 127,
                            /*dense_labels=*/false,
                            std::vector<double>(choice % 3, 1.0)};
  std::vector inputs(3, std::vector<int32_t>(rows * length));
  std::vector labels(2, std::vector<int32_t>(rows * masking.max_predictions));
  std::vector<float> weights(rows * masking.max_predictions);
  PadAndMask<int32_t>(TheVocab().vocab, ids, splits, segment_count, length,
                      {inputs[0], inputs[1], inputs[2]},
                      {masking, {choice}, {labels[0], labels[1], weights}});
  Require(std::reduce(inputs[1].begin(), inputs[1].end(), size_t{0}) ==
          ids.size() + rows * (segment_count + 1));
}

void Pack(const DocumentsView& documents, std::span<const uint8_t> settings) {
  constexpr std::string_view kStrategies[] = {
      "next_sentence", "full_sentences", "doc_sentences", "blocks",
      "lines",         "sentence_order", "packed"};
  const int64_t length = 5 + settings[2] % 32;
  const PackOptions options(kStrategies[settings[1] % 7], length, 0.5,
                            /*separates_blocks=*/settings[3] % 2 == 0);
  const size_t count = documents.document_splits.size() - 1;
  Kinship kinship = {{}, std::vector<int64_t>(count)};
  for (size_t i = 0; i < count; ++i) {
    kinship.families.push_back(
        static_cast<int64_t>(i / (1 + settings[2] / 32)));
  }
  const TextGroup group(documents, documents, kinship);
  const PackedGroup packed(group, options, /*shuffle=*/true,
                           Key().With(settings[3]));

  std::vector<int32_t> ids;
  std::vector<int64_t> splits = {0};
  for (size_t i = 0; i < packed.examples().size(); ++i) {
    packed.Append(i, {kSepId, kClsId}, ids, splits);
  }
  if (options.segment_count == 1 && options.strategy != Strategy::kLines) {
    const auto is_text = [](int32_t id) {
      return id != kSepId && id != kClsId;
    };
    Require(std::ranges::count_if(ids, is_text) ==
            std::ranges::count_if(documents.ids, is_text));
  }
  PadAndMaskAll(ids, splits, options.segment_count, length, settings[3]);
}

void Fuzz(std::span<const uint8_t> input) {
  if (input.size() < kSettingBytes) return;
  const std::string_view text(
      reinterpret_cast<const char*>(input.data()) + kSettingBytes,
      input.size() - kSettingBytes);
  Block block{text, 0, input[0] / 128, "corpus", (input[0] & 8) != 0};
  block.holds_ids = block.is_record && input[1] % 16 == 0;
  const bool splits = (input[0] & 16) != 0;
  ReadOptions options{static_cast<DocumentEnd>(input[0] % 3), splits, splits,
                      (input[0] & 32) != 0};
  if ((input[0] & 64) != 0) options.split = {false, 0.3};
  options.hashes_documents = true;
  TextCheck check{.skips_bad_bytes = input[1] >= 128};
  TokenizedDocuments read;
  try {
    read = ReadDocuments(TheVocab(), {&block, 1}, options, check);
  } catch (const std::invalid_argument&) {
    return;
  }
  // The reader accepted the corpus, so an exception from here on is a bug, and
  // is left to crash the fuzzer.
  Pack({read.pieces.ids.span(), read.sentence_splits, read.document_splits},
       input);
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({data, size});
  return 0;
}
