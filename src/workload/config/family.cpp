#include "workload/config/family.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "faultline/core/text.hpp"

namespace faultline::workload {
namespace {

constexpr const char* table_of_traits =
#include "workload/config/traits.inc"
    ;
constexpr const char* table_of_families =
#include "workload/config/families.inc"
    ;

struct TableSection {
  std::vector<std::string> names;
  std::vector<std::string> parents;
  std::string statements;  // each begins with a semicolon
  bool is_family = false;
};

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

void add_table_sections(const char* table, bool of_families, std::vector<TableSection>& sections) {
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.front() == '#') continue;
    if (line.front() == '[') {
      const std::size_t end = line.find(']');
      const std::size_t colon = std::min(line.find(':'), end);
      sections.push_back({words_of(line.substr(1, colon - 1)),
                          words_of(line.substr(colon + 1, colon < end ? end - colon - 1 : 0)),
                          ";" + line.substr(end + 1), of_families});
    } else {
      sections.back().statements += (line.front() == ' ' ? "" : ";") + line;
    }
  }
}

const std::vector<TableSection>& table_sections() {
  static const std::vector<TableSection> all = [] {
    std::vector<TableSection> sections;
    add_table_sections(table_of_traits, false, sections);
    add_table_sections(table_of_families, true, sections);
    return sections;
  }();
  return all;
}

const TableSection* table_section(const std::string& name) {
  for (const TableSection& section : table_sections()) {
    if (std::count(section.names.begin(), section.names.end(), name) > 0) return &section;
  }
  return nullptr;
}

void add_to_family(const std::string& section_name, Family& family) {
  const TableSection* section = table_section(section_name);
  if (section == nullptr) throw std::logic_error("the table of families lacks " + section_name);
  for (const std::string& parent : section->parents) add_to_family(parent, family);
  family.lineage.insert(section->names.begin(), section->names.end());
  std::istringstream statements(section->statements);
  for (std::string statement; std::getline(statements, statement, ';');) {
    if (trimmed(statement).empty()) continue;
    const std::size_t sign = statement.find_first_of("=~");
    const std::string name(trimmed(std::string_view(statement).substr(0, sign)));
    if (statement.at(sign) == '~') {
      family.synonyms[name] = words_of(statement.substr(sign + 1));
      continue;
    }
    const bool is_new =
        family.formulas.insert_or_assign(name, Formula::parse(statement.substr(sign + 1))).second;
    if (is_new && name.front() == '$') family.keys.push_back(name);
  }
}

}  // namespace

std::optional<Family> family_named(const std::string& model_type) {
  const TableSection* section = table_section(model_type);
  if (section == nullptr || !section->is_family) return std::nullopt;
  Family family;
  add_to_family(model_type, family);
  return family;
}

Family plain_family() {
  Family family;
  add_to_family("plain", family);
  return family;
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const TableSection& section : table_sections()) {
    if (section.is_family) names.insert(names.end(), section.names.begin(), section.names.end());
  }
  return names;
}

}  // namespace faultline::workload
