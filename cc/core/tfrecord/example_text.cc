#include "cc/core/tfrecord/example_text.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/tfrecord/example_fields.h"
#include "cc/core/tfrecord/wire.h"

namespace bertprep {
namespace {

constexpr size_t kMaxListedBytes = 200;

void RequireExample(bool is_well_formed) {
  if (!is_well_formed) {
    Refuse("not a tf.train.Example; write each record as one.");
  }
}

// Calls `body(name, feature)` for each feature of a serialized Example. Returns
// false if the bytes are malformed.
template <typename Body>
bool ForEachFeature(std::string_view example, Body body) {
  const auto read_entry = [&](std::string_view entry) {
    std::string_view name;
    std::string_view feature;
    const bool is_whole = wire::ForEachField(entry, [&](wire::Field field) {
      if (field.number == kEntryKey) name = field.bytes;
      if (field.number == kEntryValue) feature = field.bytes;
      return field.is_delimited && field.number <= kEntryValue;
    });
    if (is_whole) body(name, feature);
    return is_whole;
  };
  return wire::ForEachMessage(example, kFeatures, [&](std::string_view all) {
    return wire::ForEachMessage(all, kEntry, read_entry);
  });
}

// Returns the feature called `name`, or refuses the example if it has none. If
// the name repeats, the last counts, as in protobuf's maps.
std::string_view FindFeature(std::string_view example, std::string_view name) {
  std::optional<std::string_view> found;
  RequireExample(ForEachFeature(example, [&](auto own_name, auto feature) {
    if (own_name == name) found = feature;
  }));
  if (found) return *found;
  std::string names;
  ForEachFeature(example, [&](auto own_name, auto /*feature*/) {
    if (names.size() > kMaxListedBytes) return;
    names.append(names.empty() ? "" : ", ").append(Quoted(own_name));
  });
  Refuse("there is no feature ", Quoted(name), ", only [", names,
         "]; name the one that holds text with text_field=.");
}

// Returns which list a feature has, or nullopt if it is malformed or has lists
// of several kinds.
std::optional<ListKind> KindOf(std::string_view feature) {
  ListKind kind = kNoList;
  const bool is_whole = wire::ForEachField(feature, [&](wire::Field list) {
    if (list.number > kInt64List) return true;
    const auto own = static_cast<ListKind>(list.number);
    const ListKind earlier = std::exchange(kind, own);
    return list.is_delimited && (earlier == kNoList || earlier == own);
  });
  return is_whole ? std::optional(kind) : std::nullopt;
}

bool AppendStrings(std::string_view list, std::string& text) {
  return wire::ForEachMessage(list, kListValues, [&](std::string_view value) {
    if (!text.empty() && !value.empty()) text += '\n';
    text += value;
    return true;
  });
}

// Appends the values of an Int64List as int32 bytes. Protobuf allows them to be
// packed in one field, or to have a field each.
bool AppendIds(std::string_view list, std::string_view name, std::string& ids) {
  return wire::ForEachField(list, [&](wire::Field field) {
    while (field.number == kListValues && !field.bytes.empty()) {
      const std::optional<uint64_t> varint = wire::TakeVarint(field.bytes);
      if (!varint || field.is_fixed) return false;
      const auto id = static_cast<int64_t>(*varint);
      if (!std::in_range<int32_t>(id)) {
        Refuse(Quoted(name), " holds ", id, "; each id must be an int32.");
      }
      const auto bytes =
          std::bit_cast<std::array<char, 4>>(static_cast<int32_t>(id));
      ids.append(bytes.data(), bytes.size());
    }
    return true;
  });
}

}  // namespace

bool IsExample(std::string_view bytes) {
  bool has_values = false;
  const bool is_whole = ForEachFeature(bytes, [&](auto /*name*/, auto feature) {
    has_values |= KindOf(feature).value_or(kNoList) != kNoList;
  });
  return is_whole && has_values;
}

ExampleText::Document ExampleText::Read(std::string_view example) {
  document_.clear();
  bool holds_ids = false;
  for (const std::string& name : features_) {
    const std::string_view feature = FindFeature(example, name);
    const std::optional<ListKind> known_kind = KindOf(feature);
    RequireExample(known_kind.has_value());
    const ListKind kind = known_kind.value_or(kNoList);
    holds_ids = kind == kInt64List;
    if (kind == kFloatList || (holds_ids && features_.size() > 1)) {
      Refuse(Quoted(name), " holds ", holds_ids ? "integers" : "floats",
             "; it must hold strings, or ids if it is the only text_field.");
    }
    RequireExample(wire::ForEachMessage(feature, kind, [&](auto list) {
      return holds_ids ? AppendIds(list, name, document_)
                       : AppendStrings(list, document_);
    }));
  }
  return {document_, holds_ids};
}

}  // namespace bertprep
