// The parts that tensors play in a product. Exported files hold this header too, so it is C++17.
#pragma once

#include <cstddef>

namespace gemmprof {

/// The first four have the values of `Operand`.
enum class Role {
  kA,
  kB,
  kC,
  kD,
  kBias,
  kBlockScalesA,
  kBlockScalesB,
  kZeroPoints,  // Of a narrow input.
  kWidened,     // That input in the wide type, or a sparse one in full. Only a baseline reads it.
  kAlpha,       // Where the scalars lie on the device.
  kBeta,
  kScaleA,  // Of the whole input.
  kScaleB,
  kScaleD,
  kGroups,    // How the work is divided among experts.
  kMetadata,  // Where the elements of a sparse A lie.
};

struct RoleName {
  Role role;
  const char* word;    // For the name of a file.
  const char* phrase;  // For a message.
};

inline constexpr RoleName kRoles[] = {
    {Role::kA, "A", "A"},
    {Role::kB, "B", "B"},
    {Role::kC, "C", "C"},
    {Role::kD, "D", "D"},
    {Role::kBias, "Bias", "the bias"},
    {Role::kBlockScalesA, "SFA", "A's array of block scales"},
    {Role::kBlockScalesB, "SFB", "B's array of block scales"},
    {Role::kZeroPoints, "ZeroPoints", "the array of zero points"},
    {Role::kWidened, "Widened", "the widened input"},
    {Role::kAlpha, "Alpha", "alpha"},
    {Role::kBeta, "Beta", "beta"},
    {Role::kScaleA, "ScaleA", "scale_a"},
    {Role::kScaleB, "ScaleB", "scale_b"},
    {Role::kScaleD, "ScaleD", "scale_d"},
    {Role::kGroups, "Groups", "the array of the experts' offsets or sizes"},
    {Role::kMetadata, "E", "the metadata of the sparse A"},
};

constexpr const RoleName& name_of(Role role) { return kRoles[static_cast<std::size_t>(role)]; }

/// `input` is A or B.
constexpr Role scale_of(Role input) { return input == Role::kA ? Role::kScaleA : Role::kScaleB; }

constexpr Role block_scales_of(Role input) {
  return input == Role::kA ? Role::kBlockScalesA : Role::kBlockScalesB;
}

template <class T>
struct ByRole {
  T values[sizeof(kRoles) / sizeof(RoleName)] = {};

  constexpr T& operator[](Role role) { return values[static_cast<std::size_t>(role)]; }
  constexpr const T& operator[](Role role) const { return values[static_cast<std::size_t>(role)]; }
};

/// What a launch is given: each tensor's data, or its array of pointers. Null where there is none.
using Buffers = ByRole<const void*>;

/// The argument structs of the library, of plug-ins and of exported files all have these members.
template <class Arguments, class Visit>
void for_each_named_buffer(Arguments& arguments, Visit visit) {
  visit(Role::kBias, arguments.bias);
  visit(Role::kScaleA, arguments.scale_a);
  visit(Role::kScaleB, arguments.scale_b);
  visit(Role::kBlockScalesA, arguments.block_scales_a);
  visit(Role::kBlockScalesB, arguments.block_scales_b);
  visit(Role::kZeroPoints, arguments.zero_points);
  visit(Role::kScaleD, arguments.scale_d);
  visit(Role::kGroups, arguments.groups);
  visit(Role::kMetadata, arguments.metadata);
}

template <class Arguments>
Buffers named_buffers(const Arguments& arguments) {
  Buffers buffers;
  for_each_named_buffer(arguments, [&](Role role, const void* data) { buffers[role] = data; });
  return buffers;
}

template <class Arguments>
void set_named_buffers(Arguments& arguments, const Buffers& buffers) {
  for_each_named_buffer(arguments, [&](Role role, auto*& data) {
    data = static_cast<decltype(+data)>(buffers[role]);
  });
}

}  // namespace gemmprof
