#include "run/rehearsal.hpp"

#include <algorithm>
#include <array>

#include "measure/capture.hpp"
#include "reference/tensors.hpp"

namespace gemmprof::profiler {

void rehearse(const Entrant& entrant, const Problem& problem, const OperandSet& set,
              const Venue& venue) {
  synchronize_all_streams();  // Its set-up may have left work on any of them.
  if (venue.settings.trace) return;
  Arguments arguments = set.arguments;
  arguments.workspace = entrant.workspace.memory.get();
  const auto launch = [&](Stream stream) { entrant.plan->launch(arguments, stream); };
  launch(venue.device.stream());  // A first launch may set a library up.
  synchronize_all_streams();

  // Capturing runs nothing, so any output that changes meanwhile was written from elsewhere.
  constexpr std::int64_t kWordBytes = sizeof(reference::Word);
  const std::array<std::pair<void*, std::int64_t>, 2> outputs{
      {{set.addresses.d, Arena::aligned(reference::tensor_bytes(problem, Operand::kD))},
       {arguments.workspace, Arena::aligned(entrant.workspace.bytes)}}};
  for (const auto& [memory, bytes] : outputs) venue.device.fill(memory, kPoisonByte, bytes);
  venue.device.synchronize();
  const bool has_work = captures_work(launch);
  synchronize_all_streams();
  const auto has_changed = [&](const auto& output) {
    const reference::Scan scan{static_cast<const reference::Word*>(output.first),
                               output.second / kWordBytes, kPoisonByte};
    return scan.word_count > 0 && venue.reference.scan(scan).wrong > 0;
  };
  if (std::ranges::any_of(outputs, has_changed)) {
    throw Error(Status::kInvalidKernel,
                "its launch does work on another stream than the one that it is given, where it "
                "would not be timed");
  }
  if (!has_work) {
    throw Error(Status::kInvalidKernel, "its launch puts no work on the stream that it is given");
  }
}

}  // namespace gemmprof::profiler
