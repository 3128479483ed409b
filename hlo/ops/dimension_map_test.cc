// Holds the maps to what testdata/maps.hlo expects, and to the evaluator.

#include "hlo/ops/dimension_map.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/io/input.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/module.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/reduction.h"
#include "hlo/text/parser.h"
#include "hlo/verify/shape_inference.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

using enum Opcode;
using Array = DimensionMap::Array;
using Literals = std::vector<Literal>;

// Those that no map can describe, besides the ones that call on arrays.
constexpr Opcode kAlwaysOpaque[] = {
    kAsyncDone, kAsyncUpdate, kBitcast,   kCustomCall, kDynamicReshape,
    kInfeed,    kOutfeed,     kParameter, kRecv,       kRecvDone,
    kSend,      kSendDone,    kUnknown};

std::unique_ptr<Module> Verified(std::string_view text) {
  absl::StatusOr<std::unique_ptr<Module>> module = ParseModule(text);
  EXPECT_OK(module.status());
  EXPECT_OK(VerifyModule(*module.value()));
  return *std::move(module);
}

std::unique_ptr<Module> OwnCases() {
  return Verified(Input::Read("hlo/ops/testdata/maps.hlo").value().contents());
}

// With those of the evaluator, which must have one for each opcode.
std::vector<std::unique_ptr<Module>> AllCases() {
  std::vector<std::unique_ptr<Module>> modules;
  modules.push_back(OwnCases());
  for (const char* name : {"arrays", "control", "elementwise", "mathematics"}) {
    const Input file =
        Input::Read(absl::StrCat("hlo/eval/testdata/", name, ".hlo")).value();
    for (std::string_view text :
         absl::StrSplit(file.contents(), "// -----\n")) {
      if (absl::StrContains(text, "// expect:"))
        modules.push_back(Verified(text));
    }
  }
  return modules;
}

void AppendLeaves(const Literal& value, Literals& leaves) {
  if (!value.is_tuple()) return leaves.push_back(value);
  for (const Literal& element : value.elements()) AppendLeaves(element, leaves);
}

Literals LeavesOf(const Literal& value) {
  Literals leaves;
  AppendLeaves(value, leaves);
  return leaves;
}

// A value with the structure of `shape`. It uses up the front of `leaves`.
Literal Assembled(Shape shape, absl::Span<const Literal>& leaves) {
  if (!shape.is_tuple())
    return std::exchange(leaves, leaves.subspan(1)).front();
  Literals elements;
  for (const Shape element : shape.elements())
    elements.push_back(Assembled(element, leaves));
  return Literal::Tuple(std::move(elements));
}

// Small whole numbers, so that sums are exact. Integers are at times out of
// range as indices, and a heavy diagonal suits the solvers.
Literal RandomValue(Shape shape, std::mt19937& random) {
  if (shape.is_token()) return Literal::Token();
  if (shape.is_tuple()) {
    Literals elements;
    for (const Shape element : shape.elements())
      elements.push_back(RandomValue(element, random));
    return Literal::Tuple(std::move(elements));
  }
  const int64_t side =
      shape.rank() >= 2 && shape.dims().end()[-2] == shape.dims().back()
          ? shape.dims().back()
          : 0;
  Literal value = Literal::Uninitialized(shape.type(), shape.dims());
  for (int64_t i = 0; i < value.element_count(); ++i) {
    const auto number = static_cast<int64_t>(random() % 6);
    const bool is_diagonal = side > 0 && i / side % side == i % side;
    value.SetInt(i, IsFloat(ComponentType(shape.type()))
                        ? number + (is_diagonal ? 30 : 1)
                        : number - 1);
  }
  return value;
}

// The indices from `start` up to `limit` of one factor.
struct Cut {
  uint32_t factor;
  int64_t start;
  int64_t limit;
};

// Evaluates one instruction on pieces of random operands.
class Experiment {
 public:
  Experiment(Module& module, const Instruction* instruction,
             std::mt19937& random)
      : module_(module),
        instruction_(instruction),
        map_(DimensionMap::Of(instruction)) {
    for (const Instruction* operand : instruction->operands())
      operands_.push_back(LeavesOf(RandomValue(operand->shape(), random)));
  }

  // Returns how many factors it could try.
  int CheckAll(std::mt19937& random) {
    int checked = 0;
    for (uint32_t i = 0; i < map_.factors().size(); ++i) {
      const auto [size, kind] = map_.factors()[i];
      if (size < 2 ||
          (kind != FactorKind::kPassThrough && kind != FactorKind::kReduction))
        continue;
      SCOPED_TRACE(absl::StrCat(instruction_->name(), " = ",
                                instruction_->opcode(), " ", map_.ToString(),
                                ", factor ", i));
      const absl::StatusOr<Literal> whole =
          EvaluateInstruction(instruction_, Operands(operands_));
      // It needs other devices, or a random operand names one.
      if (IsCollective(instruction_->opcode()) && !whole.ok()) break;
      const int64_t middle = 1 + static_cast<int64_t>(random() % (size - 1));
      const Cut first = {i, 0, middle}, second = {i, middle, size};
      if (kind == FactorKind::kPassThrough) {
        CheckPassesThrough(first, LeavesOf(whole.value()));
        CheckPassesThrough(second, LeavesOf(whole.value()));
      } else {
        CheckReduces(first, second, LeavesOf(whole.value()));
      }
      ++checked;
    }
    return checked;
  }

 private:
  void CheckPassesThrough(Cut cut, const Literals& whole) {
    const Literals pieces = Run(cut, PiecesOfOperands(cut));
    ASSERT_EQ(pieces.size(), whole.size());
    for (size_t i = 0; i < whole.size(); ++i)
      EXPECT_TRUE(pieces[i] == PieceOf(whole[i], map_.results()[i], cut));
  }

  // The second piece of a scatter goes on from the first. Other partial results
  // are summed, which counts an initial value twice.
  void CheckReduces(Cut first, Cut second, const Literals& whole) {
    const Literals partial = Run(first, PiecesOfOperands(first));
    std::vector<Literals> rest = PiecesOfOperands(second);
    ASSERT_EQ(partial.size(), whole.size());
    if (instruction_->is(kScatter)) {
      for (size_t i = 0; i < whole.size(); ++i) rest[i] = {partial[i]};
      EXPECT_TRUE(Run(second, rest) == whole);
      return;
    }
    const Literals other = Run(second, rest);
    ASSERT_EQ(other.size(), whole.size());
    if (!IsExactSum()) return;
    for (size_t i = 0; i < whole.size(); ++i) {
      const double initial = instruction_->is(kReduce)
                                 ? operands_[whole.size() + i][0].GetDouble()
                                 : 0;
      for (int64_t k = 0; k < whole[i].element_count(); ++k) {
        EXPECT_EQ(partial[i].GetDouble(k) + other[i].GetDouble(k) - initial,
                  whole[i].GetDouble(k));
      }
    }
  }

  bool IsExactSum() const {
    const ElementType type = map_.results()[0].shape.type();
    if (type != ElementType::kF32 && type != ElementType::kS32) return false;
    return !instruction_->is(kReduce) ||
           ReducerOpcode(instruction_->callee()) == kAdd ||
           instruction_->callee()->name() == "add_pairs";
  }

  DimVector DimsOfPiece(const Array& array, Cut cut) const {
    DimVector dims(array.shape.dims().begin(), array.shape.dims().end());
    for (size_t d = 0; d < dims.size(); ++d) {
      if (absl::c_linear_search(array.dims[d], cut.factor))
        dims[d] =
            dims[d] / map_.factors()[cut.factor].size * (cut.limit - cut.start);
    }
    return dims;
  }

  Literal PieceOf(const Literal& value, const Array& array, Cut cut) const {
    const DimVector dims = DimsOfPiece(array, cut);
    if (dims == array.shape.dims()) return value;
    // How far apart the elements are that differ by 1 in the factor.
    int64_t stride = 0;
    for (size_t d = 0; d < dims.size(); ++d) {
      if (!absl::c_linear_search(array.dims[d], cut.factor)) continue;
      stride = RowMajorStrides(value.dims())[d];
      for (auto minor = array.dims[d].rbegin(); *minor != cut.factor; ++minor)
        stride *= map_.factors()[*minor].size;
    }
    std::string bytes;
    for (int64_t i = 0; i < value.element_count(); ++i) {
      const int64_t index = i / stride % map_.factors()[cut.factor].size;
      if (index >= cut.start && index < cut.limit) bytes += value.At(i).bytes();
    }
    return Literal::FromBytes(value.type(), dims, bytes);
  }

  std::vector<Literals> PiecesOfOperands(Cut cut) const {
    std::vector<Literals> pieces = operands_;
    for (const Array& array : map_.operands()) {
      Literal& leaf = pieces[array.operand][array.leaf];
      leaf = PieceOf(leaf, array, cut);
    }
    return pieces;
  }

  Literals Operands(const std::vector<Literals>& leaves) const {
    Literals operands;
    for (absl::Span<const Literal> of_one : leaves) {
      operands.push_back(
          Assembled(instruction_->operand(operands.size())->shape(), of_one));
    }
    return operands;
  }

  Shape ShapeOfPiece(Cut cut) const {
    Literals leaves;
    for (const Array& array : map_.results()) {
      leaves.push_back(array.shape.is_token()
                           ? Literal::Token()
                           : Literal::Uninitialized(array.shape.type(),
                                                    DimsOfPiece(array, cut)));
    }
    absl::Span<const Literal> all = leaves;
    return Assembled(instruction_->shape(), all).GetShape(module_.context());
  }

  // Adjusts the fields that repeat a size.
  Properties FieldsOfPiece(Cut cut) const {
    PropertiesBuilder fields(module_.context(), instruction_->properties());
    if (instruction_->is(kDynamicSlice)) {
      fields.Set(field::kDynamicSliceSizes,
                 DimsOfPiece(map_.results()[0], cut));
    } else if (instruction_->is(kSlice)) {
      const absl::Span<const SliceDim> old = instruction_->Get(field::kSlice);
      std::vector<SliceDim> slice(old.begin(), old.end());
      for (size_t d = 0; d < slice.size(); ++d) {
        if (map_.results()[0].dims[d][0] == cut.factor)
          slice[d].limit = cut.limit - cut.start;
      }
      fields.Set(field::kSlice, slice);
    } else if (instruction_->is(kGather)) {
      const GatherScatterRoles roles = GatherScatterView(instruction_).roles();
      const DimVector stack = DimsOfPiece(map_.results()[0], cut);
      DimVector sizes = JoinDims({instruction_->Get(field::kSliceSizes)});
      for (size_t i = 0; i < roles.window.size(); ++i)
        sizes[roles.spanned[i]] = stack[roles.window[i]];
      fields.Set(field::kSliceSizes, sizes);
    } else if (instruction_->is(kConvolution) && cut.factor == 0) {
      for (const auto key :
           {field::kFeatureGroupCount, field::kBatchGroupCount})
        if (instruction_->Get(key) > 1) fields.Set(key, cut.limit - cut.start);
    }
    return fields.Build();
  }

  // The instruction on these pieces, which must be well-formed too.
  Literals Run(Cut cut, const std::vector<Literals>& pieces) {
    const Literals operands = Operands(pieces);
    Computation* scratch = module_.AddComputation("scratch");
    std::vector<Instruction*> parameters;
    for (const Literal& operand : operands) {
      parameters.push_back(module_.AddInstruction(
          scratch, {kParameter, operand.GetShape(module_.context())}));
    }
    const InstructionSpec spec = {instruction_->opcode(), ShapeOfPiece(cut),
                                  parameters, FieldsOfPiece(cut),
                                  instruction_->callees()};
    const absl::StatusOr<Shape> inferred = InferShape(module_.context(), spec);
    EXPECT_OK(inferred.status());
    if (!inferred.ok()) return {};
    EXPECT_EQ(inferred->dims(), spec.shape.dims());
    return LeavesOf(EvaluateOperation(spec, operands).value());
  }

  Module& module_;
  const Instruction* instruction_;
  const DimensionMap map_;
  std::vector<Literals> operands_;  // The leaves of each.
};

bool HasDynamicSizes(const Instruction* instruction) {
  return instruction->shape().is_dynamic() ||
         absl::c_any_of(instruction->operands(),
                        [](const Instruction* operand) {
                          return operand->shape().is_dynamic();
                        });
}

TEST(DimensionMapTest, MapsAreAsExpected) {
  const std::unique_ptr<Module> module = OwnCases();
  for (const Instruction* instruction : module->entry()->instructions()) {
    if (const auto expected = instruction->attributes().Find("map")) {
      EXPECT_EQ(DimensionMap::Of(instruction).ToString(), *expected)
          << instruction->name();
    }
  }
}

TEST(DimensionMapTest, EachOpcodeHasAMapOrIsKnownToBeOpaque) {
  std::vector<bool> has_map(kNumOpcodes);
  for (const std::unique_ptr<Module>& module : AllCases()) {
    for (const Instruction* instruction : module->entry()->instructions()) {
      if (!DimensionMap::Of(instruction).is_opaque())
        has_map[static_cast<int>(instruction->opcode())] = true;
    }
  }
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    EXPECT_NE(has_map[i], CallsOnArrays(opcode) ||
                              absl::c_linear_search(kAlwaysOpaque, opcode))
        << Name(opcode);
  }
}

TEST(DimensionMapTest, FactorsMakeUpTheirDimensions) {
  for (const std::unique_ptr<Module>& module : AllCases()) {
    for (const Instruction* instruction : module->entry()->instructions()) {
      const DimensionMap map = DimensionMap::Of(instruction);
      SCOPED_TRACE(map.ToString());
      for (const absl::Span<const Array> side :
           {map.operands(), map.results()}) {
        for (const Array& array : side) {
          for (size_t d = 0; d < array.dims.size(); ++d) {
            ASSERT_FALSE(array.dims[d].empty());
            if (map.factors()[array.dims[d][0]].kind ==
                FactorKind::kPermutation) {
              EXPECT_EQ(array.dims[d].size(), 1);
              continue;
            }
            int64_t size = 1;
            for (const uint32_t factor : array.dims[d])
              size *= map.factors()[factor].size;
            EXPECT_EQ(size, array.shape.dim(d));
          }
        }
      }
    }
  }
}

TEST(DimensionMapTest, PiecesOfOperandsGivePiecesOfResults) {
  // These have no factor to cut, or only dynamic sizes.
  constexpr Opcode kNothingToCut[] = {kAfterAll,
                                      kConstant,
                                      kPartitionId,
                                      kReplicaId,
                                      kRng,
                                      kScan,
                                      kRngBitGenerator,
                                      kRngGetAndUpdateState,
                                      kSetDimensionSize};
  std::mt19937 random(1);
  std::vector<int> checked(kNumOpcodes);
  for (const std::unique_ptr<Module>& module : AllCases()) {
    for (const Instruction* instruction : module->entry()->instructions()) {
      if (HasDynamicSizes(instruction)) continue;
      for (int round = 0; round < 3; ++round) {
        checked[static_cast<int>(instruction->opcode())] +=
            Experiment(*module, instruction, random).CheckAll(random);
      }
    }
  }
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    EXPECT_NE(checked[i] > 0,
              CallsOnArrays(opcode) ||
                  absl::c_linear_search(kAlwaysOpaque, opcode) ||
                  absl::c_linear_search(kNothingToCut, opcode))
        << Name(opcode);
  }
}

// Deals the factors of 360 out to up to four dimensions.
std::string RandomShape(std::mt19937& random) {
  DimVector dims(1 + random() % 4, 1);
  for (const int64_t prime : {2, 2, 2, 3, 3, 5})
    dims[random() % dims.size()] *= prime;
  return absl::StrCat("f32[", absl::StrJoin(dims, ","), "]");
}

TEST(DimensionMapTest, HoldsForRandomReshapes) {
  std::mt19937 random(2);
  int checked = 0;
  for (int round = 0; round < 300; ++round) {
    const std::string from = RandomShape(random), to = RandomShape(random);
    const std::unique_ptr<Module> module = Verified(absl::StrCat(
        "main { x = ", from, " parameter(0)\n y = ", to, " reshape(x) }"));
    checked +=
        Experiment(*module, module->entry()->root(), random).CheckAll(random);
  }
  EXPECT_GT(checked, 500);
}

TEST(DimensionMapTest, ListsOnlyTheElementThatIsTaken) {
  const std::unique_ptr<Module> module = Verified(R"(main {
    p = ((f32[1], f32[2]), f32[3], f32[4]) parameter(0)
    ROOT x = f32[3] get-tuple-element(p), index=1
  })");
  const DimensionMap map = DimensionMap::Of(module->entry()->root());
  ASSERT_EQ(map.operands().size(), 1);
  EXPECT_EQ(map.operands()[0].leaf, 2);
}

TEST(DimensionMapTest, UnboundedSizesAreOpaque) {
  const std::unique_ptr<Module> module = Verified(R"(main {
    p = f32[?,2] parameter(0)
    ROOT x = f32[?,2] negate(p)
  })");
  EXPECT_TRUE(DimensionMap::Of(module->entry()->root()).is_opaque());
}

}  // namespace
}  // namespace hlopipe
