#include "hlo/io/detect_format.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "hlo/base/errors.h"
#include "hlo/io/format.h"
#include "hlo/io/wire.h"
#include "hlo/mlir/bytecode/jax_exported.h"
#include "hlo/mlir/bytecode/reader.h"
#include "hlo/mlir/text/parser.h"

namespace hlopipe {
namespace {

struct ForeignFile {
  std::string_view magic;
  std::string_view kind;
  std::string_view advice;
  std::string_view member =
      {};  // A part of the name of an archive's first file.
};

constexpr std::string_view kArraysAdvice =
    ", not a program; arrays go to hlo-run's --inputs";
constexpr std::string_view kKerasAdvice =
    "; export a Keras model as a SavedModel, with model.export(folder)";
constexpr std::string_view kUnpackAdvice = "; unpack it first";

constexpr ForeignFile kForeignFiles[] = {
    {"\x93NUMPY", "a NumPy array", kArraysAdvice},
    {"PK\x03\x04", "an .npz archive", kArraysAdvice, ".npy"},
    {"PK\x03\x04", "a .keras archive", kKerasAdvice, "metadata.json"},
    {"PK\x03\x04", "a zip archive", kUnpackAdvice},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", kUnpackAdvice},
    {"\xFD\x37zXZ", "compressed with xz", kUnpackAdvice},
    {"BZh91AY", "compressed with bzip2", kUnpackAdvice},
    {"\x89HDF", "an HDF5 file", kKerasAdvice},
    {"version https://git-lfs", "a Git LFS pointer",
     "; fetch the file with 'git lfs pull'"},
    {"<!DOCTYPE html", "a web page", "; download the raw file"},
    {"digraph ", "a Graphviz picture", "; use the dump in text or as a proto"},
};

// A binary message is known by the field numbers that lead to its first opcode
// or op type. Text cannot match: it never holds the tag of field 2.
struct Signature {
  Content content;
  std::string_view path;
};

// The deepest first, since a NodeDef begins as an HloModuleProto does.
constexpr Signature kSignatures[] = {
    {Content::kHloSnapshot, "\1\1\3\2\2"}, {Content::kHloProto, "\1\3\2\2"},
    {Content::kSavedModel, "\2\2\1\2"},    {Content::kHloModuleProto, "\3\2\2"},
    {Content::kMetaGraphDef, "\2\1\2"},    {Content::kGraphDef, "\1\2"},
    {Content::kHloModuleProto, "\2"},  // Ends before its first instruction.
};

// A text proto is known by its first field.
struct TextSignature {
  Content content;
  std::string_view fields;
};

constexpr TextSignature kTextSignatures[] = {
    {Content::kHloModuleProto,
     "name entry_computation_name entry_computation_id computations "
     "host_program_shape id"},
    {Content::kHloProto, "hlo_module"},
    {Content::kHloSnapshot, "hlo"},
    {Content::kGraphDef, "node library versions version debug_info"},
    {Content::kMetaGraphDef, "meta_info_def graph_def"},
    {Content::kSavedModel, "saved_model_schema_version meta_graphs"},
};

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
}

std::optional<std::string_view> FirstPayload(std::string_view message,
                                             uint32_t number) {
  // What tells a format comes early, and a large file should stay unread.
  constexpr int kMaxFields = 64;
  WireReader reader(message);
  for (int i = 0; i < kMaxFields; ++i) {
    const std::optional<WireField> field = reader.Next();
    if (!field) break;
    if (field->HasPayload(number)) return field->payload;
  }
  return std::nullopt;
}

bool Matches(std::string_view contents, const Signature& signature) {
  for (const char number : signature.path) {
    contents = FirstPayload(contents, number).value_or("");
  }
  return !contents.empty() && absl::c_all_of(contents, IsWordCharacter);
}

bool LooksBinary(std::string_view contents) {
  const std::string_view head = contents.substr(0, 512);
  const auto is_control = [](char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  };
  // A stray control character in text is for its parser to point at.
  return absl::c_count_if(head, is_control) * 32 > std::ssize(head);
}

// Drops white space, and the comments of HLO and text protos.
std::string_view SkipBlank(std::string_view text) {
  while (true) {
    text = absl::StripLeadingAsciiWhitespace(text);
    const bool to_line_end = text.starts_with('#') || text.starts_with("//");
    if (!to_line_end && !text.starts_with("/*")) return text;
    const size_t end =
        to_line_end ? text.find_first_of("\r\n") : text.find("*/");
    if (end == text.npos) return "";
    text.remove_prefix(end + (to_line_end ? 1 : 2));
  }
}

std::string_view FirstWord(std::string_view text) {
  return text.substr(0,
                     absl::c_find_if_not(text, IsWordCharacter) - text.begin());
}

// `node { name: ...` is one, but a computation `node { x = ...` is not.
bool IsTextProto(std::string_view text) {
  while (true) {
    text = SkipBlank(text.substr(FirstWord(text).size()));
    if (text.empty() || text.starts_with(':') || text.starts_with('}')) {
      return true;
    }
    if (!text.starts_with('{') && !text.starts_with('<')) return false;
    text = SkipBlank(text.substr(1));
  }
}

absl::StatusOr<Format> DetectText(std::string_view contents) {
  const std::string_view text = SkipBlank(contents);
  if (absl::StripLeadingAsciiWhitespace(contents).empty()) {
    return InvalidArgument("the input is empty but for white space");
  }
  if (mir::LooksLikeMlirText(contents)) return Format{Content::kStableHlo};
  const std::string_view word = FirstWord(text);
  if (word.empty() || !IsTextProto(text)) return Format{};
  for (const TextSignature& signature : kTextSignatures) {
    for (const std::string_view field : absl::StrSplit(signature.fields, ' ')) {
      if (field == word) return Format{signature.content, true};
    }
  }
  if (word == "feed" || word == "fetch") {
    return InvalidArgument(
        "this is a tf2xla Config; give it as --config, beside its graph");
  }
  return Format{};
}

bool IsDumpedModule(std::string_view name) {
  return name.ends_with(".hlo") || name.ends_with(".hlo.pb") ||
         name.ends_with("_optimizations.txt") || name.ends_with(".mlir") ||
         name.ends_with(".mlirbc");
}

}  // namespace

absl::StatusOr<Format> DetectFormat(std::string_view contents) {
  if (mir::IsBytecode(contents)) return Format{Content::kStableHlo, false};
  if (mir::IsJaxExported(contents)) return Format{Content::kJaxExported, false};
  for (const ForeignFile& file : kForeignFiles) {
    if (contents.starts_with(file.magic) &&
        absl::StrContains(contents.substr(0, 256), file.member)) {
      return InvalidArgument("this is ", file.kind, file.advice);
    }
  }
  for (const Signature& signature : kSignatures) {
    if (Matches(contents, signature)) return Format{signature.content, false};
  }
  if (!LooksBinary(contents)) return DetectText(contents);
  return InvalidArgument(
      "this is binary data, but not an HloModuleProto, HloProto, HloSnapshot, "
      "MLIR bytecode, JAX Exported, GraphDef or SavedModel; if it is one, it "
      "is truncated or damaged");
}

absl::StatusOr<Format> ResolveFormat(std::string_view name,
                                     std::string_view contents) {
  if (name == "hlo") return Format{};
  absl::StatusOr<Format> detected = DetectFormat(contents);
  if (name == "auto") return detected;
  if (name == "stablehlo") {
    return detected.ok() && detected->is_stablehlo()
               ? *detected
               : Format{Content::kStableHlo};
  }
  const bool is_graph = name == "graph-pb" || name == "graph-pbtxt";
  if (!is_graph && name != "pb" && name != "pbtxt") {
    return InvalidArgument("the format '", name, "' is not one of ",
                           kFormatNames);
  }
  Format format = {is_graph ? Content::kGraphDef : Content::kHloModuleProto,
                   name.ends_with("txt")};
  if (detected.ok() &&
      (is_graph ? detected->is_graph() : detected->is_hlo_proto())) {
    format.content = detected->content;
  }
  return format;
}

bool IsSavedModelFolder(std::string_view folder) {
  std::error_code ignored;
  const std::filesystem::path path(folder);
  return exists(path / "saved_model.pb", ignored) ||
         exists(path / "saved_model.pbtxt", ignored);
}

absl::Status FolderError(std::string_view folder) {
  std::vector<std::string> modules;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (IsDumpedModule(entry->path().native()))
      modules.push_back(entry->path());
  }
  if (modules.empty()) {
    return InvalidArgument(
        folder, ": this is a folder, and no SavedModel; name a file in it");
  }
  const auto rank = [](std::string_view path) {
    return std::tuple(!absl::StrContains(path, "before_optimizations"), path);
  };
  const std::string& example = *std::ranges::min_element(modules, {}, rank);
  return InvalidArgument(folder,
                         ": this is a folder of dumps; name one of its "
                         "modules, such as ",
                         example);
}

}  // namespace hlopipe
