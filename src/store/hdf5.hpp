#pragma once

#include <hdf5.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

// The little of HDF5 that we need, within what netCDF-4 can read: only its types, and a dimension
// scale on every axis. Every failure throws std::runtime_error.

namespace faultline::hdf5 {

class Handle {
 public:
  /// Takes what an HDF5 call returned.
  Handle(hid_t id, herr_t (*closer)(hid_t));
  Handle(Handle&& other) noexcept;
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  [[nodiscard]] hid_t id() const { return id_; }

  /// For what was written to, where closing can fail.
  void close();

 private:
  hid_t id_;
  herr_t (*closer_)(hid_t);
};

enum class Type { byte, flag, integer, real, text };

struct Label {
  std::string name;
  std::string long_name;
  std::string units = "1";
  std::string real_name{};  // the attribute `name`, where `name` may only stand in for it
};

class Dataset {
 public:
  explicit Dataset(Handle handle) : handle_(std::move(handle)) {}

  [[nodiscard]] std::uint64_t size() const;

  /// Makes room for the values of a one-dimensional dataset, and returns their offset in the file.
  std::uint64_t reserve();

  /// Reads from a one-dimensional dataset. HDF5 converts from its type.
  void read_at(std::uint64_t offset, std::span<double> values) const;

  [[nodiscard]] double read_number() const;
  [[nodiscard]] std::string read_text() const;
  [[nodiscard]] std::string read_bytes() const;

  /// Makes it the coordinate of a dimension of its own name.
  Dataset as_axis(const std::string& name) &&;

  void close() { handle_.close(); }

 private:
  friend class Group;

  Handle handle_;
};

using Axes = std::vector<const Dataset*>;

class Group {
 public:
  static Group create_file(const std::filesystem::path& path);
  static Group open_file(const std::filesystem::path& path);

  /// Ends a file from create_file, as File::finish does. All that it holds must be closed.
  void close();

  Group add_group(const std::string& name);

  /// An axis whose values are written later.
  Dataset add_axis(const Label& label, Type type, std::uint64_t size);
  Dataset add_axis(const Label& label, std::span<const double> values);
  Dataset add_axis(const Label& label, const std::vector<std::string>& values);

  /// With no axes, a scalar.
  Dataset add_empty(const Label& label, Type type, const Axes& axes);
  void add(const Label& label, Type type, const Axes& axes, std::span<const double> values);
  void add_texts(const Label& label, const Axes& axes, const std::vector<std::string>& values);
  void add_text(const Label& label, const std::string& text);

  /// With a checksum.
  void add_bytes(const Label& label, const std::string& bytes);

  void set(const std::string& attribute, const std::string& text);
  void set(const std::string& attribute, std::int64_t integer, Type type = Type::integer);
  void set_real(const std::string& attribute, double number);

  [[nodiscard]] bool has(const std::string& member) const;
  [[nodiscard]] bool has_attribute(const std::string& attribute) const;
  [[nodiscard]] Dataset dataset(const std::string& path) const;
  [[nodiscard]] std::string text(const std::string& attribute) const;
  [[nodiscard]] std::int64_t integer(const std::string& attribute) const;
  [[nodiscard]] double real(const std::string& attribute) const;

 private:
  explicit Group(Handle handle) : handle_(std::move(handle)) {}

  Dataset create(const Label& label, Type type, const std::vector<hsize_t>& shape,
                 bool checksummed = false);

  Handle handle_;
  std::filesystem::path path_;  // of a new file
};

}  // namespace faultline::hdf5
