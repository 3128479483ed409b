// Reads and writes the structured values of hlo/ir that fields and the
// `HloModule` line hold. Each `ReadText` fills a value that has its defaults. A
// value that says nothing, such as an empty list, is written as no text at all.

#ifndef HLOPIPE_HLO_TEXT_RECORD_TEXT_H_
#define HLOPIPE_HLO_TEXT_RECORD_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {

// aliasing_text.cc
void ReadText(Scanner& scanner, OperandAliasing& aliasing);
void ReadText(Scanner& scanner, std::vector<InputOutputAlias>& aliases);
void ReadText(Scanner& scanner, std::vector<BufferDonor>& donors);
void AppendText(const OperandAliasing& aliasing, std::string& out);
void AppendText(const std::vector<InputOutputAlias>& aliases, std::string& out);
void AppendText(const std::vector<BufferDonor>& donors, std::string& out);

// layout_text.cc. Like XLA, it reads and drops the `D(...)` of sparse arrays.
void ReadText(Scanner& scanner, LayoutDetails& details);

// origin_text.cc. Of a recovery module only the source is read.
using ModulePrinter = absl::FunctionRef<std::string(const Module&)>;
void ReadText(Scanner& scanner, OriginalValue& value);
void ReadText(Scanner& scanner, std::vector<DebugAttributes>& table);
void ReadText(Scanner& scanner, std::vector<OriginRecovery>& table);
void AppendText(const OriginalValue& value, std::string& out);
void AppendText(const std::vector<DebugAttributes>& table, std::string& out);
void AppendText(const std::vector<OriginRecovery>& table, ModulePrinter print,
                std::string& out);

// record_text.cc
void ReadText(Scanner& scanner, std::vector<bool>& values);
void ReadText(Scanner& scanner, BoolList& list);
void ReadText(Scanner& scanner, IntLists& lists);
void ReadText(Scanner& scanner, ResultAccuracy& accuracy);
void ReadText(Scanner& scanner, StatisticsViz& viz);
void ReadText(Scanner& scanner, SparsityConfig& config);
void AppendText(const std::vector<bool>& values, std::string& out);
void AppendText(const BoolList& list, std::string& out);
void AppendText(const IntLists& lists, std::string& out);
void AppendText(const ResultAccuracy& accuracy, std::string& out);
void AppendText(const StatisticsViz& viz, std::string& out);
void AppendText(const SparsityConfig& config, std::string& out);

// replica_groups_text.cc
ReplicaGroups ReadReplicaGroups(Scanner& scanner, Context& context);
void AppendText(ReplicaGroups groups, std::string& out);

// sharding_text.cc
Sharding ReadSharding(Scanner& scanner, Context& context);
ShardingDomain ReadDomain(Scanner& scanner, Context& context);
void AppendText(const ShardingDomain& domain, std::string& out);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_RECORD_TEXT_H_
