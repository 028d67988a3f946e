// An old driver's NVML: it lacks the newer calls, and knows one GPU.
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) {
  static int gpu = 0;
  if (std::strcmp(id, "0000:01:00.0") != 0) return 6;
  *device = &gpu;
  return 0;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int type, unsigned* mhz) {
  *mhz = type == 1 ? 1410 : 2619;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  *reasons = 0x1 | 0x4 | 0x40;
  return 0;
}

int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  *milliwatts = 698500;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
