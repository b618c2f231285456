#include "scan/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace condep::scan {

void Forecast::enter(Stage stage) {
  const auto now = Clock::now();
  seconds_[std::exchange(stage_, stage)] +=
      std::chrono::duration<double>(now - std::exchange(last_, now)).count();
}

double Forecast::share(Counts screened, Counts tested, Counts completed) {
  enter(stage_);
  if (screened.done == 0) return 0;
  const double each_test = (seconds_[kTesting] + guess_) / (tested.done + 1);
  const double each_row = (seconds_[kCompleting] + each_test) / (completed.done + 1);
  // Where the screen rules out most sets, the threshold falls, and ever fewer of them are tested.
  const double more = std::max(screened.due / screened.done - 1, 0.0);
  const double later = std::lerp(std::log1p(more), more, std::min(tested.due / screened.done, 1.0));
  const double left = seconds_[kScreening] * more +
                      each_test * (tested.due * (1 + later) - tested.done) +
                      each_row * (completed.due - completed.done);
  const double spent = seconds_[kScreening] + seconds_[kTesting] + seconds_[kCompleting];
  return share_ = std::max(share_, spent / (spent + std::max(left, 1e-12)));
}

}  // namespace condep::scan
