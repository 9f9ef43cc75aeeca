#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace faultline {

/// Where a value was written: a file and line, or a command-line option (line 0).
struct Origin {
  Origin() = default;
  Origin(std::string file_or_option, std::uint32_t line_number = 0)
      : source(std::move(file_or_option)), line(line_number) {}

  std::string source;
  std::uint32_t line = 0;
};

struct Problem {
  Origin origin;
  std::string key;
  std::string what;
  std::string remedy;
};

using Problems = std::vector<Problem>;

/// "file:line: key: what; remedy", safe to print on a terminal.
std::string describe(const Problem& problem);

/// All that is wrong with the user's input. `what()` has one line for each problem.
class InputError : public std::runtime_error {
 public:
  explicit InputError(Problems problems);
  explicit InputError(Problem problem) : InputError(Problems{std::move(problem)}) {}

  [[nodiscard]] const Problems& problems() const { return problems_; }

 private:
  Problems problems_;
};

/// One unusable value, thrown by code that does not know where the value was written.
class BadValue : public std::runtime_error {
 public:
  BadValue(const std::string& what, std::string remedy)
      : std::runtime_error(what), remedy_(std::move(remedy)) {}

  [[nodiscard]] Problem at(Origin origin, std::string key) const {
    return {std::move(origin), std::move(key), what(), remedy_};
  }

 private:
  std::string remedy_;
};

/// Runs `check` and adds what it finds to `problems`, so that all can be reported together.
template <class Check>
void collect(Problems& problems, Check&& check) {
  try {
    check();
  } catch (const InputError& error) {
    problems.insert(problems.end(), error.problems().begin(), error.problems().end());
  }
}

inline void throw_if_any(Problems problems) {
  if (!problems.empty()) throw InputError(std::move(problems));
}

}  // namespace faultline
