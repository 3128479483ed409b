#include "hlo/stablehlo/annotation_reader.h"

#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/tree.h"
#include "hlo/proto/sharding.h"
#include "hlo/stablehlo/names.h"
#include "hlo/text/parser.h"

namespace hlopipe::stablehlo_internal {
namespace {

// No `OpSharding` starts with a brace, and the empty one is `replicated`.
absl::StatusOr<Sharding> ParseEitherForm(Context& context,
                                         std::string_view text) {
  if (absl::StripLeadingAsciiWhitespace(text).starts_with('{'))
    return ParseSharding(context, text);
  xla::OpSharding proto;
  if (!proto.ParseFromString(text))
    return InvalidArgument("it is neither HLO text nor an OpSharding");
  return ShardingFromProto(context, proto);
}

std::string_view NameInAudit(const mir::Op& op) {
  const Attr symbol = op.Find("sym_name");
  const std::string_view name =
      symbol != nullptr ? symbol->text : NameIn(op.location);
  return name.empty() ? op.name->text : name;
}

}  // namespace

AnnotationReader::AnnotationReader(const mir::Tree& tree, Module& module,
                                   const ReadStableHloOptions& options)
    : context_(module.context()),
      options_(options),
      locations_(tree, context_, module.mutable_config().stack_frames),
      hints_(tree.num_attributes()) {}

Annotations AnnotationReader::Read(const AttributeReader& attributes,
                                   mir::Location location) {
  if (attributes.attributes().empty()) return {locations_.Of(location)};
  return {locations_.Of(location), Hints(attributes),
          ShardingAmong(attributes)};
}

Sharding AnnotationReader::ShardingAmong(const AttributeReader& attributes) {
  const Sharding classic = ClassicSharding(attributes, kSharding);
  // Our exporter writes both, and the note of the classic one may say more.
  const Sharding first =
      classic.leaves().empty() ? classic : classic.leaves()[0];
  const Attr sharding = attributes.Find(kShardySharding);
  if (sharding != nullptr && first.metadata().empty())
    return shardy_.Classic(attributes, sharding);
  return classic.empty() ? ClassicSharding(attributes, carried::kHiddenSharding)
                         : classic;
}

AttributeSet AnnotationReader::Hints(const AttributeReader& attributes) {
  const Attr dictionary = attributes.Find(kHints, AttrKind::kDictionary);
  if (dictionary == nullptr) return {};
  AttributeSet& known = hints_[dictionary->id];
  if (known.empty()) known = ConvertHints(dictionary);
  return known;
}

AttributeSet AnnotationReader::ConvertHints(Attr dictionary) {
  absl::InlinedVector<AttributeSet::Entry, 8> entries;
  for (const auto& [key, value] : dictionary->fields) {
    if (value->kind == AttrKind::kString) {
      entries.emplace_back(key, value->text);
    } else if (value->kind == AttrKind::kInteger && value->type != nullptr &&
               value->type->element == ElementType::kPred) {
      entries.emplace_back(key, value->integer != 0 ? "true" : "false");
    } else {
      Warn(absl::StrCat("the hint '", key,
                        "' is left out where it is no string and no boolean"));
    }
  }
  return AttributeSet::Get(context_, entries);
}

Sharding AnnotationReader::ClassicSharding(const AttributeReader& attributes,
                                           std::string_view name) {
  const Attr text = attributes.Find(name, AttrKind::kString);
  if (text == nullptr) return {};
  Sharding& known = shardings_[text->text];
  if (!known.empty()) return known;
  const absl::StatusOr<Sharding> parsed = ParseEitherForm(context_, text->text);
  if (parsed.ok()) return known = *parsed;
  attributes.Fail(WithContext(parsed.status(), name));
  return {};
}

void AnnotationReader::ReportEliminated(mir::NamedAttributes attributes,
                                        const mir::Op& op) {
  const Attr hints = mir::Find(attributes, kHints);
  if (!options_.on_eliminated || hints == nullptr ||
      hints->kind != AttrKind::kDictionary)
    return;
  ReportEliminated(ConvertHints(hints), op);
}

void AnnotationReader::ReportEliminated(AttributeSet hints, const mir::Op& op) {
  if (!options_.on_eliminated) return;
  const std::string_view name = NameInAudit(op);
  for (const auto& [key, value] : hints)
    options_.on_eliminated({name, key.view(), value.view()});
}

void AnnotationReader::ReportOverridden(const mir::Op& op, std::string_view key,
                                        std::string_view winner,
                                        std::string_view loser) {
  if (options_.on_overridden && winner != loser)
    options_.on_overridden({NameInAudit(op), key, winner, loser});
}

void AnnotationReader::Warn(const std::string& message) {
  if (options_.warn && warnings_.insert(message).second)
    options_.warn(absl::StrCat(options_.file_name, ": ", message));
}

}  // namespace hlopipe::stablehlo_internal
