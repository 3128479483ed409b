#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/tf2xla/kernel_testing.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

constexpr char kValues[] = R"(
  x = Placeholder() dtype=float
  any = Const(s32[] -1)
  zero = Const(s32[] 0)
  one = Const(s32[] 1)
  three = Const(s32[] 3)
  row = Const(f32[2] {8,9})
  swap = Const(s32[2] {1,0})
  halves = Const(s64[2] {1,1})
)";

GraphCase With(std::string_view nodes, std::vector<std::string> fetches,
               std::string error = "") {
  return {absl::StrReplaceAll(absl::StrCat(kValues, nodes),
                              {{" F", " element_dtype=float"}}),
          {"x = f32[2,2] {{1,2},{3,4}}"},
          std::move(fetches),
          std::move(error)};
}

TEST(TensorListTest, ReadsAndWrites) {
  ExpectGraphs({
      With(R"(
        a = TensorListFromTensor(x, any)
        b = TensorListSetItem(a, zero, row)
        item = TensorListGetItem(b, one, any) F
        all = TensorListStack(b, any) F
        some = TensorListGather(b, swap, any) F
        length = TensorListLength(b)
        shape = TensorListElementShape(b) shape_type=int64
        flat = TensorListConcat(a) F)",
           {"item = f32[2] {3,4}", "all = f32[2,2] {{8,9},{3,4}}",
            "some = f32[2,2] {{3,4},{8,9}}", "length = s32[] 2",
            "shape = s64[] -1", "flat = f32[4] {1,2,3,4}",
            "flat:1 = s64[2] {2,2}"}),
      With(R"(
        a = TensorListScatterV2(x, swap, any, three)
        b = TensorListResize(a, one)
        c = TensorListSplit(x, any, halves)
        zeros = ZerosLike(a)
        sum = AddN(a, zeros, a)
        first = TensorListStack(b, any) F
        pieces = TensorListStack(c, any) F
        twice = TensorListStack(sum, any) F)",
           {"first = f32[1,2] {{3,4}}", "pieces = f32[2,1,2] {{{1,2}},{{3,4}}}",
            "twice = f32[3,2] {{6,8},{2,4},{0,0}}"}),
      With(R"(
        a = EmptyTensorList(any, any) F
        b = TensorListPushBack(a, x)
        c = TensorListPushBack(b, x)
        pop = TensorListPopBack(c, any) F
        rest = TensorListStack(pop, any) F)",
           {"pop:1 = f32[2,2] {{1,2},{3,4}}", "rest = f32[1,2,2]"}),
  });
}

TEST(TensorListTest, RefusesWhatHasNoStaticShape) {
  ExpectGraphs({
      With("a = TensorListReserve(any, one) F\n b = TensorListStack(a, any) F",
           {"b"}, "give the list an element_shape"),
      With(
          "a = TensorListFromTensor(x, any)\n b = TensorListSetItem(a, one, x)",
          {"b"}, "the list holds f32[2], not f32[2,2]"),
      With("a = TensorListReserve(any, any) F", {"a"}, "-1 elements"),
      With("a = TensorListFromTensor(x, any)", {"a"}, "not an array"),
  });
}

TEST(TensorListTest, AnEmptyListIsNotLeftEmptyByAScatter) {
  ExpectGraphs({{R"(
      x = Placeholder() dtype=float
      at = Placeholder() dtype=int32
      any = Const(s32[] -1)
      empty = EmptyTensorList(any, any) element_dtype=float
      list = TensorListScatterIntoExistingList(empty, x, at)
      all = TensorListStack(list, any) element_dtype=float)",
                 {"x = f32[2] {1,2}", "at = s32[2] {1,0}"},
                 {"all"},
                 "use tf.minimum(indices, size - 1)"}});
}

// `at` is 3, one past the end of `full`.
GraphCase WithFedIndex(std::string_view nodes, std::vector<std::string> fetches,
                       std::string error = "") {
  GraphCase test = With(absl::StrCat(R"(
      rows = Const(f32[3,2] {{1,2},{3,4},{5,6}})
      item = Const(f32[1,2] {{8,9}})
      at = Placeholder() dtype=int32
      full = TensorListFromTensor(rows, any)
      )",
                                     nodes),
                        std::move(fetches), std::move(error));
  test.feeds = {"at = s32[1] {3}"};
  return test;
}

TEST(TensorListTest, AScatterAtFedIndicesLosesNoRow) {
  constexpr std::string_view kBounded = R"(
      bounded = Minimum(at, three)
      list = TensorListScatterIntoExistingList(full, item, bounded)
      length = TensorListLength(list)
      last = TensorListGetItem(list, three, any) F
      all = TensorListStack(list, any) F)";
  ExpectGraphs({
      WithFedIndex(R"(
        list = TensorListScatterIntoExistingList(full, item, at)
        length = TensorListLength(list))",
                   {"length"}, "an index that has no bound"),
      WithFedIndex(kBounded, {"length = s32[] 4", "last = f32[2] {8,9}"}),
      WithFedIndex(kBounded, {"all = f32[4,2] {{1,2},{3,4},{5,6},{8,9}}"}),
  });
}

TEST(TensorListTest, AFullListGrows) {
  ExpectGraphs({
      With(R"(
        a = TensorListFromTensor(x, any)
        b = TensorListPushBack(a, row)
        all = TensorListStack(b, any) F)",
           {"all = f32[3,2] {{1,2},{3,4},{8,9}}"}),
      With(R"(
        def test(list: variant, row: float) -> (go: bool) {
          length = TensorListLength(list)
          limit = Const(s32[] 4)
          go = Less(length, limit)
        }
        def step(list: variant, row: float) -> (out: variant, same: float) {
          out = TensorListPushBack(list, row)
          same = Identity(row)
        }
        a = TensorListFromTensor(x, any)
        loop = While(a, row) cond=test body=step
        all = TensorListStack(loop, any) F)",
           {"all = f32[4,2] {{1,2},{3,4},{8,9},{8,9}}"}),
  });
}

// Three iterations, of which all but the first push `x`, if `limit` allows.
std::string PushInLoop(std::string_view limit) {
  return absl::StrReplaceAll(R"(
    def push(list: variant, x: float) -> (out: variant) {
      out = TensorListPushBack(list, x)
    }
    def skip(list: variant, x: float) -> (out: variant) {
      out = Identity(list)
    }
    def test(i: int32, list: variant, x: float) -> (go: bool) {
      three = Const(s32[] 3)
      go = Less(i, three)
    }
    def step(i: int32, list: variant, x: float) -> (j: int32, out: variant, y: float) {
      one = Const(s32[] 1)
      untouched = If(i, list, x) then_branch=skip else_branch=skip Tout=[variant]
      out = If(i, untouched, x) then_branch=push else_branch=skip Tout=[variant]
      j = AddV2(i, one)
      y = AddV2(x, x)
    }
    empty = EmptyTensorList(any, LIMIT) F
    loop = While(zero, empty, x) cond=test body=step
    length = TensorListLength(loop:1)
    all = TensorListStack(loop:1, any) F)",
                             {{"LIMIT", limit}});
}

TEST(TensorListTest, LearnsTheShapeOfElementsInsideLoopsAndBranches) {
  const std::vector<std::string> pushed = {
      "length = s32[] 2", "all = f32[2,2,2] {{{2,4},{6,8}},{{4,8},{12,16}}}"};
  ExpectGraphs({
      With(PushInLoop("three"), pushed),
      With(PushInLoop("any"), pushed),
  });
}

TEST(TensorListTest, HoldsListsAndKeepsSavedShapesKnown) {
  ExpectGraphs({With(
      R"(
      def test(i: int32, all: variant, x: float) -> (go: bool) {
        two = Const(s32[] 2)
        go = Less(i, two)
      }
      def step(i: int32, all: variant, x: float) -> (j: int32, out: variant, y: float) {
        any = Const(s32[] -1)
        one = Const(s32[] 1)
        shape = Shape(x)
        empty = EmptyTensorList(any, any) element_dtype=int32
        shapes = TensorListPushBack(empty, shape)
        saved = OptionalFromValue(shapes, x)
        out = TensorListPushBack(all, saved)
        j = AddV2(i, one)
        y = AddV2(x, x)
      }
      empty = EmptyTensorList(any, any) element_dtype=variant
      loop = While(zero, empty, x) cond=test body=step
      last = TensorListPopBack(loop:1, any) element_dtype=variant
      get = OptionalGetValue(last:1) output_types=[variant,float] output_shapes=[?,?]
      shape = TensorListPopBack(get, any) element_dtype=int32
      ones = BroadcastTo(one, shape:1))",
      {"ones = s32[2,2] {{1,1},{1,1}}", "get:1 = f32[2,2] {{2,4},{6,8}}"})});
}

TEST(TensorArrayTest, ReadsWritesAndAccumulatesGradients) {
  ExpectGraphs({
      With(R"(
        a = TensorArrayV3(three) dtype=float
        scatter = TensorArrayScatterV3(a, swap, x, a:1)
        read = TensorArrayReadV3(a, zero, scatter) dtype=float
        size = TensorArraySizeV3(a, scatter)
        g = TensorArrayGradV3(a, scatter) source=s
        g1 = TensorArrayWriteV3(g, one, row, g:1)
        again = TensorArrayGradV3(a, g1) source=s
        g2 = TensorArrayScatterV3(again, swap, x, again:1)
        sums = TensorArrayGatherV3(g, swap, g2) dtype=float)",
           {"read = f32[2] {3,4}", "size = s32[] 3",
            "sums = f32[2,2] {{9,11},{3,4}}"}),
      With(R"(
        a = TensorArrayV3(zero) dtype=float dynamic_size=true
        split = TensorArraySplitV3(a, x, halves, a:1)
        joined = TensorArrayConcatV3(a, split) dtype=float)",
           {"joined = f32[2,2] {{1,2},{3,4}}"}),
      With(R"(
        stack = StackV2(three) elem_type=float
        push = StackPushV2(stack, row)
        pop = StackPopV2(stack, ^push) elem_type=float)",
           {"pop = f32[2] {8,9}"}),
  });
}

}  // namespace
}  // namespace hlopipe
