// Tests of reader.h and writer.h.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/input.h"
#include "hlo/io/wire.h"
#include "hlo/proto/field_table.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/reader.h"
#include "hlo/proto/writer.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Format kTextModule = {Content::kHloModuleProto, true};
constexpr Format kBinaryModule = {Content::kHloModuleProto, false};

std::unique_ptr<Module> Sample() {
  return ParseModule(Input::Read("hlo/proto/testdata/fields.hlo")->contents())
      .value();
}

xla::HloModuleProto ToProto(const Module& module) {
  xla::HloModuleProto proto;
  EXPECT_TRUE(proto.ParseFromString(WriteModuleProto(module).value()));
  return proto;
}

xla::HloInstructionProto Named(const xla::HloModuleProto& module,
                               std::string_view name) {
  for (const auto& computation : module.computations()) {
    for (const auto& instruction : computation.instructions()) {
      if (instruction.name() == name) return instruction;
    }
  }
  ADD_FAILURE() << "no " << name;
  return {};
}

// A parameter `p` with the id 1, and `x`, which has the id 2 and `fields`.
std::string TextProto(std::string_view fields,
                      std::string_view module_fields = "") {
  return absl::StrCat(
      R"(name: "m" entry_computation_id: 7 computations { name: "e" id: 7 root_id: 2 )",
      R"(instructions { name: "p" opcode: "parameter" id: 1 shape { element_type: F32 } } )",
      R"(instructions { name: "x" id: 2 )", fields, " } } ", module_fields);
}

std::string Scalar(std::string_view opcode, std::string_view fields) {
  return absl::StrCat("opcode: '", opcode, "' shape { element_type: F32 } ",
                      fields);
}

absl::StatusOr<std::string> Reprint(std::string_view proto,
                                    Format format = kTextModule,
                                    const ProtoReadOptions& options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(auto module,
                           ReadModuleProto(proto, format, options));
  return PrintModule(*module);
}

TEST(ProtoTest, EveryFieldOfEveryOpcodeHasAPlace) {
  for (int i = 0; i < static_cast<int>(Opcode::kUnknown); ++i) {
    const auto opcode = static_cast<Opcode>(i);
    for (const FieldUse& use : Info(opcode).fields) {
      const FieldKind kind = Info(use.field).kind;
      EXPECT_TRUE(kind == FieldKind::kCallee || kind == FieldKind::kCallees ||
                  kind == FieldKind::kLiteral ||
                  internal::IsInFieldTable(opcode, use.field))
          << Name(opcode) << " " << Info(use.field).name;
    }
  }
}

TEST(ProtoTest, RoundTripsInBinaryAndText) {
  const auto module = Sample();
  for (const bool as_text : {false, true}) {
    ASSERT_OK_AND_ASSIGN(const std::string bytes,
                         WriteModuleProto(*module, {.as_text = as_text}));
    ASSERT_OK_AND_ASSIGN(const auto again,
                         ReadModuleProto(bytes, DetectFormat(bytes).value()));
    EXPECT_EQ(PrintModule(*again), PrintModule(*module));
    EXPECT_EQ(WriteModuleProto(*again, {.as_text = as_text}).value(), bytes);
  }
}

// A round trip cannot tell if both directions are wrong alike.
TEST(ProtoTest, FollowsXlasConventions) {
  const xla::HloModuleProto proto = ToProto(*Sample());
  EXPECT_THAT(Named(proto, "columns").literal().f32s(),
              ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_EQ(Named(proto, "narrow").literal().tuple_literals(0).s4s(),
            "\x08\x07\x0F");
  EXPECT_EQ(
      proto.computations(Named(proto, "loop").called_computation_ids(0) - 1)
          .name(),
      "step");
  EXPECT_EQ(Named(proto, "fenced").domain_exit_sharding().type(),
            xla::OpSharding::MAXIMAL);
  EXPECT_THAT(Named(proto, "count").dimensions(), ElementsAre(1));
  EXPECT_FALSE(Named(proto, "p").has_frontend_attributes());
  EXPECT_EQ(Named(proto, "n").frontend_attributes().map().at("b"), "\"\n");
  EXPECT_EQ(proto.schedule().sequences_size(), 4);  // Not the fused one.
}

TEST(ProtoTest, AnIotaListsItsDimensionEvenIfThatIsZero) {
  ASSERT_OK_AND_ASSIGN(
      auto module,
      ParseModule("ENTRY e { i = s32[4] iota(), iota_dimension=0 }"));
  EXPECT_THAT(ToProto(*module).computations(0).instructions(0).dimensions(),
              ElementsAre(0));
}

TEST(ProtoTest, CompactGroupsAreListedTooForAnOlderXla) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(R"(ENTRY e {
    x = f32[1] parameter(0)
    ROOT g = f32[2] all-gather(x), replica_groups=[2,2]<=[2,2]T(1,0), dimensions={0} })"));
  const xla::HloModuleProto proto = ToProto(*module);
  EXPECT_TRUE(Named(proto, "g").has_iota_collective_device_list());
  ASSERT_EQ(Named(proto, "g").replica_groups_size(), 2);
  EXPECT_THAT(Named(proto, "g").replica_groups(1).replica_ids(),
              ElementsAre(1, 3));
}

TEST(ProtoTest, HoldsWhatDumpsOf2026Have) {
  ASSERT_OK_AND_ASSIGN(const Input text,
                       Input::Read("hlo/text/testdata/dump_syntax.hlo"));
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(text.contents()));
  const xla::HloModuleProto proto = ToProto(*module);
  EXPECT_TRUE(Named(proto, "sent").has_dynamic_root());
  EXPECT_EQ(Named(proto, "x").sharding().named_sharding().reduction_op(),
            xla::NamedShardingProto::MAX);
  const auto& recoveries = proto.original_value_recovery_table().entries();
  ASSERT_EQ(recoveries.size(), 2);
  EXPECT_EQ(recoveries[0].old_original_array().instruction_name(), "gone");
  EXPECT_EQ(Named(recoveries[0].recovery_module(), "q").opcode(), "negate");
  EXPECT_FALSE(recoveries[1].has_recovery_module());
  ASSERT_EQ(proto.debug_attributes_size(), 2);
  EXPECT_EQ(proto.debug_attributes(0).debug_attributes(0).callback_id(), 5);
  EXPECT_EQ(proto.debug_attributes(1).debug_attributes(0).log_mode(),
            xla::DebugAttributesProto::FUSION_DEBUGGER);
  for (const bool as_text : {false, true}) {
    ASSERT_OK_AND_ASSIGN(const std::string bytes,
                         WriteModuleProto(*module, {.as_text = as_text}));
    ASSERT_OK_AND_ASSIGN(const auto again,
                         ReadModuleProto(bytes, DetectFormat(bytes).value()));
    // A proto always has the entry's layout, and names that are unique.
    constexpr PrintOptions kComparable = {.layouts = false,
                                          .canonical_names = true};
    EXPECT_EQ(PrintModule(*again, kComparable),
              PrintModule(*module, kComparable));
  }
}

TEST(ProtoTest, ATopKIsStableUnlessItSaysOtherwise) {
  const auto reprint = [](std::string_view fields) {
    return Reprint(TextProto(Scalar("topk", fields))).value();
  };
  EXPECT_THAT(reprint("operand_ids: 1"), HasSubstr("largest=false\n"));
  EXPECT_THAT(reprint("operand_ids: 1 is_stable: true"),
              HasSubstr("largest=false\n"));
  EXPECT_THAT(reprint("operand_ids: 1 is_stable: false"),
              HasSubstr("is_stable=false\n"));
  ASSERT_OK_AND_ASSIGN(const auto module,
                       ParseModule("x = f32[4] parameter(0) t = topk(x), k=1"));
  EXPECT_TRUE(Named(ToProto(*module), "t").is_stable());
}

TEST(ProtoTest, ReadsTheComparisonsOfOldXla) {
  EXPECT_THAT(
      Reprint(TextProto(Scalar("less-than", "operand_ids: [1, 1]"))).value(),
      HasSubstr("compare(%p, %p), direction=LT"));
}

TEST(ProtoTest, ASideOfADomainMayHaveNoSharding) {
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      ReadModuleProto(
          TextProto(Scalar("domain", "operand_ids: 1 domain_exit_sharding {}")),
          kTextModule));
  EXPECT_THAT(PrintModule(*module), HasSubstr("entry={replicated}, exit={}"));
  EXPECT_FALSE(Named(ToProto(*module), "x").has_domain_entry_sharding());
}

TEST(ProtoTest, TheAlgorithmOfACustomCallIsNotLostSilently) {
  EXPECT_ERROR(Reprint(TextProto(Scalar(
                   "custom-call",
                   "precision_config { algorithm: ALG_DOT_F32_F32_F32 }"))),
               "unknown field 'algorithm' of a custom-call");
}

TEST(ProtoTest, ACustomCallMayHaveDimensionsWithoutALabel) {
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      ParseModule(R"(x = f32[] custom-call(), custom_call_target="conv",
                     dim_labels=?b01f_0?1io->b01?f)"));
  EXPECT_THAT(Reprint(WriteModuleProto(*module).value(), kBinaryModule).value(),
              HasSubstr("dim_labels=?b01f_0?1io->b01?f"));
}

TEST(ProtoTest, ChannelZeroStaysAChannel) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(R"(e {
      x = f32[2] parameter(0)
      a = f32[2] all-to-all(x), dimensions={0}, channel_id=0
      b = f32[2] all-to-all(a), dimensions={0}, channel_id=1
      c = f32[2] all-to-all(b), dimensions={0} })"));
  const xla::HloModuleProto proto = ToProto(*module);
  EXPECT_EQ(Named(proto, "a").channel_id(), 2);
  EXPECT_EQ(Named(proto, "b").channel_id(), 1);
  EXPECT_EQ(Named(proto, "c").channel_id(), 0);
  ASSERT_OK_AND_ASSIGN(module, ParseModule(R"(e {
      t = token[] after-all()
      r = (f32[], u32[], token[]) recv(t), channel_id=0, is_host_transfer=true
  })"));
  EXPECT_ERROR(WriteModuleProto(*module), "a host's channel_id=0");
}

TEST(ProtoTest, NamesBecomeUniqueInTheModule) {
  ASSERT_OK_AND_ASSIGN(auto module,
                       ParseModule("f { x = f32[] parameter(0) }\n"
                                   "ENTRY g { x = f32[] parameter(0) }"));
  EXPECT_EQ(ToProto(*module).computations(1).instructions(0).name(), "x.1");
}

TEST(ProtoTest, ReadsTheModuleOfADumpOrASnapshot) {
  const auto module = Sample();
  std::string dump, snapshot;
  AppendWireBytes(1, WriteModuleProto(*module).value(), &dump);
  AppendWireBytes(3, "\x08\x01", &dump);
  AppendWireBytes(1, dump, &snapshot);
  for (const std::string& bytes : {dump, snapshot}) {
    EXPECT_EQ(Reprint(bytes, DetectFormat(bytes).value()).value(),
              PrintModule(*module));
  }
  EXPECT_OK(
      Reprint(absl::StrCat("hlo_module {", TextProto(Scalar("constant", "")),
                           "} buffer_assignment { logical_buffers { id: 1 } }"),
              {Content::kHloProto, true}));
}

TEST(ProtoTest, ReadsWideIdsAndReferencesToTheirLowHalf) {
  EXPECT_THAT(Reprint(R"(computations { name: "e" root_id: 0x500000001
      instructions { name: "a/b" opcode: "parameter" id: 0x500000000 shape { element_type: F32 } }
      instructions { name: "y" opcode: "add" id: 0x500000001 operand_ids: [0, 0x500000000]
                     shape { element_type: F32 } } })")
                  .value(),
              HasSubstr("ROOT %y = f32[] add(%a_b, %a_b)"));
}

TEST(ProtoTest, ReadsOtherSpellings) {
  const std::pair<std::string, std::string_view> cases[] = {
      {Scalar("all-to-all",
              "all_reduce_id: 3 replica_groups { replica_ids: [1, 0] }"),
       "channel_id=3, replica_groups={{1,0}}"},
      {"opcode: 'constant' shape { element_type: S32 dimensions: 1 "
       "is_dynamic_dimension: true } "
       "literal { shape { element_type: S32 dimensions: 1 } s32s: 5 }",
       "s32[1]{0} constant({5})"},
      {Scalar("copy-start", "operand_ids: 1 is_cross_program_prefetch: true"),
       "cross_program_prefetch_index=0"},
      {Scalar("compare",
              "operand_ids: [1, 1] comparison_direction: 'LT' comparison_type: "
              "'FLOAT'"),
       "direction=LT\n"},
      {Scalar("custom-call",
              "custom_call_target: 't' backend_config_payload { id: 0 }"),
       "backend_config=\"shared\""},
  };
  for (const auto& [fields, text] : cases) {
    EXPECT_THAT(Reprint(TextProto(fields, "payloads: 'shared'")).value(),
                HasSubstr(text));
  }
}

TEST(ProtoTest, ErrorsNameTheInstruction) {
  const std::pair<std::string, std::string_view> cases[] = {
      {Scalar("frobnicate", ""),
       "unknown opcode 'frobnicate'; if a newer XLA wrote it, use "
       "--allow-unknown"},
      {Scalar("negate", ""), "negate takes 1 operand, not 0"},
      {Scalar("negate", "operand_ids: 2"),
       "no earlier instruction has the id 2"},
      {Scalar("negate", "operand_ids: 1 k: 3"), "field 'k' for this opcode"},
      {Scalar("constant", "control_predecessor_ids: 2"), "control predecessor"},
      {Scalar("call", "called_computation_ids: 7"), "no earlier computation"},
      {Scalar("while", "operand_ids: 1"), "while calls 2 computations, not 0"},
      {Scalar("parameter", ""), "is also that of 'p'"},
      {Scalar("parameter", "parameter_number: 5"), "count from 0 to 1"},
      {Scalar("compare", "operand_ids: [1, 1] comparison_direction: '<'"),
       "cannot be \"<\""},
      {Scalar("fft", "operand_ids: 1 fft_type: 9"), "fft_type cannot be 9"},
      {Scalar("convolution",
              "operand_ids: [1, 1] convolution_dimension_numbers {}"),
       "different dimensions"},
      {Scalar("constant", "sharding { type: MAXIMAL }"), "one device"},
      {Scalar("constant",
              "sharding { type: OTHER tile_assignment_dimensions: 2 "
              "tile_assignment_devices: [1, 1] }"),
       "device 1 is named twice"},
      {Scalar("constant",
              "sharding { type: TUPLE tuple_shardings { type: TUPLE } }"),
       "must be flat"},
      {Scalar("constant", "sharding { named_sharding { manual_axes {} } }"),
       "no axis 0"},
      {Scalar("all-to-all", "replica_groups { replica_ids: -1 }"),
       "no device -1"},
      {Scalar("constant", "statistics_viz { statistics { stat_name: 'a b' } }"),
       "cannot hold the name"},
      {Scalar("custom-call", "output_operand_aliasing { operand_index: -1 }"),
       "operand_index must be at least 0"},
      {"opcode: 'constant' shape { element_type: F32 layout { memory_space: -1 "
       "} }",
       "no memory space -1"},
      {Scalar("constant", "frontend_attributes { map { key: 'a b' } }"),
       "key \"a b\""},
      {Scalar("constant", "literal { shape { element_type: S32 } s32s: 1 }"),
       "its literal is s32[]"},
      {Scalar("constant", "literal { shape { element_type: F32 } s32s: 1 }"),
       "has values in field 4"},
      {Scalar(
           "constant",
           "literal { shape { element_type: F32 dimensions: 1000000000000 } }"),
       "needs 1000000000000 values, but has 0"},
      {"opcode: 'constant'", "it has no shape"},
      {"opcode: 'constant' shape { element_type: 99 }",
       "99 is not an element type"},
      {"opcode: 'constant' shape { element_type: F32 dimensions: -1 }", "-1"},
  };
  for (const auto& [fields, words] : cases) {
    const auto result = Reprint(TextProto(fields));
    EXPECT_ERROR(result, "computation 'e': instruction 'x': ");
    EXPECT_ERROR(result, words);
  }
}

TEST(ProtoTest, RefusesBadModuleFields) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"schedule { sequences { key: 7 value { instruction_ids: [2, 1] } } }",
       "scheduled before 'p'"},
      {"schedule { sequences { key: 7 value { instruction_ids: [1, 1] } } }",
       "scheduled twice"},
      {"schedule { sequences { key: 7 value { instruction_ids: 1 } } }",
       "1 of its 2"},
      {"schedule { sequences { key: 8 } }", "the module has not"},
      {"stack_frame_index { stack_frames { parent_frame_id: 1 } }",
       "earlier frame 1"},
      {"debug_attributes { debug_attributes { log_mode: GUARANTEED } }",
       "unknown log_mode 4 in debug_attributes"},
      {"original_value_recovery_table { entries { recovery_module { "
       "original_value_recovery_table { entries {} } } } }",
       "a table of its own"},
      {"buffer_donor { entries { parameter_number: -1 } }",
       "parameter_number must be at least 0"},
      {"computations { name: 'e' }", "used twice"},
      {"\n novel: 1", "error: unknown field \"novel\""},
      {"\n\tid: x", "\n\tid: x\n\t    ^"},
      {"\ndevice_type: 'é' id: x", "'é' id: x\n                     ^"},
  };
  for (const auto& [fields, words] : kCases) {
    EXPECT_ERROR(Reprint(TextProto(Scalar("negate", "operand_ids: 1"), fields)),
                 words);
  }
}

TEST(ProtoTest, RefusesAFileThatEndsEarly) {
  const std::string bytes = WriteModuleProto(*Sample()).value();
  for (size_t size = 1; size < bytes.size() / 2; size += 7) {
    EXPECT_ERROR(ReadModuleProto(bytes.substr(0, size)), "truncated");
  }
}

TEST(ProtoTest, AnUnknownOpcodeKeepsSeveralCallees) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(R"(
    f { ROOT a = f32[] parameter(0) }
    g { ROOT b = f32[] parameter(0) }
    ENTRY main {
      x = f32[] parameter(0)
      ROOT y = f32[] frobnicate(x), called_computations={%f, %g}
    })",
                                                      {.allow_unknown = true}));
  ASSERT_OK_AND_ASSIGN(const std::string bytes, WriteModuleProto(*module));
  ASSERT_OK_AND_ASSIGN(
      const auto read,
      ReadModuleProto(bytes, kBinaryModule, {.allow_unknown = true}));
  EXPECT_THAT(PrintModule(*read),
              HasSubstr("frobnicate(%x), called_computations={%f, %g}\n"));
}

TEST(ProtoTest, KeepsWhatIsUnknownOnRequestEvenThroughText) {
  xla::HloModuleProto proto = ToProto(*ParseModule(R"(
      f { a = f32[] parameter(0) }
      ENTRY g { b = f32[] parameter(0)
                ROOT x = f32[] call(b), to_apply=f })")
                                           .value());
  xla::HloInstructionProto& novel =
      *proto.mutable_computations(1)->mutable_instructions(1);
  novel.set_opcode("novel");
  novel.set_k(3);
  novel.mutable_unknown_fields()->AddVarint(500, 1);
  ASSERT_OK_AND_ASSIGN(const std::string text,
                       Reprint(proto.SerializeAsString(), kBinaryModule,
                               {.allow_unknown = true}));
  ASSERT_OK_AND_ASSIGN(const auto module,
                       ParseModule(text, {.allow_unknown = true}));
  EXPECT_EQ(Named(ToProto(*module), "x").SerializeAsString(),
            novel.SerializeAsString());
}

TEST(ProtoTest, CarriesFieldsThatTextLacksAndWarnsOfTheRest) {
  std::vector<std::string> warnings;
  const auto warn = [&](std::string_view message) {
    warnings.emplace_back(message);
  };
  ASSERT_OK_AND_ASSIGN(
      auto module,
      ReadModuleProto(
          TextProto(Scalar("constant", "metadata { creation_pass_id: 3 }"),
                    "id: 4 device_assignment { replica_count: 2 } "
                    "original_value_recovery_table {}"),
          kTextModule, {.warn = warn}));
  EXPECT_EQ(ToProto(*module).device_assignment().replica_count(), 2);
  EXPECT_THAT(FieldsThatTextLacks(*module), ElementsAre("device_assignment"));
  module->mutable_config().alias_passthrough_params = true;
  EXPECT_OK(WriteModuleProto(*module, {.warn = warn}));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("metadata"), HasSubstr("passthrough")));
}

TEST(ProtoTest, TheDeviceCountsAreInTheAssignment) {
  ASSERT_OK_AND_ASSIGN(
      auto module, ParseModule("HloModule m, replica_count=2, num_partitions=3 "
                               "e { x = f32[] parameter(0) }"));
  xla::HloModuleProto proto = ToProto(*module);
  EXPECT_THAT(
      proto.device_assignment().computation_devices(2).replica_device_ids(),
      ElementsAre(4, 5));
  ASSERT_OK_AND_ASSIGN(module, ReadModuleProto(proto.SerializeAsString()));
  EXPECT_THAT(PrintModule(*module),
              HasSubstr("replica_count=2, num_partitions=3"));
  EXPECT_TRUE(FieldsThatTextLacks(*module).empty());

  // An assignment of the user's stays for as long as its counts are right.
  proto.mutable_device_assignment()
      ->mutable_computation_devices(0)
      ->set_replica_device_ids(0, 9);
  ASSERT_OK_AND_ASSIGN(module, ReadModuleProto(proto.SerializeAsString()));
  EXPECT_THAT(FieldsThatTextLacks(*module), ElementsAre("device_assignment"));
  EXPECT_EQ(ToProto(*module).SerializeAsString(), proto.SerializeAsString());
  module->mutable_config().num_partitions = 1;
  EXPECT_THAT(ToProto(*module)
                  .device_assignment()
                  .computation_devices(0)
                  .replica_device_ids(),
              ElementsAre(0, 1));

  std::string warning;
  module->mutable_config().num_partitions = int64_t{1} << 40;
  EXPECT_OK(WriteModuleProto(
      *module, {.warn = [&](std::string_view text) { warning = text; }}));
  EXPECT_THAT(warning, HasSubstr("num_partitions are left out"));
}

TEST(ProtoTest, ARecoveryModuleThatDoesNotParseCannotBeWritten) {
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      ParseModule(R"(HloModule m, origin_recovery_table={{"a"} : {"b"}, "?"}
      e { x = f32[] parameter(0) })"));
  EXPECT_ERROR(WriteModuleProto(*module), "<recovery module>:1:1");
}

TEST(ProtoTest, RefusesToWriteWhatAProtoCannotHold) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"(frontend_attributes={a="\377"})",
       "instruction 'x': the value of 'a' is not UTF-8"},
      {"novel=1",
       "instruction 'x': a proto has no field for the unknown attribute "
       "'novel'"},
  };
  for (const auto& [attribute, words] : kCases) {
    ASSERT_OK_AND_ASSIGN(
        auto module, ParseModule(absl::StrCat("e { x = f32[] parameter(0), ",
                                              attribute, " }"),
                                 {.allow_unknown = true}));
    EXPECT_ERROR(WriteModuleProto(*module), words);
  }
}

}  // namespace
}  // namespace hlopipe
