// Reads the bytes and little-endian numbers of a binary format, without
// copying.
//
//     ByteReader reader(file, offset);
//     const std::string_view name = reader.Bytes(reader.Number(2));
//     if (!reader.ok()) return InvalidArgument("the file is cut short");

#ifndef HLOPIPE_HLO_IO_BYTE_READER_H_
#define HLOPIPE_HLO_IO_BYTE_READER_H_

#include <cstdint>
#include <string_view>

namespace hlopipe {

// A read past the end gives empty bytes or zero and makes `ok` false for good,
// so one check after several reads is enough.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, uint64_t offset = 0)
      : rest_(bytes) {
    Skip(offset);
  }

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  std::string_view Bytes(uint64_t size) {
    ok_ &= size <= rest_.size();
    const std::string_view bytes = rest_.substr(0, ok_ ? size : 0);
    rest_.remove_prefix(ok_ ? size : rest_.size());
    return bytes;
  }
  void Skip(uint64_t size) { Bytes(size); }
  uint64_t Number(int size) {
    uint64_t number = 0;
    int shift = 0;
    for (const uint8_t byte : Bytes(size)) {
      number |= uint64_t{byte} << shift;
      shift += 8;
    }
    return number;
  }
  // Reads a number with seven bits in each byte, whose top bit says that more
  // follow.
  uint64_t Varint() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Number(1);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    Skip(rest_.size() + 1);
    return 0;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_BYTE_READER_H_
