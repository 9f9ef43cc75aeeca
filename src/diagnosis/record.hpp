#pragma once

#include <array>
#include <optional>

#include "diagnosis/telemetry_builder.hpp"
#include "faultline/core/text_file.hpp"

namespace faultline::diagnosis {

enum class Field {
  rank,
  node,
  communicator,
  sequence,
  start,
  end,
  observed,
  bytes,
  source,
  destination,
  duration
};

inline constexpr std::size_t field_count = 11;

/// What a column's or a key's name says.
struct Column {
  Field field{};
  double per_second = 1;  // 1000 for "start_ms"

  /// The column that a name stands for, or nothing if the name is unknown.
  static std::optional<Column> named(std::string_view name);
};

/// One row or line as text, which CSV and JSON Lines both fill.
class Record {
 public:
  explicit Record(const TextFile& file) : file_(file) {}

  void clear() { slots_ = {}; }

  /// Records that the file has this column. Throws InputError if it has one already.
  void declare(Column column);
  void set(Field field, std::string_view text) { slot(field).text = text; }

  /// If there is no `bytes`, declares the one of `others` that holds a size, as "size_bytes" does,
  /// and returns its index. Throws InputError if several could be meant.
  std::optional<std::size_t> adopt_size(const std::vector<std::string>& others);

  /// Throws InputError unless the columns are those of a collective or of a transfer.
  /// `others` are the names that are not ours, of which one may be misspelt.
  /// If `open_ended`, an unfinished record may leave out its end or duration.
  void check_columns(const std::vector<std::string>& others, bool open_ended) const;

  /// Throws InputError for a bad value.
  void add_to(TelemetryBuilder& builder) const;

  [[nodiscard]] bool is_transfer() const;
  [[nodiscard]] bool declares(Field field) const { return slot(field).declared; }
  [[nodiscard]] std::string_view text(Field field) const { return slot(field).text; }

  bool decimal_comma = false;

 private:
  struct Slot {
    bool declared = false;
    double per_second = 1;
    std::string_view text;
  };

  Slot& slot(Field field) { return slots_[static_cast<std::size_t>(field)]; }
  [[nodiscard]] const Slot& slot(Field field) const {
    return slots_[static_cast<std::size_t>(field)];
  }

  [[nodiscard]] InputError bad(Field field, const std::string& what, std::string remedy) const;
  [[nodiscard]] std::optional<double> number(Field field) const;
  [[nodiscard]] std::optional<double> seconds(Field field) const;
  [[nodiscard]] std::int64_t whole(Field field, std::int64_t most) const;
  [[nodiscard]] float bytes() const;
  RankId rank_in(Field field, TelemetryBuilder& builder) const;
  Collective collective(TelemetryBuilder& builder) const;
  Transfer transfer(TelemetryBuilder& builder) const;

  const TextFile& file_;
  std::array<Slot, field_count> slots_{};
};

void read_csv(TextFile& file, TelemetryBuilder& builder);
void read_json_lines(TextFile& file, TelemetryBuilder& builder);

}  // namespace faultline::diagnosis
