#include "hlo/text/module_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/suggest.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/text/module_header.h"
#include "hlo/text/parser.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

// Whatever in `text` could be a name that starts with `stem`.
absl::flat_hash_set<std::string_view> WordsFrom(std::string_view stem,
                                                std::string_view text) {
  absl::flat_hash_set<std::string_view> words;
  for (size_t at = text.find(stem); at != std::string_view::npos;
       at = text.find(stem, at)) {
    const std::string_view word(&text[at],
                                WordEnd(&text[at], text.data() + text.size()));
    words.insert(word);
    at += word.size();
  }
  return words;
}

// A mapped file lies in small pages, and the processor's own prefetching stops
// at the end of each.
void PrefetchLaterLine(std::string_view text) {
  constexpr size_t kAhead = 1024, kLineSize = 192, kCacheLine = 64;
  if (text.size() < kAhead + kLineSize) return;
  for (size_t at = kAhead; at < kAhead + kLineSize; at += kCacheLine)
    __builtin_prefetch(&text[at]);
}

// Whether `name =` is next, with or without ROOT.
bool StartsInstruction(Scanner& scanner) {
  const char* const start = scanner.Mark();
  const bool is_root = scanner.EatWord("ROOT");
  scanner.Eat('%');
  const std::string_view name = scanner.PeekWord();
  const bool found =
      !name.empty() && (is_root || scanner.PeekAfter(name) == '=');
  scanner.Seek(start);
  return found;
}

}  // namespace

ModuleReader::ModuleReader(Scanner& scanner, const ParseOptions& options,
                           Module& module)
    : scanner_(scanner),
      options_(options),
      module_(module),
      context_(module.context()),
      shapes_(scanner, context_),
      fields_(scanner, shapes_, context_),
      metadata_(options.allow_unknown),
      heads_(scanner.text().size()),
      tails_(scanner.text().size()),
      scopes_(1) {
  // The table then takes at most half the room of the text.
  scopes_.front().names.AllowNumbersBelow(std::min<size_t>(
      scanner.text().size() / (2 * sizeof(void*)), NameParts::kNoNumber));
}

void ModuleReader::Read() {
  ReadModuleHeader(scanner_, shapes_, options_.allow_unknown, module_);
  if (StartsInstruction(scanner_)) {
    module_.SetEntry(ReadBody(FreshComputationName("main"), /*braced=*/false));
  } else {
    do ReadComputation();
    while (!scanner_.AtEnd());
  }
  CheckOperandsAreBound();
  if (!scanner_.ok()) return;
  if (module_.entry() == nullptr) module_.SetEntry(last_computation_);
  if (module_.name().empty())
    module_.SetName(absl::StrCat("module_", module_.entry()->name()));
  for (Instruction* instruction : unnamed_)
    module_.SetName(instruction, module_.FreshName(instruction->name()));
}

void ModuleReader::ReadComputation() {
  const char* const start = scanner_.Mark();
  const bool is_entry = scanner_.EatWord("ENTRY");
  if (is_entry && module_.entry() != nullptr) {
    return scanner_.Refuse(start, "the module already has an ENTRY, '",
                           module_.entry()->name(), "'");
  }
  const char* const name_start = scanner_.Mark();
  // The canonical style may leave out the name.
  const std::string name = scanner_.Peek() == '{'
                               ? FreshComputationName("computation")
                               : std::string(scanner_.Name("a computation"));
  if (computations_.contains(name))
    scanner_.Refuse(name_start, "computation '", name, "' is defined twice");
  const char* const signature = scanner_.Mark();
  const Shape result = scanner_.Peek() == '(' ? ReadSignature() : Shape();
  Computation* computation = ReadBody(name);
  if (!scanner_.ok()) return;
  if (result && !Compatible(result, computation->root()->shape())) {
    return scanner_.Refuse(signature, "'", name, "' is declared to return ",
                           result, ", but its root is ",
                           computation->root()->shape());
  }
  if (scanner_.Eat(',')) {
    scanner_.ExpectKey("execution_thread");
    module_.SetExecutionThread(computation, scanner_.String());
  }
  // Only now, so that it cannot call itself.
  computations_.emplace(computation->name(), computation);
  last_computation_ = computation;
  if (is_entry) module_.SetEntry(computation);
}

// `(x: f32[2]) -> f32[]`. Like XLA, this takes the parameters from the body.
Shape ModuleReader::ReadSignature() {
  scanner_.List('(', ')', [&] {
    scanner_.Name("the name of a parameter");
    scanner_.Expect(':');
    shapes_.Read();
  });
  scanner_.Expect("->");
  return shapes_.Read();
}

bool ModuleReader::Descend() {
  if (depth_ == kMaxTextNesting) {
    scanner_.Fail(
        scanner_.Mark(),
        ResourceExhausted("the text is nested deeper than the limit of ",
                          kMaxTextNesting));
  }
  if (scanner_.ok()) ++depth_;
  return scanner_.ok();
}

Computation* ModuleReader::ReadBody(std::string_view name, bool braced) {
  if (braced) scanner_.Expect('{');
  if (!Descend()) return nullptr;
  if (depth_ > std::ssize(scopes_)) scopes_.resize(depth_);
  Scope& scope = scopes_[depth_ - 1];
  scope.computation = module_.AddComputation(name);
  scope.names.Begin(scope.computation);
  scope.parameters.clear();
  scope.elements.clear();
  do {
    PrefetchLaterLine(scanner_.rest());
    ReadInstruction(scope);
    scanner_.ReportProgress();
  } while (scanner_.Peek() != '}' && !scanner_.AtEnd());
  if (braced) scanner_.Expect('}');
  --depth_;
  if (!scanner_.ok()) return nullptr;
  if (scope.computation->root() == nullptr)
    module_.SetRoot(scope.computation, scope.computation->last());
  NumberParameters(scope);
  return scope.computation;
}

void ModuleReader::NumberParameters(const Scope& scope) {
  absl::InlinedVector<Instruction*, 8> ordered(scope.parameters.size());
  for (const auto& [parameter, start] : scope.parameters) {
    const int64_t number = parameter->Get(field::kParameterNumber);
    if (number >= std::ssize(ordered)) {
      return scanner_.Refuse(start, "'", scope.computation->name(), "' has ",
                             ordered.size(),
                             " parameters, so their numbers go from 0 to ",
                             ordered.size() - 1, "; this is number ", number);
    }
    if (ordered[number] != nullptr) {
      return scanner_.Refuse(start, "'", ordered[number]->name(),
                             "' is already parameter ", number);
    }
    ordered[number] = parameter;
  }
  module_.SetParameters(scope.computation, ordered);
}

Computation* ModuleReader::ReadCallee() {
  if (scanner_.Peek() == '{') return ReadBody(FreshComputationName("nested"));
  const char* const start = scanner_.Mark();
  const std::string_view name = scanner_.Name("the name of a computation");
  if (const auto found = computations_.find(name); found != computations_.end())
    return found->second;
  if (name == scopes_.front().computation->name())
    scanner_.Refuse(start, "'", name, "' calls itself; HLO has no recursion");
  if (!scanner_.ok()) return nullptr;
  std::vector<std::string_view> names;
  for (const auto& entry : computations_) names.push_back(entry.first);
  scanner_.Refuse(start, "no computation '", name, "' is defined above",
                  DidYouMean(name, names));
  return nullptr;
}

// Computations cannot be renamed, so the name must also be unlike any that is
// still to come.
std::string ModuleReader::FreshComputationName(std::string_view stem) {
  auto [entry, is_new] = stems_.try_emplace(stem);
  Stem& known = entry->second;
  if (is_new) known.taken = WordsFrom(stem, scanner_.text());
  std::string name(stem);
  do {
    if (known.count > 0) name = absl::StrCat(stem, ".", known.count);
    ++known.count;
  } while (known.taken.contains(name));
  return name;
}

}  // namespace hlopipe::text_internal
