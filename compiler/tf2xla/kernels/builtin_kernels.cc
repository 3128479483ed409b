#include "compiler/tf2xla/kernels/builtin_kernels.h"

#include "absl/base/no_destructor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_kernels.h"
#include "compiler/tf2xla/kernels/math_kernels.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/size_rules/size_rules.h"

namespace hlopipe {

const KernelRegistry& BuiltinKernels() {
  static const absl::NoDestructor<KernelRegistry> kernels([] {
    KernelRegistry registry;
    internal::RegisterValueKernels(registry);
    internal::RegisterMathKernels(registry);
    internal::RegisterArrayKernels(registry);
    size_rules::AddSizeRules(registry);
    return registry;
  }());
  return *kernels;
}

}  // namespace hlopipe
