#pragma once
#include <chrono>

namespace condep::scan {

// The share of a search's time that has passed. Screening a set takes nanoseconds and testing one
// up to milliseconds, so a count of sets would not say. It changes no result, and so may read the
// clock.
class Forecast {
 public:
  enum Stage { kScreening, kTesting, kCompleting };
  struct Counts {
    double done, due;
  };

  // `guess` is the seconds that a test is taken to cost until some have been timed.
  explicit Forecast(double guess) : guess_(guess) {}

  void enter(Stage stage);
  // It never falls. The tests that are due are those of the sets that have been screened.
  [[nodiscard]] double share(Counts screened, Counts tested, Counts completed);

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
  Stage stage_ = kScreening;
  double guess_, seconds_[3] = {}, share_ = 0;
};

}  // namespace condep::scan
