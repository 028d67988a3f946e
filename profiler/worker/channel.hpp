// Lines of text between a worker process and its parent.
#pragma once

#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

namespace gemmprof::profiler {

class Timeout : public std::runtime_error {
 public:
  explicit Timeout(double seconds);
};

/// One end of a socket pair. Waiting throws Timeout or Interrupted.
class Channel {
 public:
  static constexpr double kForever = std::numeric_limits<double>::infinity();

  explicit Channel(int socket) : socket_(socket) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Does nothing if the other end is gone, which the next `receive` shows.
  void send(std::string line, double timeout_seconds = kForever) const;

  /// Empty once the other end is gone.
  std::optional<std::string> receive(double timeout_seconds = kForever);

  /// Ends the other side's `receive`, even if a later fork holds a copy of this end.
  void hang_up() const;

 private:
  void wait_for(short event, double timeout_seconds) const;

  int socket_;
  std::string received_;
};

}  // namespace gemmprof::profiler
