#include "diagnosis/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

constexpr std::array<std::string_view, field_count> field_names{
    "rank",     "node",  "communicator", "sequence",    "start",   "end",
    "observed", "bytes", "source",       "destination", "duration"};

constexpr std::array<std::pair<std::string_view, Field>, 8> other_names{{
    {"host", Field::node},
    {"hostname", Field::node},
    {"comm", Field::communicator},
    {"seq", Field::sequence},
    {"sequencenumber", Field::sequence},
    {"src", Field::source},
    {"dst", Field::destination},
    {"seconds", Field::duration},
}};

constexpr std::array<std::pair<std::string_view, double>, 5> time_units{
    {{"", 1}, {"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}}};

constexpr double unknown_time = std::numeric_limits<double>::infinity();

std::string field_name(Field field) {
  return std::string(field_names.at(static_cast<std::size_t>(field)));
}

bool means_nothing(std::string_view text) {
  constexpr std::array words{"null", "nan", "na", "n/a", "#n/a", "none", "\\n"};
  return std::find(words.begin(), words.end(), lowercase(text)) != words.end();
}

std::optional<double> finite_number(std::string_view text) {
  const auto value = parse_number<double>(text);
  return value && std::abs(*value) < 1e30 ? std::optional(*value) : std::nullopt;
}

std::string letters_and_digits(std::string_view name) {
  std::string plain = lowercase(name);
  std::erase_if(plain, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return plain;
}

/// 2 for a count of bytes, 1 for a size in any unit, and 0 for neither, as a rate or a sum is.
int likeness_to_size(std::string_view name) {
  const std::string plain = letters_and_digits(name);
  const auto has_any = [&](std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return plain.find(word) != std::string::npos; });
  };
  if (has_any({"per", "sec", "bytess", "rate", "total", "world", "group", "comm", "batch"}))
    return 0;
  if (has_any({"byte"})) return 2;
  return has_any({"size", "length", "payload", "numel", "elements"}) ? 1 : 0;
}

}  // namespace

std::optional<Column> Column::named(std::string_view name) {
  std::string plain = letters_and_digits(name);
  // The micro sign would be dropped, and leave seconds.
  if (name.find("\u00b5s") != std::string_view::npos ||
      name.find("\u03bcs") != std::string_view::npos)
    plain.insert(plain.size() - 1, "u");
  for (const auto& [other, field] : other_names) {
    if (plain == other) return Column{field};
  }
  for (std::size_t i = 0; i < field_count; ++i) {
    if (!plain.starts_with(field_names.at(i))) continue;
    const auto field = static_cast<Field>(i);
    const bool is_time = field == Field::start || field == Field::end || field == Field::observed ||
                         field == Field::duration;
    const std::string_view suffix = std::string_view(plain).substr(field_names.at(i).size());
    for (const auto& [unit, per_second] : time_units) {
      if (suffix == unit && (is_time || unit.empty())) return Column{field, per_second};
    }
  }
  return std::nullopt;
}

void Record::declare(Column column) {
  if (slot(column.field).declared) {
    throw file_.error(field_name(column.field), "it is given twice", "keep one");
  }
  slot(column.field) = {.declared = true, .per_second = column.per_second, .text = {}};
}

bool Record::is_transfer() const {
  if (!slot(Field::rank).declared || !slot(Field::sequence).declared) {
    return slot(Field::source).declared || slot(Field::destination).declared;
  }
  // One table may hold both kinds.
  return slot(Field::duration).declared && !slot(Field::source).text.empty() &&
         slot(Field::rank).text.empty();
}

std::optional<std::size_t> Record::adopt_size(const std::vector<std::string>& others) {
  if (declares(Field::bytes)) return std::nullopt;
  // A collective's "size" is as often that of its group.
  for (int likeness = 2; likeness >= (is_transfer() ? 1 : 2); --likeness) {
    const auto fits = [&](const std::string& name) { return likeness_to_size(name) == likeness; };
    const auto found = std::find_if(others.begin(), others.end(), fits);
    if (found == others.end()) continue;
    if (const auto second = std::find_if(found + 1, others.end(), fits); second != others.end()) {
      if (!is_transfer()) break;  // a collective can do without
      throw file_.error("bytes", in_quotes(*found) + " or " + in_quotes(*second) + " could be it",
                        "rename the size of the message to bytes");
    }
    declare({Field::bytes});
    return static_cast<std::size_t>(found - others.begin());
  }
  return std::nullopt;
}

void Record::check_columns(const std::vector<std::string>& others, bool open_ended) const {
  const auto need = [&](Field field) {
    if (slot(field).declared) return;
    const std::optional<std::string> meant = nearest(field_name(field), others);
    // A record that only leaves out its end is unfinished; one that misspells it is not.
    const auto extends = std::find_if(others.begin(), others.end(), [&](const std::string& name) {
      return lowercase(name).starts_with(field_name(field));
    });
    const bool similar = meant || extends != others.end();
    if (open_ended && !similar && (field == Field::end || field == Field::duration)) return;
    throw file_.error(field_name(field), "it is missing",
                      similar ? "rename " + in_quotes(meant ? *meant : *extends) + " if that is it"
                              : "collectives need rank, communicator, sequence, start and end, "
                                "and transfers need source, destination and duration");
  };
  if (is_transfer()) {
    for (const Field field : {Field::source, Field::destination, Field::duration}) need(field);
  } else {
    for (const Field field :
         {Field::rank, Field::communicator, Field::sequence, Field::start, Field::end})
      need(field);
  }
}

InputError Record::bad(Field field, const std::string& what, std::string remedy) const {
  const std::string_view text = slot(field).text;
  return file_.error(field_name(field),
                     text.empty() ? "it has no value" : in_quotes(text) + " " + what,
                     std::move(remedy));
}

std::optional<double> Record::number(Field field) const {
  const std::string_view text = slot(field).text;
  if (text.empty()) return std::nullopt;
  if (const auto value = finite_number(text)) return value;
  if (means_nothing(text)) return std::nullopt;
  std::string mended(text.substr(text.front() == '+' ? 1 : 0));
  if (decimal_comma) std::replace(mended.begin(), mended.end(), ',', '.');
  if (const auto value = finite_number(mended)) return value;
  throw bad(field, "is not a number",
            "write it as in 1234.5, with no unit, date or separator of thousands");
}

std::optional<double> Record::seconds(Field field) const {
  const std::optional<double> value = number(field);
  return value ? std::optional(*value / slot(field).per_second) : std::nullopt;
}

std::int64_t Record::whole(Field field, std::int64_t most) const {
  const std::optional<double> value = number(field);
  if (value && *value >= 0 && *value <= static_cast<double>(most) && *value == std::floor(*value)) {
    return static_cast<std::int64_t>(*value);
  }
  throw bad(field, "is not allowed", fmt::format("use a whole number from 0 to {}", most));
}

float Record::bytes() const {
  const double value = number(Field::bytes).value_or(0);
  if (value < 0) throw bad(Field::bytes, "is negative", "give the size of the message");
  return static_cast<float>(value);
}

RankId Record::rank_in(Field field, TelemetryBuilder& builder) const {
  return builder.rank(static_cast<std::uint32_t>(whole(field, highest_rank)));
}

Collective Record::collective(TelemetryBuilder& builder) const {
  const RankId rank = rank_in(Field::rank, builder);
  const std::string_view node = slot(Field::node).text;
  if (!node.empty() && builder.place(rank, node) != node) {
    throw bad(Field::node, "is not where this rank was, on " + in_quotes(builder.place(rank, node)),
              "use global ranks, and the records of one start of the job");
  }
  const std::string_view name = slot(Field::communicator).text;
  if (name.empty()) throw bad(Field::communicator, "", "name the group of ranks");
  const std::optional<double> start = seconds(Field::start);
  if (!start) throw bad(Field::start, "is not a time", "give when the rank entered");
  const std::optional<double> left = seconds(Field::end);
  const double end = left ? *left : seconds(Field::observed).value_or(unknown_time);
  if (end < *start) {
    throw bad(left ? Field::end : Field::observed, "is before the start",
              "give both on one clock, and leave the end empty if the rank has not left");
  }
  return {.rank = rank,
          .communicator = builder.communicator(name),
          .sequence = whole(Field::sequence, 1LL << 53),
          .start = *start,
          .end = end,
          .bytes = bytes(),
          .finished = left.has_value()};
}

Transfer Record::transfer(TelemetryBuilder& builder) const {
  const double duration = seconds(Field::duration).value_or(unknown_time);
  if (duration < 0) {
    throw bad(Field::duration, "is negative", "leave it empty if the transfer has not finished");
  }
  return {rank_in(Field::source, builder), rank_in(Field::destination, builder),
          seconds(Field::start).value_or(0), static_cast<float>(duration), bytes()};
}

void Record::add_to(TelemetryBuilder& builder) const {
  if (is_transfer()) {
    builder.telemetry.transfers.push_back(transfer(builder));
  } else {
    builder.telemetry.collectives.push_back(collective(builder));
  }
}

}  // namespace faultline::diagnosis
