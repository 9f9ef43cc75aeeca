#include "study/on_root.hpp"

#include "faultline/study/run.hpp"

namespace faultline {

std::string on_root(World& world, const std::function<std::string()>& step) {
  enum Verdict : char { returned, bad_input, failed };
  std::string answer;
  Problems problems;
  if (world.is_root()) {
    try {
      answer = step() + static_cast<char>(returned);
    } catch (const InputError& error) {
      problems = error.problems();
      answer = {bad_input};
    } catch (const std::exception& error) {
      answer = std::string(error.what()) + static_cast<char>(failed);
    }
  }
  answer = world.broadcast(std::move(answer));
  const char verdict = answer.back();
  answer.pop_back();
  if (verdict == bad_input) throw InputError(std::move(problems));
  if (verdict == failed) throw RunError(answer);
  return answer;
}

}  // namespace faultline
