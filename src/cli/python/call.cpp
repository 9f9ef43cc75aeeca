#include "cli/python/call.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "cli/command.hpp"

namespace faultline::cli {
namespace {

int run_words(const std::vector<std::string>& words, Arguments& arguments, Console& console,
              std::map<std::size_t, std::string> texts) {
  const Command command = find_command(words);
  arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  arguments.texts = std::move(texts);
  if (command.serial != nullptr) return command.serial(arguments, console);
  SingleRank world;
  return command.parallel(arguments, world, console);
}

/// The TOML that was made of a dict has lines that the user has never seen.
std::string without_lines_of_texts(Problems problems, const Arguments& arguments) {
  for (Problem& problem : problems) {
    for (const auto& [index, text] : arguments.texts) {
      if (problem.origin.source == arguments.files.at(index)) problem.origin.line = 0;
    }
  }
  return InputError(std::move(problems)).what();
}

}  // namespace

/// The console of a call. The command's thread fills it, and Python's thread empties it.
class Call::Mailbox final : public Console {
 public:
  void run(const std::vector<std::string>& words, std::map<std::size_t, std::string> texts) {
    Arguments arguments;
    try {
      ending_.status = run_words(words, arguments, *this, std::move(texts));
    } catch (const InputError& error) {
      ending_.status = bad_input;
      ending_.error = without_lines_of_texts(error.problems(), arguments);
    } catch (const std::exception& error) {
      ending_.status = failed;
      ending_.error = error.what();
    }
    const std::lock_guard lock(mutex_);
    news_.ended = true;
    ended_.notify_all();
  }

  News take_news(std::chrono::duration<double> longest) {
    std::unique_lock lock(mutex_);
    ended_.wait_for(lock, longest, [&] { return news_.ended; });
    return {news_.ended, news_.done, news_.total, std::exchange(news_.messages, {})};
  }

  void ask_to_stop() { stop_ = true; }
  [[nodiscard]] const Ending& ending() const { return ending_; }

  void reply(const Reply& reply) override {
    ending_.text = reply.text();
    if (reply.json) ending_.json = reply.json();
    ending_.unsaved = reply.unsaved;
  }

  void message(std::string_view kind, std::string_view text) override {
    const std::lock_guard lock(mutex_);
    news_.messages.emplace_back(kind, text);
  }

  void progress(std::uint64_t sampled, std::uint64_t total, const Execution& /*on*/) override {
    const std::lock_guard lock(mutex_);
    news_.done = sampled;
    news_.total = total;
  }

  [[nodiscard]] bool stop_was_asked() const override { return stop_; }
  [[nodiscard]] bool takes_unsaved_runs() const override { return true; }

 private:
  std::mutex mutex_;  // guards `news_`
  std::condition_variable ended_;
  News news_;
  Ending ending_;
  std::atomic<bool> stop_ = false;
};

Call::Call(std::vector<std::string> words, std::map<std::size_t, std::string> texts)
    : mailbox_(std::make_shared<Mailbox>()),
      thread_(&Mailbox::run, mailbox_, std::move(words), std::move(texts)) {}

Call::~Call() {
  ask_to_stop();
  if (thread_.joinable()) thread_.detach();
}

News Call::wait(std::chrono::duration<double> longest) {
  News news = mailbox_->take_news(longest);
  if (news.ended && thread_.joinable()) thread_.join();
  return news;
}

void Call::ask_to_stop() { mailbox_->ask_to_stop(); }

const Ending& Call::ending() const { return mailbox_->ending(); }

}  // namespace faultline::cli
