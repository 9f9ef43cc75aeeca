#include "planning/journal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/hash.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline::planning {
namespace {

/// Raise it when a question comes to ask for other designs, or a pass is cut into other tasks.
constexpr int method_version = 1;

constexpr std::int32_t journal_format = 2;

std::string identity_of(const Question& question) {
  return fmt::format("{} {}\n{}", question.kind, method_version, question.terms);
}

std::string recipe_of(const Question& question) {
  ByteWriter out;
  out.put_text(question.kind);
  out.put<std::uint64_t>(question.bases.size());
  for (const Base& base : question.bases) {
    out.put_text(base.name);
    out.put_text(base.toml);
    out.put_text(to_stored_text(base.scenario));
  }
  const std::vector<Variation>& axes = question.bases.front().scenario.planning.sweep;
  out.put<std::uint64_t>(axes.size());
  for (const Variation& axis : axes) {
    put_texts(out, axis.keys);
    out.put<std::uint64_t>(axis.values.size());
    for (const std::vector<std::string>& values : axis.values) put_texts(out, values);
  }
  put_texts(out, question.tornado.keys);
  out.put(question.tornado.factor);
  out.put_text(question.tornado.by);
  out.put(question.draws);
  return out.take();
}

Variation read_axis(ByteReader& in) {
  Variation axis{.keys = get_texts(in), .values = {}, .origin = {}};
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) axis.values.push_back(get_texts(in));
  const auto fits = [&](const auto& values) { return values.size() == axis.keys.size(); };
  if (axis.keys.empty() || axis.values.empty() || !std::ranges::all_of(axis.values, fits)) {
    throw std::runtime_error("an axis is incomplete");
  }
  return axis;
}

bool is_sound(const Figure& figure) {
  constexpr std::size_t percentiles = 99;
  const std::size_t levels = figure.quantiles.size();
  return figure.quantity >= Quantity::flag && figure.quantity <= Quantity::money &&
         (levels == 0 || levels == summary_quantiles.size() || levels == percentiles) &&
         is_utf8(figure.name) && is_utf8(figure.long_name);
}

void check_sound(const Reading& reading) {
  if (!is_utf8(reading.reason) || !is_utf8(reading.no_steady_state) ||
      !std::ranges::all_of(reading.figures, is_sound)) {
    throw std::runtime_error("its figures do not add up");
  }
}

void read_designs(ByteReader& in, Journal& journal) {
  journal.trajectories = in.get<std::uint64_t>();
  journal.shard = in.get<Shard>();
  journal.recipe = in.get_text();
  for (auto designs = in.get<std::uint64_t>(); designs > 0; --designs) {
    DesignState& state = journal.designs.emplace_back();
    state.trajectories = in.get<std::uint64_t>();
    for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
      check_sound(state.points.emplace_back(FinishedPoint::read(in)).reading);
    }
    state.pass = Pass::read(in);
    for (const auto& [point, finished] : state.pass.finished) check_sound(finished.reading);
  }
  if (!in.at_end()) journal.earlier_samplers = EarlierSamplers::read(in, journal.sampler);
}

}  // namespace

Journal Journal::of(const Question& question, Shard shard) {
  Journal journal{.question = identity_of(question), .shard = shard};
  journal.sampler = latest_sampler_version;
  journal.continue_for(question);
  return journal;
}

std::array<std::uint64_t, 3> Journal::progress() const {
  std::uint64_t finished = 0;
  for (const DesignState& state : designs) finished += state.trajectories;
  return {finished, designs.empty() ? 0 : designs.back().pass.tasks.size(), old ? old->tasks : 0};
}

std::optional<Mismatch> Journal::mismatch(const Question& other) const {
  if (question != identity_of(other) && other.kind == "predict" && sampler == 1) {
    return Mismatch{"it is of release 0.3, which drew the uncertain inputs in another way"};
  }
  if (question != identity_of(other) || runs.size() != other.bases.size()) {
    return Mismatch{.what = "it had another release, command or choice of what to vary",
                    .remedy = "undo that"};
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const SavedRun run = SavedRun::from_bytes(runs[i]);
    if (auto difference = faultline::mismatch(run, *other.bases[i].simulation)) return difference;
  }
  return std::nullopt;
}

void Journal::continue_for(const Question& other) {
  runs.clear();
  for (const Base& base : other.bases) {
    SavedRun run = base.simulation->new_run(0);
    run.sampler = latest_sampler_version;  // its points may have mechanisms that the base lacks
    runs.push_back(run.to_bytes());
  }
  recipe = shard.count > 1 ? recipe_of(other) : "";
}

std::string Journal::to_bytes() const {
  ByteWriter body;
  body.put_text(question);
  put_texts(body, runs);
  body.put(trajectories);
  body.put(shard);
  body.put_text(recipe);
  body.put<std::uint64_t>(designs.size());
  for (const DesignState& state : designs) {
    body.put(state.trajectories);
    body.put<std::uint64_t>(state.points.size());
    for (const FinishedPoint& point : state.points) point.write(body);
    state.pass.write(body);
  }
  if (!earlier_samplers.empty()) earlier_samplers.write(body);
  std::string bytes = body.take();
  ByteWriter head;
  head.put(journal_format);
  head.put(stable_hash(bytes));
  bytes.insert(0, head.take());
  return bytes;
}

Journal Journal::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  const auto format = in.get<std::int32_t>();
  if (format != 1 && format != journal_format) throw std::runtime_error("its format is unknown");
  const auto checksum = in.get<std::uint64_t>();
  if (checksum != stable_hash(bytes.substr(sizeof format + sizeof checksum))) {
    throw std::runtime_error("its checksum is wrong");
  }
  Journal journal{.question = std::string(in.get_text()), .runs = get_texts(in)};
  if (!journal.runs.empty()) journal.sampler = SavedRun::from_bytes(journal.runs.front()).sampler;
  if (format == journal_format) {
    read_designs(in, journal);
  } else {
    journal.trajectories = take_trajectories(journal.question, journal.runs.size());
    std::ranges::for_each(journal.old.emplace(OldJournal::read(in)).readings, check_sound);
  }
  if (journal.shard.index >= journal.shard.count ||
      journal.trajectories > static_cast<std::uint64_t>(limits::trajectories)) {
    throw std::runtime_error("its size is out of range");
  }
  return journal;
}

Question question_from(std::string_view recipe) {
  ByteReader in(recipe);
  const std::string_view kind = in.get_text();
  std::vector<Base> bases;
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    const std::string name(in.get_text());
    const std::string toml(in.get_text());
    bases.push_back(Base::stored(name, toml, std::string(in.get_text())));
  }
  if (bases.size() != (kind == "compare" ? 2U : 1U))
    throw std::runtime_error("it lacks a scenario");
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    bases[0].scenario.planning.sweep.push_back(read_axis(in));
  }
  const TornadoSpec spec{
      .keys = get_texts(in), .factor = in.get<double>(), .by = std::string(in.get_text())};
  if (kind == "sweep") return sweep(bases[0]);
  if (kind == "compare") return compare(bases[0], bases[1]);
  if (kind == "tornado") return tornado(bases[0], spec);
  const auto draws = in.get<std::uint64_t>();
  if (kind != "predict" || draws == 0) throw std::runtime_error("its command is unknown");
  return predict(bases[0], draws);
}

}  // namespace faultline::planning
