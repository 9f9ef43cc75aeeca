#pragma once

// What we use of TBB, on plain threads, for ThreadSanitizer. It cannot see how a TBB library that
// was built without it hands tasks over, and takes each hand-over for a race. Suppressing those
// would hide ours too, as every worker's stack passes through TBB.

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tbb {

struct global_control {
  enum parameter { max_allowed_parallelism };
  global_control(parameter /*name*/, std::size_t /*value*/) {}
};

struct attach {};

struct task_scheduler_handle {
  explicit task_scheduler_handle(attach /*tag*/) {}
};

inline bool finalize(task_scheduler_handle& /*scheduler*/, const std::nothrow_t& /*tag*/) {
  return true;
}

template <class Index>
struct blocked_range {
  blocked_range(Index from, Index to) : first(from), last(to) {}
  [[nodiscard]] Index begin() const { return first; }
  [[nodiscard]] Index end() const { return last; }

  Index first;
  Index last;
};

class task_arena {
 public:
  static inline thread_local task_arena* current = nullptr;
  static inline thread_local std::size_t slot = 0;  // 0 outside an arena

  task_arena(int threads, unsigned /*reserved*/) {
    constexpr int extra = 3;  // so that some threads are free to share a loop
    for (int i = 0; i < threads + extra; ++i) threads_.emplace_back([this, i] { serve(i); });
  }

  ~task_arena() {
    for (std::size_t i = 0; i < size(); ++i) enqueue(nullptr);
    for (std::thread& thread : threads_) thread.join();
  }

  [[nodiscard]] std::size_t size() const { return threads_.size(); }

  void enqueue(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    filled_.notify_one();
  }

  void execute(const std::function<void()>& task) {
    current = this;
    task();
  }

 private:
  std::function<void()> next_task() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [&] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  void serve(int number) {
    slot = 1 + static_cast<std::size_t>(number);
    while (const std::function<void()> task = next_task()) execute(task);
  }

  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
};

template <class Value>
class enumerable_thread_specific {
 public:
  /// A lock here would order the threads, and so hide their races.
  Value& local() { return values_.at(task_arena::slot); }

 private:
  std::vector<Value> values_ = std::vector<Value>(8192);  // more than there can be threads
};

template <class Body>
void parallel_for(std::size_t first, std::size_t end, const Body& body) {
  struct Loop {
    std::atomic<std::size_t> next;
    std::mutex mutex;
    std::condition_variable changed;
    std::size_t done = 0;
    std::exception_ptr error;
  };
  const auto loop = std::make_shared<Loop>();  // a helper may start after the loop has ended
  loop->next = first;
  const auto help = [loop, end, &body] {
    std::size_t done = 0;
    std::exception_ptr error;
    // Relaxed, as any order between the steps would hide their races.
    for (std::size_t i = 0; (i = loop->next.fetch_add(1, std::memory_order_relaxed)) < end;
         ++done) {
      try {
        body(i);
        std::this_thread::yield();  // so that others take steps even on one core
      } catch (...) {
        error = std::current_exception();
      }
    }
    const std::lock_guard lock(loop->mutex);
    loop->done += done;
    if (!loop->error) std::swap(loop->error, error);
    loop->changed.notify_one();
  };
  for (std::size_t i = 1; i < task_arena::current->size(); ++i) task_arena::current->enqueue(help);
  help();
  std::unique_lock lock(loop->mutex);
  loop->changed.wait(lock, [&] { return loop->done == end - first; });
  if (loop->error) std::rethrow_exception(std::exchange(loop->error, nullptr));
}

template <class Body>
void parallel_for(blocked_range<std::size_t> range, const Body& body) {
  const std::size_t size = range.end() - range.begin();
  const std::size_t parts = std::min(size, 4 * task_arena::current->size());
  const auto edge = [&](std::size_t part) { return range.begin() + size * part / parts; };
  parallel_for(0, parts,
               [&](std::size_t part) { body(blocked_range(edge(part), edge(part + 1))); });
}

}  // namespace tbb
