#include "passes/legalize/target_file.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/io/json.h"
#include "passes/core/target.h"
#include "passes/legalize/forms.h"

namespace hlopipe {
namespace {

using Kind = JsonNode::Kind;
using Names = std::vector<std::string_view>;

constexpr int64_t kVersion = 1;

// --- Names.

std::vector<Opcode> AllOpcodes() {
  return OpcodesWhere([](Opcode opcode) { return opcode != Opcode::kUnknown; });
}

std::vector<ElementType> AllTypes() {
  std::vector<ElementType> types;
  for (int i = 0; i < kNumElementTypes; ++i) {
    if (IsArrayType(static_cast<ElementType>(i)))
      types.push_back(static_cast<ElementType>(i));
  }
  return types;
}

template <typename T>
Names NamesOf(const std::vector<T>& values) {
  Names names;
  for (const T value : values) names.push_back(Name(value));
  return names;
}

absl::Status Unknown(std::string_view what, std::string_view name,
                     const Names& known) {
  constexpr size_t kLongestQuote = 60;
  constexpr size_t kFewNames = 8;
  std::string help = DidYouMean(name, known);
  if (help.empty() && !known.empty() && known.size() <= kFewNames)
    help = absl::StrCat("; expected ", absl::StrJoin(known, ", "));
  return InvalidArgument("unknown ", what, " '",
                         absl::CHexEscape(name.substr(0, kLongestQuote)), "'",
                         help);
}

absl::StatusOr<Opcode> FindOpcode(std::string_view name) {
  const std::optional<Opcode> opcode = OpcodeNamed(name);
  if (opcode && opcode != Opcode::kUnknown) return *opcode;
  return Unknown("opcode", name, NamesOf(AllOpcodes()));
}

absl::StatusOr<ElementType> FindType(std::string_view name) {
  const std::optional<ElementType> type = ElementTypeNamed(name);
  if (type && IsArrayType(*type)) return *type;
  return Unknown("element type", name, NamesOf(AllTypes()));
}

absl::Status CheckMayLack(Opcode opcode) {
  if (!IsPlumbing(opcode)) return absl::OkStatus();
  return InvalidArgument("every target has '", opcode, "', in every form");
}

absl::Status RemoveNamed(std::string_view name, Target& target) {
  if (const std::optional<ElementType> type = ElementTypeNamed(name);
      type && IsArrayType(*type)) {
    target.Remove(*type);
    return absl::OkStatus();
  }
  if (const absl::StatusOr<Opcode> opcode = FindOpcode(name); opcode.ok()) {
    target.Remove(*opcode);
    return CheckMayLack(*opcode);
  }
  Names all = NamesOf(AllOpcodes());
  for (const ElementType type : AllTypes()) all.push_back(Name(type));
  return Unknown("opcode or element type", name, all);
}

// --- Needs of operands and results.

// An order of dimensions for an array of any rank, or of one.
struct OrderWanted {
  std::optional<DimVector> For(Shape shape) const {
    if (!shape.is_array()) return std::nullopt;
    if (listed)
      return std::ssize(*listed) == shape.rank() ? listed : std::nullopt;
    DimVector order = Sequence(shape.rank());
    if (is_row_major) absl::c_reverse(order);
    return order;
  }

  bool is_row_major = false;
  std::optional<DimVector> listed;
};

template <typename T>
struct Wanted {
  bool empty() const { return operands.empty() && !result; }

  std::vector<std::optional<T>> operands;
  std::optional<T> result;
};

LayoutNeeds LayoutsOf(const Wanted<OrderWanted>& wanted,
                      const Instruction* instruction) {
  LayoutNeeds needs;
  for (size_t i = 0;
       i < wanted.operands.size() && i < instruction->num_operands(); ++i)
    needs.operands.push_back(
        wanted.operands[i]
            ? wanted.operands[i]->For(instruction->operand(i)->shape())
            : std::nullopt);
  if (wanted.result) needs.result = wanted.result->For(instruction->shape());
  return needs;
}

MemoryNeeds SpacesOf(Wanted<int64_t> wanted, const Instruction* instruction) {
  if (wanted.operands.size() > instruction->num_operands())
    wanted.operands.resize(instruction->num_operands());
  return {std::move(wanted.operands), wanted.result};
}

// Scalars, such as the starts of a slice, go with every rank.
bool HasRankAmong(Dims ranks, const Instruction* instruction) {
  const auto fits = [&](const Instruction* value) {
    const int64_t rank = value->shape().rank();
    return rank == 0 || absl::c_linear_search(ranks, rank);
  };
  return fits(instruction) && absl::c_all_of(instruction->operands(), fits);
}

// --- The file.

class Reader {
 public:
  Reader(std::string_view name, std::string_view text, Target& target)
      : name_(name), text_(text), target_(target) {}

  absl::Status Read(const JsonNode& root) {
    HLOPIPE_RETURN_IF_ERROR(Expect(root, Kind::kObject));
    // Another version may have any keys.
    const JsonNode* version = MemberOf(root, "version");
    if (version == nullptr)
      return Error(root, "a target needs \"version\": ", kVersion);
    HLOPIPE_RETURN_IF_ERROR(Expect(*version, Kind::kInteger));
    if (version->integer != kVersion)
      return Error(*version, "this release reads only \"version\": ", kVersion);
    return Members(
        root, {{"version", [](Node) { return absl::OkStatus(); }},
               {"opcodes", [&](Node list) { return KeepOnlyOpcodes(list); }},
               {"types",
                [&](Node list) {
                  return ForOtherTypes(
                      list, [&](ElementType type) { target_.Remove(type); });
                }},
               {"without", EachName([&](std::string_view name) {
                  return RemoveNamed(name, target_);
                })},
               {"demote",
                EachName([&](std::string_view name) { return Demote(name); })},
               {"composites", EachName([&](std::string_view name) {
                  target_.KeepComposite(name);
                  return absl::OkStatus();
                })},
               {"custom_calls", EachName([&](std::string_view name) {
                  if (!target_.custom_calls().Defines(name))
                    target_.custom_calls().Add(name, {});
                  return absl::OkStatus();
                })},
               {"memory", Each([&](Node space) { return AddSpace(space); })},
               {"ops",
                Each([&](Node op) { return DescribeOp(op); }, Kind::kObject)}});
  }

 private:
  using Node = const JsonNode&;
  using Handler = std::function<absl::Status(Node)>;
  struct Member {
    std::string_view key;
    Handler read;
  };

  // --- Errors, and the shapes of JSON.

  template <typename... Parts>
  absl::Status Error(Node node, const Parts&... parts) const {
    return JsonErrorAt(name_, text_, node.offset, absl::StrCat(parts...));
  }
  absl::Status At(Node node, const absl::Status& status) const {
    return status.ok() ? status : Error(node, status.message());
  }
  absl::Status Expect(Node node, Kind kind) const {
    if (node.kind == kind) return absl::OkStatus();
    return Error(node, "expected ",
                 kind == Kind::kObject   ? "an object"
                 : kind == Kind::kArray  ? "a list"
                 : kind == Kind::kString ? "a string"
                                         : "a whole number");
  }
  static const JsonNode* MemberOf(Node object, std::string_view key) {
    const auto found = absl::c_find_if(
        object.children, [&](Node member) { return member.key == key; });
    return found == object.children.end() ? nullptr : &*found;
  }

  // Reads them in the order of `members`, whatever that of the file.
  absl::Status Members(Node object,
                       std::initializer_list<Member> members) const {
    HLOPIPE_RETURN_IF_ERROR(Expect(object, Kind::kObject));
    Names keys;
    for (const Member& member : members) keys.push_back(member.key);
    for (Node child : object.children) {
      if (!absl::c_linear_search(keys, child.key))
        return At(child, Unknown("key", child.key, keys));
    }
    for (const Member& member : members) {
      if (const JsonNode* child = MemberOf(object, member.key))
        HLOPIPE_RETURN_IF_ERROR(member.read(*child));
    }
    return absl::OkStatus();
  }
  Handler Each(Handler read, Kind kind = Kind::kArray) const {
    return [this, read = std::move(read), kind](Node list) -> absl::Status {
      HLOPIPE_RETURN_IF_ERROR(Expect(list, kind));
      for (Node child : list.children) HLOPIPE_RETURN_IF_ERROR(read(child));
      return absl::OkStatus();
    };
  }
  Handler OneName(std::function<absl::Status(std::string_view)> read) const {
    return [this, read = std::move(read)](Node name) -> absl::Status {
      HLOPIPE_RETURN_IF_ERROR(Expect(name, Kind::kString));
      return At(name, read(name.text));
    };
  }
  Handler EachName(std::function<absl::Status(std::string_view)> read) const {
    return Each(OneName(std::move(read)));
  }
  Handler Number(int64_t& number) const {
    return [this, &number](Node node) -> absl::Status {
      HLOPIPE_RETURN_IF_ERROR(Expect(node, Kind::kInteger));
      number = node.integer;
      return number < 0 ? Error(node, "this cannot be negative")
                        : absl::OkStatus();
    };
  }
  absl::Status ReadNumbers(Node list, DimVector& numbers) const {
    return Each(
        [&](Node node) { return Number(numbers.emplace_back())(node); })(list);
  }

  // --- The parts of a target.

  absl::Status KeepOnlyOpcodes(Node list) {
    std::vector<Opcode> others = AllOpcodes();
    HLOPIPE_RETURN_IF_ERROR(
        EachName([&](std::string_view name) -> absl::Status {
          HLOPIPE_ASSIGN_OR_RETURN(const Opcode opcode, FindOpcode(name));
          std::erase(others, opcode);
          return absl::OkStatus();
        })(list));
    target_.Remove(Opcode::kUnknown);
    for (const Opcode opcode : others) {
      if (!IsPlumbing(opcode)) target_.Remove(opcode);
    }
    return absl::OkStatus();
  }

  absl::Status ForOtherTypes(Node list,
                             absl::FunctionRef<void(ElementType)> visit) const {
    std::vector<ElementType> others = AllTypes();
    HLOPIPE_RETURN_IF_ERROR(
        EachName([&](std::string_view name) -> absl::Status {
          HLOPIPE_ASSIGN_OR_RETURN(const ElementType type, FindType(name));
          std::erase(others, type);
          return absl::OkStatus();
        })(list));
    absl::c_for_each(others, visit);
    return absl::OkStatus();
  }

  absl::Status Demote(std::string_view name) {
    HLOPIPE_ASSIGN_OR_RETURN(const ElementType type, FindType(name));
    if (BitWidth(ComponentType(type)) != 64)
      return InvalidArgument("only s64, u64, f64 and c128 can be demoted");
    target_.Demote(type);
    return absl::OkStatus();
  }

  absl::Status AddSpace(Node node) {
    MemorySpace space;
    HLOPIPE_RETURN_IF_ERROR(
        Members(node, {{"name", OneName([&](std::string_view name) {
                          space.name = name;
                          return absl::OkStatus();
                        })},
                       {"number", Number(space.number)},
                       {"capacity", Number(space.capacity)},
                       {"alignment", Number(space.alignment)}}));
    if (space.name.empty() || MemberOf(node, "number") == nullptr)
      return Error(node, "a memory space needs a \"name\" and a \"number\"");
    if (!std::has_single_bit(static_cast<uint64_t>(space.alignment)))
      return Error(*MemberOf(node, "alignment"), "this must be a power of two");
    for (const MemorySpace& other : target_.memory().spaces()) {
      if (other.name == space.name || other.number == space.number)
        return Error(node, "another memory space has that name or number");
    }
    target_.memory().Add(std::move(space));
    return absl::OkStatus();
  }

  absl::Status DescribeOp(Node node) {
    const absl::StatusOr<Opcode> found = FindOpcode(node.key);
    HLOPIPE_RETURN_IF_ERROR(
        At(node, found.ok() ? CheckMayLack(*found) : found.status()));
    const Opcode opcode = *found;
    if (!target_.Has(opcode) && opcode != Opcode::kCustomCall &&
        opcode != Opcode::kCall)
      return Error(node, "the target has no '", opcode, "' to describe");
    Wanted<OrderWanted> orders;
    Wanted<int64_t> spaces;
    HLOPIPE_RETURN_IF_ERROR(Members(
        node,
        {{"types",
          [&](Node list) {
            return ForOtherTypes(
                list, [&](ElementType type) { target_.Remove(opcode, type); });
          }},
         {"ranks", [&](Node list) { return RestrictRanks(opcode, list); }},
         {"forms", EachName([&](std::string_view name) {
            return RestrictForm(opcode, name);
          })},
         {"operand_layouts", Each([&](Node order) {
            return ReadOrder(order, orders.operands.emplace_back());
          })},
         {"result_layout",
          [&](Node order) { return ReadOrder(order, orders.result); }},
         {"operand_memory", Each([&](Node space) {
            return ReadSpace(space, spaces.operands.emplace_back());
          })},
         {"result_memory",
          [&](Node space) { return ReadSpace(space, spaces.result); }}}));
    if (!orders.empty())
      target_.layouts().Require(opcode, std::bind_front(LayoutsOf, orders));
    if (!spaces.empty())
      target_.memory().Require(opcode, std::bind_front(SpacesOf, spaces));
    return absl::OkStatus();
  }

  absl::Status RestrictRanks(Opcode opcode, Node list) {
    DimVector ranks;
    HLOPIPE_RETURN_IF_ERROR(ReadNumbers(list, ranks));
    if (ranks.empty()) return Error(list, "expected at least one rank");
    target_.Restrict(opcode,
                     absl::StrCat(opcode, " of rank ",
                                  absl::StrJoin(ranks, " or "), " only"),
                     std::bind_front(HasRankAmong, ranks));
    return absl::OkStatus();
  }

  absl::Status RestrictForm(Opcode opcode, std::string_view name) {
    Names known;
    for (const NamedForm& form : NamedForms()) {
      if (form.opcode != opcode) continue;
      known.push_back(form.name);
      if (form.name != name) continue;
      target_.Restrict(opcode, form.words, form.accepts);
      return absl::OkStatus();
    }
    return Unknown(absl::StrCat("form of ", opcode), name, known);
  }

  absl::Status ReadOrder(Node node, std::optional<OrderWanted>& order) const {
    if (node.kind == Kind::kNull) return absl::OkStatus();
    if (node.kind == Kind::kString) {
      const Names known = {"row-major", "column-major"};
      order = {.is_row_major = node.text == known[0]};
      return absl::c_linear_search(known, node.text)
                 ? absl::OkStatus()
                 : At(node, Unknown("layout", node.text, known));
    }
    DimVector listed;
    HLOPIPE_RETURN_IF_ERROR(ReadNumbers(node, listed));
    if (!IsPermutation(listed))
      return Error(node, "a layout names each dimension once, counting from 0");
    order = {.listed = listed};
    return absl::OkStatus();
  }

  absl::Status ReadSpace(Node node, std::optional<int64_t>& number) const {
    if (node.kind == Kind::kNull) return absl::OkStatus();
    HLOPIPE_RETURN_IF_ERROR(Expect(node, Kind::kString));
    if (const MemorySpace* space = target_.memory().Find(node.text)) {
      number = space->number;
      return absl::OkStatus();
    }
    Names known;
    for (const MemorySpace& space : target_.memory().spaces())
      known.push_back(space.name);
    return At(node, Unknown("memory space", node.text, known));
  }

  const std::string_view name_, text_;
  Target& target_;
};

}  // namespace

absl::Status ReadTarget(std::string_view name, std::string_view json,
                        Target& target) {
  HLOPIPE_ASSIGN_OR_RETURN(const JsonNode root, ParseJson(name, json));
  Target changed = target;
  HLOPIPE_RETURN_IF_ERROR(Reader(name, json, changed).Read(root));
  target = std::move(changed);
  return absl::OkStatus();
}

absl::Status RemoveFromTarget(std::string_view list, Target& target) {
  Target changed = target;
  for (const std::string_view name :
       absl::StrSplit(list, ',', absl::SkipWhitespace()))
    HLOPIPE_RETURN_IF_ERROR(
        RemoveNamed(absl::StripAsciiWhitespace(name), changed));
  target = std::move(changed);
  return absl::OkStatus();
}

}  // namespace hlopipe
