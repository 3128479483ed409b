#include "hlo/mlir/tree.h"

#include <cstddef>
#include <new>
#include <string_view>
#include <tuple>

#include "absl/hash/hash.h"

namespace hlopipe::mir {
namespace {

auto Identity(const Type& type) {
  return std::tie(type.kind, type.element, type.num_inputs, type.parts,
                  type.dims, type.bounds, type.name, type.fields);
}

}  // namespace

const Attribute* Find(NamedAttributes attributes, std::string_view name) {
  for (const NamedAttribute& attribute : attributes) {
    if (attribute.name == name) return attribute.value;
  }
  return nullptr;
}

size_t Tree::TypeHash::operator()(const Type* type) const {
  return absl::HashOf(Identity(*type));
}

bool Tree::TypeEqual::operator()(const Type* a, const Type* b) const {
  return Identity(*a) == Identity(*b);
}

const Type* Tree::Intern(const Type& type) {
  if (const auto found = types_.find(&type); found != types_.end())
    return *found;
  auto* made = new (arena_.Allocate(sizeof(Type))) Type(type);
  made->parts = Keep(type.parts);
  made->dims = Keep(type.dims);
  made->bounds = Keep(type.bounds);
  made->name = KeepString(type.name);
  made->id = types_.size();
  types_.insert(made);
  return made;
}

const OpName* Tree::Name(std::string_view text) {
  if (const auto found = names_.find(text); found != names_.end())
    return found->second;
  const auto* name = new (arena_.Allocate(sizeof(OpName)))
      OpName{KeepString(text), static_cast<uint32_t>(names_.size())};
  names_.emplace(name->text, name);
  return name;
}

}  // namespace hlopipe::mir
