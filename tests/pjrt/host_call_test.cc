#include "compiler/pjrt/host_call.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/api/hlopipe.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/ffi_api.h"
#include "compiler/pjrt/handlers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "tests/pjrt/pjrt_testing.h"

namespace hlopipe::pjrt {
namespace {

using enum absl::StatusCode;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

XLA_FFI_Error* Fail(XLA_FFI_CallFrame* frame, const std::string& message) {
  XLA_FFI_Error_Create_Args args = {.message = message.c_str(),
                                    .errc = static_cast<int>(kAborted)};
  return frame->api->Error_Create(&args);
}

// Adds its position in memory to each element, in place.
XLA_FFI_Error* AddPosition(XLA_FFI_CallFrame* frame) {
  const XLA_FFI_Buffer& array = *frame->rets.buffers[0];
  if (array.data != frame->args.buffers[0]->data) return Fail(frame, "apart");
  for (int i = 0; i < array.dims[0] * array.dims[1]; ++i)
    static_cast<float*>(array.data)[i] += static_cast<float>(i);
  return nullptr;
}

std::string Describe(const XLA_FFI_Attrs& attributes) {
  std::string text;
  for (int64_t i = 0; i < attributes.size; ++i) {
    const void* value = attributes.attrs[i];
    text.append(attributes.names[i]->ptr, attributes.names[i]->len) += '=';
    if (attributes.types[i] == kDictionaryAttr) {
      text += "{" + Describe(*static_cast<const XLA_FFI_Attrs*>(value)) + "}";
    } else if (attributes.types[i] == kStringAttr) {
      const auto& span = *static_cast<const XLA_FFI_ByteSpan*>(value);
      text.append(span.ptr, span.len);
    } else {
      const auto& scalar = *static_cast<const XLA_FFI_Scalar*>(value);
      const XLA_FFI_Array array =
          attributes.types[i] == kArrayAttr
              ? *static_cast<const XLA_FFI_Array*>(value)
              : XLA_FFI_Array{scalar.dtype, 1, scalar.value};
      const auto type = static_cast<ElementType>(array.dtype);
      const Literal values = Literal::FromBytes(
          type, {static_cast<int64_t>(array.size)},
          {static_cast<const char*>(array.data), array.size * ByteWidth(type)});
      absl::StrAppend(&text, type);
      for (int64_t j = 0; j < values.element_count(); ++j)
        absl::StrAppend(&text, ":", values.GetDouble(j));
    }
    text += ' ';
  }
  return text;
}

XLA_FFI_Error* FailWithAttributes(XLA_FFI_CallFrame* frame) {
  return Fail(frame, Describe(frame->attrs));
}

int64_t counter_type = 0;
int live_counters = 0;

XLA_FFI_Error* MakeCounter(XLA_FFI_CallFrame* frame) {
  ++live_counters;
  XLA_FFI_State_Args args = {.ctx = frame->ctx,
                             .stage = kInstantiate,
                             .type_id = &counter_type,
                             .state = new float(0)};
  return frame->api->State_Set(&args);
}

// On another thread, adds the launch's step to its counter, and gives that.
XLA_FFI_Error* Count(XLA_FFI_CallFrame* frame) {
  XLA_FFI_State_Args counter = {
      .ctx = frame->ctx, .stage = kInstantiate, .type_id = &counter_type};
  XLA_FFI_ExecutionContext_Get_Args step = {.ctx = frame->ctx,
                                            .type_id = &counter_type};
  XLA_FFI_Future_Args done = {};
  if (XLA_FFI_Error* error = frame->api->State_Get(&counter)) return error;
  if (XLA_FFI_Error* error = frame->api->ExecutionContext_Get(&step))
    return error;
  frame->api->Future_Create(&done);
  frame->future = done.future;
  std::thread([=, result = frame->rets.buffers[0]->data]() mutable {
    *static_cast<float*>(result) = *static_cast<float*>(counter.state) +=
        *static_cast<float*>(step.data);
    FfiApi().Future_SetAvailable(&done);
  }).detach();
  return nullptr;
}

class HostCallTest : public PjrtTest {
 protected:
  static void Register(std::string_view name, XLA_FFI_Handler* handler) {
    Call(Find<PJRT_FFI_Extension>(PJRT_Extension_Type_FFI).register_handler,
         {.target_name = name.data(),
          .target_name_size = name.size(),
          .handler = reinterpret_cast<void*>(handler)});
  }

  static std::string Calling(std::string_view target, std::string_view fields) {
    return absl::StrCat(R"(
      HloModule m
      ENTRY main {
        x = f32[2,2] parameter(0)
        ROOT call = f32[2,2]{0,1} custom-call(x), api_version=API_VERSION_TYPED_FFI,
            metadata={op_name="f/g" source_file="model.py" source_line=7},
            custom_call_target=")",
                        target, "\"", fields, "\n}");
  }

  static absl::StatusOr<std::unique_ptr<HostCall>> Bind(
      const std::string& text,
      HostCall::Layouts layouts = HostCall::Layouts::kRowMajor) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto module, Compiler().LoadBytes(text));
    return HostCall::Bind(module->entry()->root(), layouts);
  }
};

constexpr std::string_view kInPlaceByColumns =
    ", operand_layout_constraints={f32[2,2]{0,1}}, "
    "output_to_operand_aliasing={{}: (0, {})}";

TEST_F(HostCallTest, ArraysAreRearrangedAndAliasedForTheHandler) {
  Register("add_position", AddPosition);
  const std::string text = Calling("add_position", kInPlaceByColumns);
  ASSERT_OK_AND_ASSIGN(auto call, Bind(text));
  std::array<float, 4> x = {10, 20, 30, 40}, y = {};
  ASSERT_OK(call->Run({x.data()}, {y.data()}, {}));
  EXPECT_THAT(x, ElementsAre(10, 20, 30, 40));
  EXPECT_THAT(y, ElementsAre(10, 22, 31, 43));

  // A row-major operand and a column-major result in one place.
  ASSERT_OK_AND_ASSIGN(call, Bind(text, HostCall::Layouts::kAsInShapes));
  ASSERT_OK(call->Run({x.data()}, {x.data()}, {}));
  EXPECT_THAT(x, ElementsAre(10, 31, 22, 43));
}

TEST_F(HostCallTest, AttributesArriveSortedAndErrorsNameTheLine) {
  Register("tell", FailWithAttributes);
  ASSERT_OK_AND_ASSIGN(auto* loaded,
                       Compile(Calling("tell", R"(, backend_config=
      "{z = true, s = \"text\", n = {u = 200 : ui8, f = 1.5 : f32}, i = -3, a = array<i32: 1, 2>, b = array<f32: 0.5>, d = dense<2.0> : tensor<2xf64>}")")));
  EXPECT_THAT(
      Execute(loaded, {{Upload({1, 2, 3, 4}, {2, 2})}}).status(),
      StatusIs(
          kAborted,
          HasSubstr(
              "call: the custom call 'tell': a=s32:1:2 b=f32:0.5 d=f64:2:2 "
              "i=s64:-3 n={f=f32:1.5 u=u8:200 } s=text z=pred:1 \n"
              "  call = f32[2,2] custom-call in main, from f/g, at "
              "model.py:7")));
}

TEST_F(HostCallTest, WhatCannotBeCalledDoesNotCompile) {
  Register("tell", FailWithAttributes);
  EXPECT_THAT(Compile(Calling("missing", "")).status().message(),
              AllOf(HasSubstr("missing"), HasSubstr("model.py:7")));
  EXPECT_THAT(
      Compile(Calling("tell", R"(, backend_config="{t = f32}")")).status(),
      StatusIs(kInvalidArgument,
               AllOf(HasSubstr("the attribute 't'"), HasSubstr("model.py:7"))));
  EXPECT_THAT(RegisterHandler("tell", {.execute = AddPosition}),
              StatusIs(kInvalidArgument, HasSubstr("another handler")));
}

TEST_F(HostCallTest, AHandlerHasStateUserDataAndAFuture) {
  ASSERT_OK_AND_ASSIGN(counter_type,
                       RegisterType("counter", 0, [](void* state) {
                         --live_counters;
                         delete static_cast<float*>(state);
                       }));
  ASSERT_OK(
      RegisterHandler("count", {.instantiate = MakeCounter, .execute = Count}));
  ASSERT_OK_AND_ASSIGN(auto call, Bind(Calling("count", "")));
  std::array<float, 4> x = {}, y = {};
  EXPECT_THAT(call->Run({x.data()}, {y.data()}, {}),
              StatusIs(kNotFound, HasSubstr("no user data")));
  float step = 3;
  const std::pair<int64_t, void*> data = {counter_type, &step};
  for (const float expected : {3.0F, 6.0F}) {
    ASSERT_OK(call->Run({x.data()}, {y.data()}, {.user_data = {&data, 1}}));
    EXPECT_EQ(y[0], expected);
  }
  EXPECT_EQ(live_counters, 1);
  call.reset();
  EXPECT_EQ(live_counters, 0);
}

}  // namespace
}  // namespace hlopipe::pjrt
