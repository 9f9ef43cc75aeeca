#include "scenario/layers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "faultline/core/text_file.hpp"
#include "scenario/keys.hpp"
#include "scenario/mode_names.hpp"
#include "scenario/prior_layers.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

/// A key replaces the keys that say the same in another way, as `fit` replaces an included `mtbf`.
void drop_alternatives(Node& table, const std::string& key) {
  for (const std::vector<std::string>& group : alternative_keys()) {
    if (std::find(group.begin(), group.end(), key) == group.end()) continue;
    for (const std::string& other : group) {
      if (other != key) table.erase(other);
    }
  }
}

/// `cluster.racks` and `cluster.nodes` replace each other too.
void drop_other_size(Node& cluster, const std::string& key) {
  if (key == "nodes" || key == "racks") cluster.erase(key == "nodes" ? "racks" : "nodes");
}

/// Tables merge, except that a table that names a distribution is one value. Alternatives are
/// dropped only inside modes and distributions, because a mode may have any name.
void merge(Node& below, Node above, std::size_t depth) {
  const bool in_mode_or_distribution = depth >= 2;
  if (!below.is_table() || !above.is_table() ||
      (in_mode_or_distribution && above.find("dist") != nullptr)) {
    above.name = below.name;
    below = std::move(above);
    return;
  }
  if (in_mode_or_distribution) {
    for (const Node& child : above.children) drop_alternatives(below, child.name);
  } else if (below.name == "cluster") {
    for (const Node& child : above.children) drop_other_size(below, child.name);
  }
  std::vector<Node> added;  // added together, as each insertion would move the other members
  for (Node& child : above.children) {
    if (below.find(child.name) == nullptr) {
      added.push_back(std::move(child));
    } else {
      Node& target = below.member(child.name, child.origin);
      merge(target, std::move(child), depth + 1);
    }
  }
  below.add_members(std::move(added));
}

bool is_true(const Node* flag) {
  try {
    return flag != nullptr && types::Flag::read(*flag);
  } catch (const BadValue&) {
    return false;  // reading the key reports the bad value
  }
}

void add_layer(Node& document, Node layer) {
  respell_modes(layer, document);
  flatten_priors(layer, document);
  flatten_priors(document, layer);
  const PriorAnchors anchors(document, false);
  if (is_true(layer.find("measured_rates"))) {
    // Measured rates and repair times already include the effects of these tables.
    for (const char* table : {"drift", "lemons", "bad_weeks", "shortages"}) document.erase(table);
  }
  merge(document, std::move(layer), 0);
  anchors.follow(document);
}

std::string scenario_text(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw InputError({{path.string()}, "", "is a folder", "name a TOML file"});
  }
  TextFile file(path);
  if (file.ahead().starts_with("\x89HDF")) {
    throw file.error("", "is a result, not a scenario", "read it with faultline summary");
  }
  std::string text(
      file.rest(limits::scenario_bytes, "name a scenario file, or shorten its lists of values"));
  file.require_text();
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

/// An included file that cannot be read is reported at the line that includes it.
std::string read_text(const fs::path& file, const Origin& included_at) try {
  return scenario_text(file);
} catch (const InputError& error) {
  if (included_at.source.empty()) throw;
  const Problem& problem = error.problems().front();
  std::error_code ignored;
  throw InputError({included_at, "include", file.string() + ": " + problem.what,
                    fs::exists(file, ignored)
                        ? problem.remedy
                        : "the path is relative to the file that includes it"});
}

class IncludeReader {
 public:
  explicit IncludeReader(std::vector<fs::path>& files_read) : files_read_(files_read) {}

  Node read(const ScenarioSource& source, const Origin& included_at) {
    const fs::path& file = source.file;
    files_read_.push_back(file);
    Node own = parse_toml(source.toml ? *source.toml : read_text(file, included_at), file.string());
    check_mode_names(own);
    const Node* include = own.find("include");
    if (include == nullptr) return own;

    open_.push_back(file);
    Node merged;
    merged.origin = own.origin;
    Problems problems;
    for (const Node& name : include->is_array() ? include->children : std::vector{*include}) {
      collect(problems, [&] { add_layer(merged, read(resolve(name, file), name.origin)); });
      if (files_ > limits::scenario_files) break;
    }
    open_.pop_back();
    throw_if_any(std::move(problems));
    own.erase("include");
    add_layer(merged, std::move(own));
    return merged;
  }

 private:
  fs::path resolve(const Node& name, const fs::path& including) {
    const auto refuse = [&](const std::string& what, const std::string& remedy) {
      return InputError({name.origin, "include", what, remedy});
    };
    const auto* text = std::get_if<std::string>(&name.value);
    if (text == nullptr) {
      throw refuse(name.shown() + " is not a file name", "write include = [\"fleet.toml\"]");
    }
    fs::path file = including.parent_path() / *text;
    std::error_code ignored;
    if (std::any_of(open_.begin(), open_.end(),
                    [&](const fs::path& open) { return fs::equivalent(open, file, ignored); })) {
      throw refuse(in_quotes(*text) + " includes itself, in a cycle", "remove one include");
    }
    if (++files_ > limits::scenario_files || open_.size() > limits::nesting) {
      throw refuse(fmt::format("past the limit of {} included files, nested {} deep",
                               limits::scenario_files, limits::nesting),
                   "join some of the files");
    }
    return file;
  }

  std::vector<fs::path>& files_read_;
  std::vector<fs::path> open_;
  std::size_t files_ = 0;
};

}  // namespace

Node read_with_includes(const ScenarioSource& source) {
  std::vector<fs::path> files;
  return read_with_includes(source, files);
}

Node read_with_includes(const ScenarioSource& source, std::vector<fs::path>& files) {
  return IncludeReader(files).read(source, {});
}

void assign(Node& document, Assignment assignment) {
  std::vector<std::string>& path = assignment.path;
  if (path[0] == "prior" || (path[0] == "failure" && path.size() == 1)) {
    Node layer;
    Node* node = &layer;
    for (const std::string& name : path) node = &node->member(name, assignment.value.origin);
    assignment.value.name = path.back();
    *node = std::move(assignment.value);
    check_mode_names(layer);
    respell_modes(layer, document);
    flatten_priors(layer, document);
    return merge(document, std::move(layer), 0);
  }
  if (path[0] == "failure") path[1] = spelling_of_mode(path[1], document);
  const Origin origin = assignment.value.origin;
  Node* node = &document;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    if (!node->is_table()) *node = Node{Node::Table{}, node->name, {}, origin, {}};
    if (depth >= 2) drop_alternatives(*node, path[depth]);
    if (depth == 1 && path[0] == "cluster") drop_other_size(*node, path[depth]);
    node = &node->member(path[depth], origin);
  }
  merge(*node, std::move(assignment.value), path.size());
}

void apply_overrides(Node& document, const std::vector<Override>& overrides) {
  flatten_priors(document, document);
  Problems problems;
  // Each option is a layer, so --set-b moves a range that --set has given.
  for (auto option = overrides.begin(); option != overrides.end();) {
    const PriorAnchors anchors(document, true);
    for (const std::string& source = option->source;
         option != overrides.end() && option->source == source; ++option) {
      collect(problems, [&] { assign(document, parse_assignment(*option)); });
    }
    anchors.follow(document);
  }
  if (is_true(document.find_path({"run", "point"}))) document.erase("prior");
  centre_unset_keys(document);
  throw_if_any(std::move(problems));
}

}  // namespace faultline
