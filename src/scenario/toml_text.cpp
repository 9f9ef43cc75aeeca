#include "scenario/toml_text.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline {
namespace {

std::uint32_t line_at(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return 1 + static_cast<std::uint32_t>(std::count(before.begin(), before.end(), '\n'));
}

/// Returns the offset of the last character of the string that opens at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string triple(3, quote);
  const std::string closing = text.substr(at, 3) == triple ? triple : std::string(1, quote);
  for (at += closing.size(); at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (text.substr(at, closing.size()) == closing) {
      // A multi-line string may end in quotes of its own.
      return closing.size() == 1 ? at
                                 : std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    }
  }
  return text.size();
}

/// Calls `visit(offset)` for each character outside strings and comments, until it returns false.
template <class Visit>
void scan_syntax(std::string_view text, Visit visit) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = end_of_string(text, at);
    } else if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (!visit(at)) {
      return;
    }
  }
}

/// toml++ recurses over dotted keys without a limit, so depth is checked before it sees the text.
void check_nesting(std::string_view text, const std::string& source) {
  std::size_t brackets = 0;
  std::size_t dots = 0;
  scan_syntax(text, [&](std::size_t at) {
    const char symbol = text[at];
    if (symbol == '[' || symbol == '{') ++brackets;
    if ((symbol == ']' || symbol == '}') && brackets > 0) --brackets;
    if (symbol == '.') ++dots;
    if (symbol == '=' || symbol == ',' || symbol == '\n') dots = 0;
    if (brackets + dots <= limits::nesting) return true;
    throw InputError({{source, line_at(text, at)},
                      "",
                      fmt::format("nested more than {} deep", limits::nesting),
                      "no scenario key needs that; check for a missing ] or }"});
  });
}

std::string_view line_of(std::string_view text, std::uint32_t number) {
  for (; number > 1 && !text.empty(); --number) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  return trimmed(text.substr(0, text.find('\n')));
}

std::string syntax_remedy(std::string_view line, std::string_view complaint) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (has("\u201c") || has("\u201d") || has("\u2018") || has("\u2019")) {
    return "replace the curly quotes with plain ones";
  }
  if (has("\u00a0")) return "replace the no-break space with a plain one";
  if (!is_utf8(line)) return "save the file as UTF-8";
  if (complaint.find("redefine") != std::string_view::npos) return "give each key and table once";
  if (complaint.find("escape") != std::string_view::npos) {
    return "write a path with / or in 'single quotes'";
  }
  if (line.starts_with(';') || line.starts_with("//")) return "a comment begins with #";
  if (has("=") && !has("\"") && !has("{") && !has("[")) {
    if (has(",")) return "write a decimal point, and _ or nothing between thousands";
    return "put durations and words in quotes, as in \"20 min\"; write true and false in lower "
           "case, and numbers as in 0.5";
  }
  if (has("{") && !has("}")) return "keep a { ... } table on one line";
  return "write TOML: [table] headers and key = value lines";
}

Node to_node(const toml::node& from, const std::string& source) {
  Node node;
  node.origin = {source, from.source().begin.line};
  if (const auto* table = from.as_table()) {
    for (const auto& [key, value] : *table) {
      Node& child = node.children.emplace_back(to_node(value, source));
      child.name = key.str();
      child.origin.line = key.source().begin.line;
    }
  } else if (const auto* array = from.as_array()) {
    node.value = Node::Array{};
    for (const toml::node& element : *array) node.children.push_back(to_node(element, source));
  } else if (const auto* text = from.as_string()) {
    node.value = text->get();
  } else if (const auto* integer = from.as_integer()) {
    node.value = integer->get();
  } else if (const auto* number = from.as_floating_point()) {
    node.value = number->get();
  } else if (const auto* flag = from.as_boolean()) {
    node.value = flag->get();
  } else {
    std::ostringstream written;
    written << toml::toml_formatter(from);
    node.value = Node::Date{written.str()};
  }
  return node;
}

void set_origin(Node& node, const Origin& origin) {
  node.origin = origin;
  for (Node& child : node.children) set_origin(child, origin);
}

/// Returns the only entry of the document `text`, or nothing if it is not TOML with one entry.
std::optional<Node> only_entry(const std::string& text) {
  try {
    Node document = parse_toml(text, "");
    if (document.children.size() == 1) return std::move(document.children.front());
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Node parse_toml(std::string_view text, const std::string& source) {
  check_nesting(text, source);
  try {
    Node document = to_node(toml::parse(text), source);
    document.origin.line = 0;
    return document;
  } catch (const toml::parse_error& error) {
    const std::uint32_t number = error.source().begin.line;
    const std::string_view line = line_of(text, number);
    throw InputError({{source, number},
                      "",
                      fmt::format("cannot read {} ({})", in_quotes(line), error.description()),
                      syntax_remedy(line, error.description())});
  }
}

Assignment parse_assignment(const Override& option) {
  const std::string& text = option.assignment;
  const Origin origin{option.source};
  if (!is_utf8(text))
    throw InputError({origin, "", in_quotes(text) + " is not UTF-8", "retype it"});
  std::size_t equals = std::string::npos;
  scan_syntax(text, [&](std::size_t at) {
    if (text[at] == '=') equals = at;
    return text[at] != '=';
  });
  const std::string key = text.substr(0, equals);
  const std::optional<Node> nested = only_entry(key + "= 0");
  if (equals == std::string::npos || !nested || key.find('\n') != std::string::npos) {
    throw InputError({origin, "", in_quotes(text) + " is not KEY=VALUE",
                      "write it as in checkpoint.interval=20min"});
  }

  Assignment assignment{{nested->name}, {}};
  for (const Node* node = &*nested; !node->children.empty(); node = &node->children.front()) {
    assignment.path.push_back(node->children.front().name);
  }
  const std::string typed(trimmed(text.substr(equals + 1)));
  if (std::optional<Node> value = only_entry("value = " + typed)) {
    assignment.value = std::move(*value);
  } else if (typed.empty() || typed.find_first_of("{[\"'") == 0) {
    throw InputError({origin, key, in_quotes(typed) + " is not a TOML value",
                      "quote the whole option for the shell, as in 'recovery.restart={ dist = "
                      "\"exponential\", mean = \"5 min\" }'"});
  } else {
    assignment.value.value = typed;
  }
  if (!std::holds_alternative<std::string>(assignment.value.value)) {
    assignment.value.as_typed = typed;
  }
  set_origin(assignment.value, origin);
  return assignment;
}

std::vector<std::string> parse_key(const std::string& key, const Origin& origin) {
  try {
    Assignment assignment = parse_assignment({key + "=0"});
    if (assignment.value.as_typed == "0") return std::move(assignment.path);
  } catch (const InputError&) {
    // That message would describe an assignment that the user did not write, so ours replaces it.
  }
  throw InputError({origin, "", in_quotes(key) + " is not a key", "write it as in repair.crews"});
}

std::string canonical_key(const std::string& key, const Origin& origin) {
  std::string path;
  for (const std::string& name : parse_key(key, origin)) path = dotted(path, name);
  return path;
}

Node parse_value(const std::string& text, const Origin& origin) {
  return parse_assignment({"value=" + text, origin.source}).value;
}

std::string toml_of(const Node& value) {
  if (const auto* text = std::get_if<std::string>(&value.value)) return toml_string(*text);
  if (std::holds_alternative<Node::Date>(value.value)) return toml_string(value.shown());
  if (const auto* number = std::get_if<double>(&value.value); number != nullptr && *number > 1e15) {
    return fmt::format("{:.17e}", *number);  // plain digits might overflow a TOML integer
  }
  if (!value.is_table() && !value.is_array()) return value.shown();
  std::string text;
  for (const Node& child : value.children) {
    if (!text.empty()) text += ", ";
    text += (value.is_table() ? dotted("", child.name) + " = " : "") + toml_of(child);
  }
  return value.is_table() ? "{ " + text + " }" : "[" + text + "]";
}

std::optional<Amount> amount_of(const Node& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value.value)) {
    return Amount{static_cast<double>(*whole)};
  }
  const auto* number = std::get_if<double>(&value.value);
  if (number != nullptr && std::isfinite(*number)) return Amount{*number};
  const auto* text = std::get_if<std::string>(&value.value);
  try {
    if (text != nullptr) return Amount{parse_duration(*text).count(), true};
  } catch (const BadValue&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::string toml_of(Amount amount) {
  if (!amount.is_time) return fmt::format("{:.12g}", amount.value);
  const std::string seconds = fmt::format("{:.12g} s", amount.value * 3600);
  try {
    return toml_string(exact_text(parse_duration(seconds)));
  } catch (const BadValue&) {
    return toml_string(seconds);  // the key that gets it will say what is wrong
  }
}

}  // namespace faultline
