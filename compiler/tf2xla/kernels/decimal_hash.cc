#include "compiler/tf2xla/kernels/decimal_hash.h"

#include <array>
#include <cstdint>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::kernels {
namespace {

constexpr uint64_t kPrimes[] = {0xc3a5c85c97cb3127, 0xb492b66fbe98f273,
                                0x9ae16a3b2f90404f};
// Of any integer of 64 bits.
constexpr int kMaxLength = 20;

XlaOp Word(XlaOp like, uint64_t value) {
  return ConstantR0(like.builder(), value);
}
XlaOp Prime(XlaOp like, int k) { return Word(like, kPrimes[k]); }

XlaOp RotateRight(XlaOp x, int bits) {
  return x >> Word(x, bits) | x << Word(x, 64 - bits);
}
XlaOp Fold(XlaOp x) { return x ^ (x >> Word(x, 47)); }
XlaOp Mix(XlaOp u, XlaOp v, XlaOp factor) {
  return Fold((v ^ Fold((u ^ v) * factor)) * factor) * factor;
}

// The text of each integer, at the end of three little-endian words.
class Text {
 public:
  explicit Text(XlaOp integers) {
    const XlaOp is_negative = Lt(integers, 0);
    const XlaOp wide = ConvertElementType(integers, ElementType::kU64);
    XlaOp rest = Select(is_negative, 0 - wide, wide);
    XlaOp digits = FullLike(rest, 1);
    for (XlaOp& word : words_) word = ZerosLike(rest);
    for (int place = 0; place < kMaxLength; ++place) {
      XlaOp letter = rest % Word(rest, 10) + '0';
      if (place > 0) {
        // Of the signs before the digits, only the last can be in the text.
        letter = Select(Eq(rest, 0), '-', letter);
        digits = digits + ConvertElementType(Ne(rest, 0), rest.type());
      }
      const int byte = kBytes - 1 - place;
      words_[byte / 8] = words_[byte / 8] | letter << Word(rest, byte % 8 * 8);
      rest = rest / 10;
    }
    length_ = digits + ConvertElementType(is_negative, digits.type());
  }

  XlaOp length() const { return length_; }

  // The eight bytes that start so far before the end. Past the end they are 0.
  XlaOp Last(XlaOp distance) const {
    const XlaOp first_bit = (kBytes - distance) * 8;
    XlaOp bytes = ZerosLike(length_);
    // A shift by 64 or more gives 0, and so does one by a difference that
    // wraps.
    for (int k = 0; k < words_.size(); ++k) {
      bytes = bytes | words_[k] >> (first_bit - 64 * k) |
              words_[k] << (64 * k - first_bit);
    }
    return bytes;
  }
  XlaOp Last(int distance) const { return Last(Word(length_, distance)); }

 private:
  static constexpr int kBytes = 24;

  std::array<XlaOp, kBytes / 8> words_;
  XlaOp length_;
};

}  // namespace

// The hash has a formula for each range of lengths: up to 3, 7, 16 and 32.
XlaOp DecimalFingerprints(XlaOp integers) {
  const Text text(integers);
  const XlaOp n = text.length();
  const XlaOp factor = Prime(n, 2) + n * 2;
  const XlaOp first = text.Last(n);
  const XlaOp last = text.Last(8);

  const XlaOp byte = Word(n, 0xff);
  const XlaOp middle = text.Last(n - n / 2) & byte;
  const XlaOp tiny = Fold((((first & byte) + middle * 256) * Prime(n, 2)) ^
                          ((n + text.Last(1) * 4) * Prime(n, 0))) *
                     Prime(n, 2);

  const XlaOp small =
      Mix(n + (first & Word(n, 0xffffffff)) * 8, text.Last(4), factor);

  const XlaOp start = first + Prime(n, 2);
  const XlaOp medium = Mix(RotateRight(last, 37) * factor + start,
                           (RotateRight(start, 25) + last) * factor, factor);

  const XlaOp head = first * Prime(n, 1);
  const XlaOp second = text.Last(n - 8);
  const XlaOp tail = last * factor;
  const XlaOp large =
      Mix(RotateRight(head + second, 43) + RotateRight(tail, 30) +
              text.Last(16) * Prime(n, 2),
          head + RotateRight(second + Prime(n, 2), 18) + tail, factor);

  return Select(Lt(n, 8), Select(Lt(n, 4), tiny, small),
                Select(Le(n, 16), medium, large));
}

}  // namespace hlopipe::kernels
