#pragma once

#include <optional>
#include <string>
#include <string_view>

// The values in the cells of sacct's output and of CSV. Each function returns nothing for text that
// is not of its kind.

namespace faultline::traces {

/// Whether the cell is empty, or has a word such as Unknown, None, NaN or UNLIMITED.
bool is_unknown(std::string_view cell);

/// Reads a finite number.
std::optional<double> number_of_cell(std::string_view cell, bool has_decimal_comma);

/// Reads "2026-03-01T09:30:00" and its relatives, as seconds since 1970. The year must come first.
std::optional<double> date_of_cell(std::string_view cell);

/// The same for a date as people type it, such as "14/03/2026 23:00" or "Mar 14, 2026 11pm".
std::optional<double> typed_date_of_cell(std::string_view cell, bool day_is_first);

/// Takes out spaces and apostrophes, and the commas of "1,200.5" or the points of "1.200,5".
std::string without_thousands_marks(std::string_view cell);

/// Reads "D-HH:MM:SS", "HH:MM:SS", "2 days 03:00:00" or "20 min" as seconds. Only for sacct is
/// "MM:SS" read too, because elsewhere it may as well be hours and minutes.
std::optional<double> span_of_cell(std::string_view cell, bool is_sacct);

/// Reads a count, with sacct's K and M for 1024 and its square.
std::optional<double> count_of_cell(std::string_view cell, bool has_decimal_comma);

struct Resources {
  double nodes = 0;
  double gpus = 0;
  double processors = 0;
};

/// Reads Slurm's trackable resources, as in "cpu=16,gres/gpu=8,node=1".
std::optional<Resources> resources_of_cell(std::string_view cell);

}  // namespace faultline::traces
