#pragma once

namespace wxtoken {

// Marks work that must not be cut short. While any thread has one, TERM, INT and HUP wait, and the process ends by that
// signal as soon as the last one is gone. Once a signal waits, the constructor does not return: no new work begins.
class DelayedStop {
 public:
  DelayedStop();
  DelayedStop(const DelayedStop&) = delete;
  DelayedStop& operator=(const DelayedStop&) = delete;
  ~DelayedStop();
};

}  // namespace wxtoken
