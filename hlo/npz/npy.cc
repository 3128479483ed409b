#include "hlo/npz/npy.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/byte_reader.h"
#include "hlo/ir/limits.h"

namespace hlopipe::npz_internal {
namespace {

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<DimVector> shape;
};

// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  absl::StatusOr<Header> Read() {
    Header header;
    bool ok = Take("{");
    while (ok && !Take("}")) {
      const std::optional<std::string_view> key = String();
      ok = Take(":");
      if (key == "descr") {
        if (Take("[")) return Unimplemented("it holds records, not numbers");
        header.descr = String();
      } else if (key == "fortran_order") {
        header.fortran_order = Take("True");
        ok &= *header.fortran_order || Take("False");
      } else {
        header.shape = Sizes();
        ok &= key == "shape";
      }
      Take(",");
    }
    if (!ok || !header.descr || !header.fortran_order || !header.shape)
      return InvalidArgument("its .npy header is damaged");
    return header;
  }

 private:
  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::optional<std::string_view> String() {
    const char quote = Take("'") ? '\'' : Take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) return std::nullopt;
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::optional<DimVector> Sizes() {
    if (!Take("(")) return std::nullopt;
    DimVector sizes;
    while (!Take(")")) {
      const auto [end, error] = std::from_chars(
          rest_.data(), rest_.data() + rest_.size(), sizes.emplace_back());
      if (error != std::errc() || sizes.size() > kMaxRank) return std::nullopt;
      rest_.remove_prefix(end - rest_.data());
      Take("L");  // Python 2 wrote it.
      Take(",");
    }
    return sizes;
  }

  std::string_view rest_;
};

// Consumes the header from the front of `file`.
absl::StatusOr<Header> ReadHeader(std::string_view& file) {
  if (!absl::ConsumePrefix(&file, kNpyMagic))
    return InvalidArgument("it is not an .npy array");
  ByteReader reader(file);
  const uint64_t version = reader.Number(1);
  reader.Skip(1);
  const std::string_view text =
      reader.Bytes(reader.Number(version == 1 ? 2 : 4));
  if (!reader.ok()) return InvalidArgument("its .npy header is cut short");
  if (version < 1 || version > 3)
    return Unimplemented("version ", version, " of .npy is unknown");
  file = reader.rest();
  return HeaderReader(text).Read();
}

std::optional<ElementType> TypeWithCode(std::string_view code) {
  for (int i = 0; i < kNumElementTypes; ++i) {
    const auto type = static_cast<ElementType>(i);
    if (IsArrayType(type) && !IsRawInNumpy(type) && TypeCode(type) == code)
      return type;
  }
  return std::nullopt;
}

absl::Span<uint8_t> MutableBytes(Literal& array) {
  return {array.mutable_data<uint8_t>(), array.bytes().size()};
}

void SwapBytes(Literal& array) {
  const int width = ByteWidth(ComponentType(array.type()));
  const absl::Span<uint8_t> bytes = MutableBytes(array);
  for (uint8_t* item = bytes.begin(); item != bytes.end(); item += width)
    std::reverse(item, item + width);
}

Literal FromColumnMajor(ElementType type, Dims dims, std::string_view items) {
  Literal array = Literal::Uninitialized(type, dims);
  const int width = ByteWidth(type);
  DimVector index(dims.size(), 0), strides(dims.size(), width);
  for (size_t d = 1; d < dims.size(); ++d)
    strides[d] = strides[d - 1] * dims[d - 1];
  for (int64_t i = 0, from = 0; i < array.element_count(); ++i) {
    std::memcpy(array.mutable_data() + i * width, items.data() + from, width);
    for (size_t d = dims.size(); d-- > 0; index[d] = 0) {
      from += strides[d];
      if (++index[d] < dims[d]) break;
      from -= strides[d] * dims[d];
    }
  }
  return array;
}

}  // namespace

bool IsRawInNumpy(ElementType type) {
  if (IsFloat(type)) return BitWidth(type) < 16 || type == ElementType::kBF16;
  return IsInteger(type) && BitWidth(type) < 8;
}

std::string TypeCode(ElementType type) {
  const char* kind = IsRawInNumpy(type) ? "V"
                     : IsComplex(type)  ? "c"
                     : IsFloat(type)    ? "f"
                     : IsSigned(type)   ? "i"
                     : IsUnsigned(type) ? "u"
                                        : "b";
  return absl::StrCat(kind, ByteWidth(type));
}

absl::StatusOr<NpzArray> ReadNpy(std::string_view file) {
  HLOPIPE_ASSIGN_OR_RETURN(const Header header, ReadHeader(file));
  std::string_view code = *header.descr;
  const bool big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  // The Python package ml_dtypes saves its f8e5m2 with the code "f1".
  const bool is_raw = code == "V1" || code == "V2" || code == "f1";
  const std::optional<ElementType> type =
      TypeWithCode(is_raw ? absl::StrCat("u", code.substr(1)) : code);
  if (!type)
    return Unimplemented("HLO has no type like NumPy's '",
                         absl::CHexEscape(header.descr->substr(0, 32)), "'");
  const Dims dims = *header.shape;
  const int64_t count = CheckedElementCount(dims);
  if (count < 0 || file.size() != count * ByteWidth(*type))
    return InvalidArgument("its ", file.size(), " bytes are not an array of ",
                           *type, "[", absl::StrJoin(dims, ","), "]");
  Literal value = *header.fortran_order ? FromColumnMajor(*type, dims, file)
                                        : Literal::FromBytes(*type, dims, file);
  if (big_endian) SwapBytes(value);
  if (*type == ElementType::kPred) {
    for (uint8_t& byte : MutableBytes(value)) byte = byte != 0;
  }
  return NpzArray{.value = value, .is_raw = is_raw};
}

Literal FromRawItems(const Literal& items, ElementType type) {
  Literal value = Literal::FromBytes(type, items.dims(), items.bytes());
  if (const int unused = 8 - BitWidth(type); unused > 0) {
    for (uint8_t& byte : MutableBytes(value)) {
      const uint8_t top = byte << unused;
      byte =
          IsSigned(type) ? static_cast<int8_t>(top) >> unused : top >> unused;
    }
  }
  return value;
}

std::string NpyHeader(const NpzArray& array) {
  const Literal& value = array.value;
  std::string code = TypeCode(value.type());
  if (array.is_raw) code[0] = 'V';
  std::string text = absl::StrCat(
      "{'descr': '", code[0] == 'V' || ByteWidth(value.type()) == 1 ? "|" : "<",
      code, "', 'fortran_order': False, 'shape': (",
      absl::StrJoin(value.dims(), ", "), value.rank() == 1 ? "," : "", "), }");
  // The items start at a multiple of 64.
  constexpr size_t kPreamble = kNpyMagic.size() + 4;
  text.append(63 - (kPreamble + text.size()) % 64, ' ').push_back('\n');
  // Version 1.0, and the size of the text in two little-endian bytes.
  const std::string version_and_size = {1, 0, static_cast<char>(text.size()),
                                        static_cast<char>(text.size() >> 8)};
  return absl::StrCat(kNpyMagic, version_and_size, text);
}

Literal ToItems(const Literal& value) {
  const int bits = BitWidth(value.type());
  if (bits >= 8 || !IsSigned(value.type())) return value.Dense();
  return FromRawItems(value, IntegerType(bits, /*is_signed=*/false)).Dense();
}

}  // namespace hlopipe::npz_internal
