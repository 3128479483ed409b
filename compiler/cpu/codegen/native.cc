#include "compiler/cpu/codegen/native.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/call_once.h"
#include "compiler/cpu/codegen/cold.h"
#include "compiler/cpu/codegen/optimize.h"
#include "compiler/cpu/codegen/parts.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

namespace hlopipe::cpu_internal {
namespace {

absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> MakeMachine(
    const std::string& cpu) {
  InitializeLlvm();
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target* target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) return Internal(error);
  llvm::SubtargetFeatures features;
  if (cpu.empty()) {
    for (const auto& [name, has] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, has);
  } else {
    const auto describe = [&](const std::string& name) {
      return std::unique_ptr<llvm::MCSubtargetInfo>(
          target->createMCSubtargetInfo(triple.str(), name, ""));
    };
    // LLVM would abort on one that has only 32 bits.
    if (!describe("")->isCPUStringValid(cpu) ||
        (triple.isX86() && !describe(cpu)->checkFeatures("+64bit")))
      return InvalidArgument("LLVM knows no ", triple.getArchName().str(),
                             " CPU named '", cpu, "'");
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, cpu.empty() ? llvm::sys::getHostCPUName() : cpu,
      features.getString(), options, llvm::Reloc::PIC_));
}

// A function like `callee`, that takes its first `packed` arguments in an array
// of words.
llvm::Function* TakingArray(llvm::Function* callee, unsigned packed,
                            const llvm::Twine& name) {
  llvm::IRBuilder<> builder(callee->getContext());
  std::vector<llvm::Type*> types = {builder.getPtrTy()};
  llvm::append_range(types,
                     callee->getFunctionType()->params().drop_front(packed));
  auto* function =
      llvm::Function::Create(llvm::FunctionType::get(callee->getReturnType(),
                                                     types, /*isVarArg=*/false),
                             callee->getLinkage(), name, callee->getParent());
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(callee->getContext(), "", function));
  std::vector<llvm::Value*> arguments;
  for (unsigned i = 0; i < packed; ++i)
    arguments.push_back(
        builder.CreateLoad(callee->getArg(i)->getType(),
                           builder.CreateConstGEP1_64(builder.getPtrTy(),
                                                      function->getArg(0), i)));
  for (llvm::Argument& argument : llvm::drop_begin(function->args()))
    arguments.push_back(&argument);
  llvm::Value* result = builder.CreateCall(callee, arguments);
  builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
  return function;
}

// The reverse of TakingArray: gives `callee`, which takes only an array of
// `count` pointers, the form that a C program calls.
void TakePointers(llvm::Function* callee, unsigned count) {
  llvm::IRBuilder<> builder(callee->getContext());
  llvm::Type* pointer = builder.getPtrTy();
  const std::string name = callee->getName().str();
  callee->setName(name + ".array");
  callee->setLinkage(llvm::GlobalValue::InternalLinkage);
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(callee->getReturnType(),
                              std::vector<llvm::Type*>(count, pointer),
                              /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, callee->getParent());
  function->setDoesNotThrow();
  // To schedule thousands of stores would take quadratic time.
  function->addFnAttr(llvm::Attribute::OptimizeNone);
  function->addFnAttr(llvm::Attribute::NoInline);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(callee->getContext(), "", function));
  llvm::Value* array =
      builder.CreateAlloca(llvm::ArrayType::get(pointer, count));
  for (unsigned i = 0; i < count; ++i)
    builder.CreateStore(function->getArg(i),
                        builder.CreateConstGEP1_64(pointer, array, i));
  builder.CreateRet(builder.CreateCall(callee, array));
}

// kernel(buffers..., 0, count) => hlopipe_cpu_parallel_for(kernel,
// {buffers...}, count)
void SpreadOverThreads(llvm::Module& module, const Workload& workload) {
  std::vector<std::string> kernels;
  for (const auto& [name, kernel] : workload.kernels) {
    if (kernel.is_parallel) kernels.push_back(name);
  }
  size_t most = 0;
  for (const std::string& name : kernels)
    most = std::max(most, module.getFunction(name)->arg_size());
  if (most == 0) return;
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  llvm::DenseMap<llvm::Function*, llvm::Value*> arrays;
  const llvm::FunctionCallee parallel_for = module.getOrInsertFunction(
      "hlopipe_cpu_parallel_for", builder.getVoidTy(), pointer, pointer,
      builder.getInt64Ty());
  for (const std::string& name : kernels) {
    llvm::Function* kernel = module.getFunction(name);
    const std::vector<llvm::User*> calls(kernel->user_begin(),
                                         kernel->user_end());
    const unsigned buffers = kernel->arg_size() - 2;
    llvm::Function* task = TakingArray(kernel, buffers, name + ".task");
    for (llvm::User* user : calls) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::Value*& array = arrays[call->getFunction()];
      if (array == nullptr) {
        builder.SetInsertPointPastAllocas(call->getFunction());
        array = builder.CreateAlloca(llvm::ArrayType::get(pointer, most));
      }
      builder.SetInsertPoint(call);
      for (unsigned i = 0; i < buffers; ++i)
        builder.CreateStore(call->getArgOperand(i),
                            builder.CreateConstGEP1_64(pointer, array, i));
      builder.CreateCall(parallel_for,
                         {task, array, call->getArgOperand(buffers + 1)});
      call->eraseFromParent();
    }
  }
}

void Embed(llvm::Module& module, const ExternalConstant& constant) {
  llvm::GlobalVariable* global = module.getNamedGlobal(constant.symbol);
  if (global == nullptr) return;
  global->replaceInitializer(llvm::ConstantDataArray::getString(
      module.getContext(), constant.value.bytes(), /*AddNull=*/false));
  global->setLinkage(llvm::GlobalValue::PrivateLinkage);
  global->setAlignment(llvm::Align(64));
}

absl::StatusOr<std::string> EmitObject(llvm::Module& module,
                                       llvm::TargetMachine& machine) {
  llvm::SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                  llvm::CodeGenFileType::ObjectFile))
    return Internal("LLVM makes no objects for this machine");
  passes.run(module);
  return std::string(bytes.begin(), bytes.end());
}

}  // namespace

void InitializeLlvm() {
  static absl::once_flag once;
  absl::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
}

std::string HostProcessor() {
  std::vector<std::string> features;
  for (const auto& [name, has] : llvm::sys::getHostCPUFeatures()) {
    if (has) features.push_back(name.str());
  }
  llvm::sort(features);
  return llvm::sys::getHostCPUName().str() + " " + llvm::join(features, ",");
}

absl::StatusOr<std::vector<std::string>> CompileLlvm(
    llvm::Module& module, const Workload& workload, const Code& code,
    std::optional<unsigned> arguments_in_array, const CodeRequest& request) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<llvm::TargetMachine> machine,
                           MakeMachine(request.target_cpu));
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  llvm::Function* entry = module.getFunction(request.function_name);
  for (llvm::Function& function : module) {
    function.setDoesNotThrow();
    if (!function.isDeclaration() && &function != entry)
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (const Step& step : code.steps) {
    for (const std::string& name : step.combiners)
      module.getFunction(name)->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
  SpreadOverThreads(module, workload);
  if (request.stage == Stage::kObjectToLoad) {
    InlineTinyKernels(module, workload);
    if (!arguments_in_array) {
      entry->setName(request.function_name + ".direct");
      TakingArray(entry, entry->arg_size(), request.function_name);
    }
    MarkColdFunctions(module, workload);
    return CompileInParts(
        module,
        [&](llvm::Module& part, bool is_cold) -> absl::StatusOr<std::string> {
          // A machine is for one thread.
          HLOPIPE_ASSIGN_OR_RETURN(
              const std::unique_ptr<llvm::TargetMachine> own,
              MakeMachine(request.target_cpu));
          if (is_cold) own->setOptLevel(llvm::CodeGenOptLevel::None);
          HLOPIPE_RETURN_IF_ERROR(Optimize(part, *own));
          return EmitObject(part, *own);
        });
  }
  HLOPIPE_RETURN_IF_ERROR(Optimize(module, *machine));
  if (arguments_in_array) TakePointers(entry, *arguments_in_array);
  for (const ExternalConstant& constant : code.constants)
    Embed(module, constant);
  std::vector<std::string> parts(1);
  if (request.stage == Stage::kLlvm) {
    llvm::raw_string_ostream(parts[0]) << module;
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(parts[0], EmitObject(module, *machine));
  }
  return parts;
}

}  // namespace hlopipe::cpu_internal
