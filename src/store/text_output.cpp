#include "faultline/store/text_output.hpp"

#include <fmt/format.h>

#include <system_error>
#include <utility>

namespace faultline {

TextOutput::TextOutput(std::filesystem::path path, OutputGuard& guard, std::string option)
    : path_(std::move(path)),
      target_(target_of(path_)),
      option_(std::move(option)),
      draft_(target_.parent_path() / fmt::format(".{}.draft", unique_token())) {
  guard.claim(path_, option_);
  try {
    if (!path_.has_filename() ||
        (std::filesystem::exists(path_) && !std::filesystem::is_regular_file(path_))) {
      throw refusal("is not a regular file", "");
    }
    const Draft trial(draft_.path());
    File::create(trial.path());
  } catch (const std::system_error& error) {
    throw refusal("cannot be written: " + error.code().message(), ", or create its folder");
  }
}

void TextOutput::refuse_existing() const {
  if (std::filesystem::exists(path_)) throw refusal("exists", ", or replace it with --force");
}

void TextOutput::append(std::string_view text) {
  if (!file_) file_ = File::create(draft_.path(), path_);
  file_->write_at(size_, std::as_bytes(std::span(text)));
  size_ += text.size();
}

void TextOutput::finish() {
  if (file_) std::exchange(file_, std::nullopt)->finish();
}

bool TextOutput::try_publish(bool replace) {
  finish();
  return draft_.publish(target_, replace);
}

void TextOutput::publish(bool replace) {
  if (!try_publish(replace)) throw refusal("exists", ", or replace it with --force");
}

InputError TextOutput::refusal(const std::string& what, const std::string& other_way) const {
  return InputError(
      {{path_.string()}, "", "the output " + what, "choose another with " + option_ + other_way});
}

}  // namespace faultline
