// The module _faultline. analysis/faultline/_engine.py is its only user.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <future>

#include "cli/python/call.hpp"
#include "faultline/core/version.hpp"
#include "faultline/parallel/team.hpp"
#include "faultline/runner/run.hpp"

namespace faultline::cli {
namespace {

namespace py = pybind11;

/// Runs `work` without Python's lock. gil_scoped_release would abort the process if Python exited
/// meanwhile, as that ends a daemon thread by unwinding it through the guard's destructor.
template <class Work>
auto without_lock(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  PyThreadState* const state = PyEval_SaveThread();
  task();
  PyEval_RestoreThread(state);
  return task.get_future().get();
}

/// A message may quote a file's name, which need not be UTF-8.
py::object decoded(const std::string& text) {
  return py::bytes(text).attr("decode")("utf-8", "replace");
}

py::tuple wait_for_news(Call& call, double seconds) {
  const News news = without_lock([&] { return call.wait(std::chrono::duration<double>(seconds)); });
  py::list messages;
  for (const auto& [kind, text] : news.messages)
    messages.append(py::make_tuple(kind, decoded(text)));
  return py::make_tuple(news.ended, news.done, news.total, messages);
}

py::tuple ending_of(const Call& call) {
  const Ending& ending = call.ending();
  return py::make_tuple(ending.status, decoded(ending.error), decoded(ending.text),
                        decoded(ending.json));
}

void write_unsaved(const Call& call, const std::string& file) {
  // HDF5's error settings are per thread, so a thread of its own leaves those of h5py alone.
  without_lock(
      [&] { std::async(std::launch::async, [&] { call.ending().unsaved->write(file); }).get(); });
}

}  // namespace
}  // namespace faultline::cli

PYBIND11_MODULE(_faultline, module) {
  using namespace faultline::cli;
  module.attr("version") = std::string(faultline::version());
  module.def("join_idle_threads", &faultline::join_idle_threads);
  pybind11::class_<Call>(module, "Call")
      .def(pybind11::init<std::vector<std::string>, std::map<std::size_t, std::string>>())
      .def("wait", &wait_for_news)
      .def("ask_to_stop", &Call::ask_to_stop)
      .def("ending", &ending_of)
      .def("write_unsaved", &write_unsaved);
}
