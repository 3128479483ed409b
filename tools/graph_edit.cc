// graph-edit: inspects and edits TensorFlow graphs. See docs/graphs.md.

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/run_files.h"
#include "compiler/graph/graph.h"
#include "compiler/graph/graph_file.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/summarize.h"
#include "compiler/graph/tag.h"
#include "compiler/graph/transform.h"
#include "compiler/graph/validate.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/io/output.h"
#include "tools/process.h"

namespace hlopipe {
namespace {

// Splits the value of a flag at its first '='.
using Assignments = std::vector<std::pair<std::string, std::string>>;
CommandLine::Target CollectAssignments(Assignments* assignments) {
  return [assignments](std::string_view text) {
    if (!absl::StrContains(text, '='))
      return InvalidArgument("'", text, "' has no '='");
    assignments->push_back(absl::StrSplit(text, absl::MaxSplits('=', 1)));
    return absl::OkStatus();
  };
}

constexpr std::string_view kOutputHelp =
    "where to write: as text if it ends in .pbtxt, in binary if in .pb or "
    ".meta, otherwise as the input is";

absl::Status Require(std::string_view flag, bool is_given) {
  return is_given ? absl::OkStatus()
                  : UsageError(absl::StrCat(flag, " is required"));
}

// Applies `edit`, which counts the nodes that it selects, to each graph of a
// file.
absl::Status EditFile(
    const std::string& input, const std::string& output,
    std::string_view selection,
    absl::FunctionRef<absl::StatusOr<int>(tf::MetaGraphDef&)> edit) {
  HLOPIPE_RETURN_IF_ERROR(Require("-o", !output.empty()));
  RunFiles files;
  files.AddProgram("INPUT", input);
  files.AddOutput("-o", output, /*may_replace=*/{"INPUT"});
  HLOPIPE_RETURN_IF_ERROR(files.Check());
  HLOPIPE_ASSIGN_OR_RETURN(GraphFile file, GraphFile::Read(input));
  int64_t total = 0;
  for (tf::MetaGraphDef& meta_graph :
       *file.mutable_model()->mutable_meta_graphs()) {
    const absl::StatusOr<int> count = edit(meta_graph);
    HLOPIPE_RETURN_IF_ERROR(WithContext(count.status(), input));
    total += *count;
  }
  if (total == 0) return NotFound(input, ": no node ", selection);
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(file.Write(output, outputs));
  HLOPIPE_RETURN_IF_ERROR(CommitRun(outputs));
  std::cerr << total << (total == 1 ? " node " : " nodes ") << "selected\n";
  return absl::OkStatus();
}

int SummarizeMain(int argc, char** argv) {
  std::string input;
  bool json = false;
  CommandLine command_line(
      "graph-edit summarize",
      "Prints a graph's likely feeds and fetches, ops, tags and functions.");
  command_line.Positional("INPUT", &input).Flag("json", &json, "print JSON");
  return RunTool(command_line, argc, argv, [&]() -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const GraphFile file, GraphFile::Read(input));
    const GraphSummary summary = SummarizeGraph(file.meta_graph());
    return WriteFile("-",
                     json ? SummaryToJson(summary) : SummaryToText(summary));
  });
}

int ValidateMain(int argc, char** argv) {
  std::string input;
  CommandLine command_line(
      "graph-edit validate",
      "Prints every problem of a graph. Warnings alone do not fail.");
  command_line.Positional("INPUT", &input);
  return RunTool(command_line, argc, argv, [&]() -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const GraphFile file, GraphFile::Read(input));
    int errors = 0;
    for (const tf::MetaGraphDef& meta_graph : file.model().meta_graphs()) {
      for (const GraphProblem& problem : ValidateGraph(meta_graph)) {
        std::cerr << absl::StrCat(
            input,
            problem.is_warning ? ": warning: " : ": error: ", problem.message,
            "\n");
        errors += !problem.is_warning;
      }
    }
    if (errors > 0)
      return InvalidArgument(input, " has ", errors,
                             errors == 1 ? " error" : " errors");
    return WriteFile("-", absl::StrCat(input, ": a valid ",
                                       GraphFileKindName(file.kind()), "\n"));
  });
}

int TagMain(int argc, char** argv) {
  std::string input, output;
  TagOptions options;
  CommandLine command_line(
      "graph-edit tag",
      "Sets and removes hints on nodes, those of functions too.");
  command_line
      .Example(
          "graph-edit tag in.pb --match=^dense/ --op=MatMul --set=unit=mxu -o "
          "out.pb",
          "tag the products of one layer")
      .Positional("INPUT", &input)
      .Flag("match=REGEX", &options.match,
            "nodes with this anywhere in their name; . for all")
      .Flag("op=TYPE", &options.op, "only nodes of this op")
      .Flag("set=KEY=VALUE", CollectAssignments(&options.set),
            "a hint to set; repeatable")
      .Flag("unset=KEY", &options.unset, "a hint to remove; repeatable")
      .Flag("o=FILE", &output, kOutputHelp);
  return RunTool(command_line, argc, argv, [&]() -> absl::Status {
    HLOPIPE_RETURN_IF_ERROR(Require("--match", !options.match.empty()));
    HLOPIPE_RETURN_IF_ERROR(Require(
        "--set or --unset", !options.set.empty() || !options.unset.empty()));
    if (const absl::Status status = ValidateTagOptions(options); !status.ok())
      return UsageError(status.message());
    const std::string selection = absl::StrCat(
        options.op.empty() ? "" : absl::StrCat("of op ", options.op, " "),
        "matches '", options.match, "'");
    return EditFile(input, output, selection,
                    [&](tf::MetaGraphDef& meta_graph) {
                      return TagNodes(options, meta_graph.mutable_graph_def());
                    });
  });
}

absl::StatusOr<InputReplacements> LookUpReplacements(const Graph& graph,
                                                     const Assignments& names,
                                                     std::string_view scope) {
  InputReplacements replacements;
  for (const auto& [old_name, new_name] : names) {
    HLOPIPE_ASSIGN_OR_RETURN(const OutputTensor old_tensor,
                             graph.LookUpTensor(old_name));
    HLOPIPE_ASSIGN_OR_RETURN(replacements[old_tensor],
                             graph.LookUpTensor(new_name));
    const bool is_read =
        absl::c_any_of(old_tensor.node->out_edges(), [&](const Edge* edge) {
          return edge->source() == old_tensor &&
                 IsInScope(edge->dst()->name(), scope);
        });
    if (!is_read)
      return InvalidArgument("no node in the scope '", scope, "' reads '",
                             old_name, "'");
  }
  return replacements;
}

absl::StatusOr<int> CopyScope(const CopyOptions& options,
                              const Assignments& replaced,
                              tf::MetaGraphDef& meta_graph) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto graph,
                           Graph::FromMetaGraphDef(meta_graph));
  const std::vector<Node*> nodes = NodesInScope(*graph, options.src_scope);
  if (nodes.empty()) return 0;
  if (!NodesInScope(*graph, options.dst_scope).empty())
    return InvalidArgument("the scope '", options.dst_scope,
                           "' is in use already");
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto replacements,
      LookUpReplacements(*graph, replaced, options.src_scope));
  HLOPIPE_RETURN_IF_ERROR(CopyWithInputReplacements(*graph, nodes, replacements,
                                                    graph.get(), options)
                              .status());
  HLOPIPE_ASSIGN_OR_RETURN(meta_graph, graph->ToMetaGraphDef());
  return nodes.size();
}

int CopyMain(int argc, char** argv) {
  std::string input, output;
  CopyOptions options;
  Assignments replaced;
  CommandLine command_line("graph-edit copy",
                           "Copies the nodes of a name scope into a new one.");
  command_line
      .Example(
          "graph-edit copy in.pb --src-scope=left --dst-scope=right "
          "--replace=x=y -o out.pb",
          "a second tower that reads y")
      .Positional("INPUT", &input)
      .Flag("src-scope=SCOPE", &options.src_scope,
            "what to copy; omitted: the whole graph")
      .Flag("dst-scope=SCOPE", &options.dst_scope, "the new scope")
      .Flag("replace=OLD=NEW", CollectAssignments(&replaced),
            "the copies read tensor NEW instead of OLD; repeatable")
      .Flag("o=FILE", &output, kOutputHelp);
  return RunTool(command_line, argc, argv, [&]() -> absl::Status {
    HLOPIPE_RETURN_IF_ERROR(Require("--dst-scope", !options.dst_scope.empty()));
    return EditFile(input, output,
                    absl::StrCat("is in the scope '", options.src_scope, "'"),
                    [&](tf::MetaGraphDef& meta_graph) {
                      return CopyScope(options, replaced, meta_graph);
                    });
  });
}

int Main(int argc, char** argv) {
  constexpr std::pair<std::string_view, int (*)(int, char**)> kCommands[] = {
      {"summarize", SummarizeMain},
      {"validate", ValidateMain},
      {"tag", TagMain},
      {"copy", CopyMain}};
  const std::string_view typed = argc > 1 ? argv[1] : "";
  std::vector<std::string_view> names;
  for (const auto& [name, run] : kCommands) {
    if (name == typed) return run(argc - 1, argv + 1);
    names.push_back(name);
  }
  std::string command;
  CommandLine command_line(
      "graph-edit",
      "Inspects and edits GraphDefs, MetaGraphDefs and SavedModels, binary or "
      "text. Each command has its own --help.");
  command_line
      .Example("graph-edit summarize model.pb",
               "feeds, fetches, ops, tags and functions")
      .Example("graph-edit validate saved_model/",
               "every problem, with its node")
      .Example("graph-edit tag in.pb --match=^dense/ --set=unit=mxu -o out.pb",
               "set hints")
      .Example("graph-edit copy in.pb --src-scope=a --dst-scope=b -o out.pb",
               "copy a scope")
      .Positional("COMMAND", &command);
  return RunTool(command_line, std::min(argc, 2), argv, [&] {
    return UsageError(absl::StrCat("the command must be one of ",
                                   absl::StrJoin(names, ", "),
                                   DidYouMean(command, names)));
  });
}

}  // namespace
}  // namespace hlopipe

int main(int argc, char** argv) { return hlopipe::Main(argc, argv); }
