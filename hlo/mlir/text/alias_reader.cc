// Aliases. Those of locations mostly stand at the end of the text, so one that
// is used early is read right then, and stepped over when its turn comes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/scanner.h"

namespace hlopipe::mir::text_internal {
namespace {

// How much longer than the whole text an alias may be when written out. Each of
// a chain of aliases could otherwise double the one before it.
constexpr size_t kMostGrowth = size_t{1} << 20;

}  // namespace

std::string_view AttributeReader::ReadSigilAndName() {
  const char* const start = scanner_.Mark();
  if (!scanner_.Try('#')) scanner_.Expect('!');
  scanner_.Suffix();
  return {start, scanner_.position()};
}

bool AttributeReader::AtAlias() {
  const char* const start = scanner_.Mark();
  const bool is_alias =
      ReadSigilAndName().find('.') == std::string_view::npos &&
      !scanner_.Adjacent('<');
  scanner_.MoveTo(start);
  return is_alias;
}

void AttributeReader::FindAliasDefinitions() {
  found_all_aliases_ = true;
  std::string_view rest = scanner_.rest();
  // Where lines end in a lone CR, there is no LF at all.
  const char line_end = rest.find('\n') != std::string_view::npos ? '\n' : '\r';
  for (size_t end = rest.find(line_end); end != std::string_view::npos;
       end = rest.find(line_end)) {
    do {
      rest.remove_prefix(end + 1);
      end = 0;
    } while (rest.starts_with(' ') || rest.starts_with('\t'));
    if (!rest.starts_with('#') && !rest.starts_with('!')) continue;
    Scanner line(rest.substr(1));
    line.Suffix();
    const std::string_view name(rest.data(), line.position());
    if (!line.Try('=')) continue;
    if (uint32_t& number = alias_numbers_[name]; number == 0) {
      aliases_.push_back({.start = rest.data()});
      number = aliases_.size();
    }
  }
}

void AttributeReader::Define(uint32_t index) {
  if (++open_aliases_ > kMaxNesting) {
    scanner_.Refuse(aliases_[index].start, "aliases are nested more than ",
                    kMaxNesting, " deep here");
  }
  aliases_[index].state = Alias::State::kBeingRead;
  Alias alias{.start = aliases_[index].start, .state = Alias::State::kRead};
  const int outer_deepest = std::exchange(deepest_, depth_);
  const size_t outer_size = std::exchange(aliased_size_, 0);

  scanner_.MoveTo(alias.start);
  const std::string_view name = ReadSigilAndName();
  scanner_.Expect('=');
  if (name.starts_with('!')) {
    alias.type = ReadType();
  } else {
    const char* const value = scanner_.Mark();
    alias.attribute = TryLocation();
    alias.is_location = scanner_.position() != value;
    if (!alias.is_location) {
      alias.attribute = ReadAttribute();
      alias.is_location =
          alias.attribute->kind >= Attribute::Kind::kFileLocation;
    }
  }
  alias.end = scanner_.position();

  alias.height = std::exchange(deepest_, outer_deepest) - depth_;
  alias.full_size =
      std::exchange(aliased_size_, outer_size) + (alias.end - alias.start);
  if (alias.full_size > scanner_.text().size() + kMostGrowth) {
    scanner_.Refuse(alias.start, "written out, ", name,
                    " would be far longer than the whole text");
  }
  aliases_[index] = alias;
  --open_aliases_;
}

void AttributeReader::ReadAliasDefinition() {
  const char* const start = scanner_.Mark();
  const std::string_view name = ReadSigilAndName();
  if (!scanner_.ok()) return;
  uint32_t& number = alias_numbers_[name];
  if (number == 0) {
    aliases_.push_back({.start = start});
    number = aliases_.size();
  }
  const Alias& alias = aliases_[number - 1];
  if (alias.start != start) {
    scanner_.Refuse(start, name, " is defined twice");
  } else if (alias.state == Alias::State::kRead) {
    scanner_.MoveTo(alias.end);
  } else {
    Define(number - 1);
  }
}

AttributeReader::Alias AttributeReader::ReadAliasUse() {
  const std::string_view name = ReadSigilAndName();
  if (!scanner_.ok()) return {};
  if (!found_all_aliases_ && alias_numbers_[name] == 0) FindAliasDefinitions();
  const uint32_t number = alias_numbers_[name];
  if (number == 0) {
    scanner_.Refuse(name.data(), name,
                    " is defined neither above nor at the start of a line");
    return {};
  }
  if (aliases_[number - 1].state == Alias::State::kBeingRead) {
    scanner_.Refuse(name.data(), name, " is defined by way of itself");
  } else if (aliases_[number - 1].state == Alias::State::kUnread) {
    Define(number - 1);
    scanner_.MoveTo(name.data() + name.size());
  }
  const Alias& alias = aliases_[number - 1];
  Reach(depth_ + alias.height);
  aliased_size_ += alias.full_size;
  return alias;
}

}  // namespace hlopipe::mir::text_internal
