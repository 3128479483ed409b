#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/suggest.h"
#include "hlo/ir/field.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/opcode.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/legacy.h"
#include "hlo/text/module_reader.h"
#include "hlo/text/recent_texts.h"
#include "hlo/text/record_text.h"
#include "hlo/text/unknown_text.h"

namespace hlopipe::text_internal {
namespace {

// What any instruction may have and is not a field.
enum Annotation : uint8_t {
  kMetadata,
  kFrontendAttributes,
  kSharding,
  kControlPredecessors
};
constexpr std::string_view kAnnotationKeys[] = {
    "metadata", "frontend_attributes", "sharding", "control-predecessors"};

std::optional<Field> FieldNamed(Opcode opcode, std::string_view key) {
  // The literal of a constant stands between its parentheses.
  if (opcode == Opcode::kConstant) return std::nullopt;
  for (const FieldUse& use : Info(opcode).fields) {
    if (Info(use.field).name == key) return use.field;
  }
  return std::nullopt;
}

std::optional<Field> CommonFieldNamed(std::string_view key) {
  for (Field field : kCommonFields) {
    if (Info(field).name == key) return field;
  }
  return std::nullopt;
}

// Whether some opcode has callees under that key.
bool IsCalleeKey(std::string_view key) {
  for (int i = 0; i < kNumFields; ++i) {
    const FieldInfo& info = Info(static_cast<Field>(i));
    if (info.name == key &&
        (info.kind == FieldKind::kCallee || info.kind == FieldKind::kCallees))
      return true;
  }
  return false;
}

std::string SuggestKey(Opcode opcode, std::string_view key) {
  std::vector<std::string_view> keys(std::begin(kAnnotationKeys),
                                     std::end(kAnnotationKeys));
  for (const FieldUse& use : Info(opcode).fields)
    keys.push_back(Info(use.field).name);
  for (Field field : kCommonFields) keys.push_back(Info(field).name);
  std::erase(keys, "");
  std::erase(keys, key);
  return DidYouMean(key, keys);
}

}  // namespace

// Most instructions end their line as a recent one did, and to recall that is
// several times faster than to read it.
void ModuleReader::ReadAttributes(const Scope& scope, Draft& draft) {
  if (scanner_.Peek() != ',') return;
  const std::string_view text = UpToNearby('\n', scanner_.rest());
  const char* const end = text.data() + text.size();
  // Other values than those in braces may go on in the next line.
  const bool may_recur = text.ends_with('}') && !draft.has_rare_opcode;
  auto& [known_text, known] =
      tails_.SlotFor(text, static_cast<size_t>(draft.opcode));
  if (may_recur && known.opcode == draft.opcode && known_text == text) {
    draft.given = known.given;
    draft.annotations = known.annotations;
    if (!known.properties.empty())
      draft.ResetProperties(context_, known.properties);
    scanner_.Seek(end);
  }
  while (scanner_.Eat(',')) {
    ReadAttribute(scope, draft);
    if (!may_recur || scanner_.position() != end) continue;
    if (const std::optional<Tail> tail = TailOf(draft)) {
      known_text = text;
      known = *tail;
    }
  }
}

// Nothing if the same text may mean something else in another instruction.
std::optional<ModuleReader::Tail> ModuleReader::TailOf(const Draft& draft) {
  if (!draft.callees.empty() || !draft.control_predecessors.empty() ||
      !draft.unknown_fields.empty())
    return std::nullopt;
  Tail tail = {draft.opcode, draft.given, {}, draft.annotations};
  if (draft.opcode != Opcode::kParameter && draft.opcode != Opcode::kConstant) {
    tail.properties = draft.properties.Build();
  } else if ((draft.given << std::size(kAnnotationKeys)).any()) {
    return std::nullopt;  // Its fields are mixed with its argument.
  }
  return tail;
}

void ModuleReader::ReadAttribute(const Scope& scope, Draft& draft) {
  const std::string_view key = scanner_.Key();
  if (!scanner_.ok() || ReadAnnotation(scope, key, draft)) return;
  const Opcode opcode = draft.written_opcode();
  std::optional<Field> field = FieldNamed(opcode, key);
  if (!field) field = CommonFieldNamed(key);
  if (!field) field = LegacyFieldNamed(opcode, key);
  // With `sine-start`, those of async-start itself.
  if (!field && key != "calls") field = FieldNamed(draft.opcode, key);
  if (field) {
    ReadField(*field, key, draft);
  } else {
    ReadRareAttribute(key, draft);
  }
}

void ModuleReader::MarkGiven(int index, std::string_view key, Draft& draft) {
  if (draft.given[index])
    scanner_.Refuse(key.data(), "the instruction has '", key, "' twice");
  draft.given[index] = true;
}

// Metadata is too varied for a cache, but neighbours often share it.
Metadata ModuleReader::ReadMetadata() {
  const char* const start = scanner_.Mark();
  if (!last_metadata_text_.empty() &&
      scanner_.rest().starts_with(last_metadata_text_)) {
    scanner_.Seek(start + last_metadata_text_.size());
  } else {
    last_metadata_ = Metadata::Get(context_, metadata_.Read(scanner_));
    last_metadata_text_ = {start, scanner_.position()};
  }
  return last_metadata_;
}

bool ModuleReader::ReadAnnotation(const Scope& scope, std::string_view key,
                                  Draft& draft) {
  const auto* found = absl::c_find(kAnnotationKeys, key);
  if (found == std::end(kAnnotationKeys)) return false;
  const auto annotation = static_cast<Annotation>(found - kAnnotationKeys);
  MarkGiven(kNumFields + annotation, key, draft);
  switch (annotation) {
    case kMetadata:
      draft.annotations.metadata = ReadMetadata();
      break;
    case kFrontendAttributes:
      draft.annotations.attributes = attribute_sets_.Get(
          scanner_, scanner_.PeekThrough('}'),
          [&] { return ReadAttributeSet(scanner_, context_); });
      break;
    case kSharding:
      draft.annotations.sharding =
          shardings_.Get(scanner_, scanner_.PeekThrough('}'),
                         [&] { return ReadSharding(scanner_, context_); });
      break;
    case kControlPredecessors:
      scanner_.List('{', '}', [&] {
        draft.control_predecessors.push_back(
            FindInstruction(scope, scanner_.Name("an instruction")));
      });
      break;
  }
  return true;
}

void ModuleReader::ReadField(Field field, std::string_view key, Draft& draft) {
  MarkGiven(static_cast<int>(field), key, draft);
  const FieldInfo& info = Info(field);
  const auto read_callee = [&] { draft.callees.push_back(ReadCallee()); };
  if (info.kind == FieldKind::kCallee) {
    const size_t position = info.default_value;
    if (position >= draft.callees.size()) draft.callees.resize(position + 1);
    draft.callees[position] = ReadCallee();
  } else if (info.kind != FieldKind::kCallees) {
    fields_.Read(field, draft.properties);
  } else if (key == info.name) {
    scanner_.List('{', '}', read_callee);
  } else {
    read_callee();  // A legacy key, which takes one.
  }
}

void ModuleReader::ReadRareAttribute(std::string_view key, Draft& draft) {
  // Older XLA repeats on `sine-done` what `sine-start` has said.
  const bool repeated = draft.wrapped && FieldNamed(*draft.wrapped, key);
  if (repeated || IsRedundantAttribute(draft.opcode, key) ||
      IsRedundantAttribute(draft.written_opcode(), key)) {
    std::string scratch;
    scanner_.RawValue(scratch);
  } else if (draft.opcode == Opcode::kCopyStart &&
             key == "is_cross_program_prefetch") {
    draft.properties.Set(field::kCrossProgramPrefetchIndex,
                         scanner_.Bool() ? 0 : -1);
  } else if (options_.allow_unknown) {
    KeepUnknownAttribute(key, draft);
  } else {
    scanner_.Refuse(key.data(), draft.spelling, " has no attribute '", key,
                    "' (--allow-unknown keeps it)",
                    SuggestKey(draft.written_opcode(), key));
  }
}

void ModuleReader::KeepUnknownAttribute(std::string_view key, Draft& draft) {
  std::string& kept = draft.unknown_fields;
  absl::StrAppend(&kept, kept.empty() ? "" : ", ", key, "=");
  const bool may_call = draft.opcode == Opcode::kUnknown;
  const char* const start = scanner_.Mark();
  std::string scratch;
  std::string value(scanner_.RawValue(scratch));
  // The short style has no '%' to tell a reference by.
  if (may_call && IsCalleeKey(key)) value = MarkReferences(value);
  kept += ReplaceReferences(value, [&](std::string_view name) {
    const auto found = computations_.find(name);
    if (may_call && found != computations_.end()) {
      draft.callees.push_back(found->second);
    } else {
      scanner_.Refuse(start, "cannot keep the unknown attribute '", key,
                      "': passes would not know that it needs '", name, "'");
    }
    return std::string(name);
  });
}

}  // namespace hlopipe::text_internal
