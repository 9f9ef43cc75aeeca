#include "store/hdf5.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "faultline/store/file.hpp"

namespace faultline::hdf5 {
namespace {

/// The innermost cause on HDF5's error stack; for a failed system call, just what the system said.
std::string last_error() {
  std::string cause;
  const auto note_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_first, &cause);
  const std::string marker = "error message = '";
  if (const std::size_t at = cause.find(marker); at != std::string::npos) {
    cause.erase(0, at + marker.size());
    cause.erase(std::min(cause.find('\''), cause.size()));
  }
  return cause.empty() ? "HDF5 failed" : cause;
}

template <class Status>
Status check(Status status) {
  if (status < 0) throw std::runtime_error(last_error());
  return status;
}

Handle file_access() {
  H5dont_atexit();  // after a failed close, HDF5's own clean-up at exit crashes
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  // A published file never changes, so it needs no lock, and Lustre and NFS may have none.
  check(H5Pset_file_locking(access.id(), false, true));
#endif
  check(H5Pset_libver_bounds(access.id(), H5F_LIBVER_V18, H5F_LIBVER_V110));
  return access;
}

/// netCDF lists members in order of creation. Without times, equal runs give equal objects.
Handle creation_list(hid_t list_class) {
  Handle list(H5Pcreate(list_class), H5Pclose);
  constexpr unsigned in_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  if (list_class != H5P_DATASET_CREATE) check(H5Pset_link_creation_order(list.id(), in_order));
  check(H5Pset_obj_track_times(list.id(), false));
  return list;
}

Handle stored_type(Type type) {
  const hid_t base = type == Type::byte      ? H5T_STD_U8LE
                     : type == Type::flag    ? H5T_STD_I8LE
                     : type == Type::integer ? H5T_STD_I64LE
                     : type == Type::real    ? H5T_IEEE_F64LE
                                             : H5T_C_S1;
  Handle copy(H5Tcopy(base), H5Tclose);
  if (type == Type::text) {
    check(H5Tset_size(copy.id(), H5T_VARIABLE));
    check(H5Tset_cset(copy.id(), H5T_CSET_UTF8));
  }
  return copy;
}

Handle space_of(const std::vector<hsize_t>& shape) {
  return {shape.empty() ? H5Screate(H5S_SCALAR)
                        : H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
          H5Sclose};
}

Handle slice_of(hid_t dataset, hsize_t offset, hsize_t count) {
  Handle space(H5Dget_space(dataset), H5Sclose);
  if (H5Sget_simple_extent_ndims(space.id()) != 1) throw std::runtime_error("not a list");
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, &offset, nullptr, &count, nullptr));
  return space;
}

void write_all(hid_t dataset, hid_t memory_type, const void* values) {
  check(H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void write_texts(hid_t dataset, const std::vector<std::string>& values) {
  std::vector<const char*> texts(values.size());
  std::transform(values.begin(), values.end(), texts.begin(),
                 [](const std::string& text) { return text.c_str(); });
  write_all(dataset, stored_type(Type::text).id(), texts.data());
}

void write_attribute(hid_t object, const std::string& name, Type type, hid_t memory_type,
                     const void* value) {
  Handle attribute(H5Acreate2(object, name.c_str(), stored_type(type).id(), space_of({}).id(),
                              H5P_DEFAULT, H5P_DEFAULT),
                   H5Aclose);
  check(H5Awrite(attribute.id(), memory_type, value));
  attribute.close();
}

void write_text_attribute(hid_t object, const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  write_attribute(object, name, Type::text, stored_type(Type::text).id(), &characters);
}

void read_attribute(hid_t object, const std::string& name, hid_t memory_type, void* value) {
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), H5Aclose);
  const Handle space(H5Aget_space(attribute.id()), H5Sclose);
  if (H5Sget_simple_extent_npoints(space.id()) != 1) {
    throw std::runtime_error(name + " is not a single value");
  }
  check(H5Aread(attribute.id(), memory_type, value));
}

std::string take_text(char* characters) {
  std::string text = characters == nullptr ? "" : characters;
  H5free_memory(characters);
  return text;
}

}  // namespace

Handle::Handle(hid_t id, herr_t (*closer)(hid_t)) : id_(check(id)), closer_(closer) {}

Handle::Handle(Handle&& other) noexcept
    : id_(std::exchange(other.id_, H5I_INVALID_HID)), closer_(other.closer_) {}

Handle::~Handle() {
  if (id_ != H5I_INVALID_HID) closer_(id_);
}

void Handle::close() { check(closer_(std::exchange(id_, H5I_INVALID_HID))); }

std::uint64_t Dataset::size() const {
  const Handle space(H5Dget_space(handle_.id()), H5Sclose);
  return static_cast<std::uint64_t>(check(H5Sget_simple_extent_npoints(space.id())));
}

std::uint64_t Dataset::reserve() {
  // HDF5 allocates a contiguous dataset whole at its first write, and fills in nothing else.
  const double zero = 0;
  check(H5Dwrite(handle_.id(), H5T_NATIVE_DOUBLE, space_of({1}).id(),
                 slice_of(handle_.id(), 0, 1).id(), H5P_DEFAULT, &zero));
  const haddr_t offset = H5Dget_offset(handle_.id());
  if (offset == HADDR_UNDEF) throw std::runtime_error(last_error());
  return offset;
}

void Dataset::read_at(std::uint64_t offset, std::span<double> values) const {
  check(H5Dread(handle_.id(), H5T_NATIVE_DOUBLE, space_of({values.size()}).id(),
                slice_of(handle_.id(), offset, values.size()).id(), H5P_DEFAULT, values.data()));
}

double Dataset::read_number() const {
  if (size() != 1) throw std::runtime_error("a number is not a single value");
  double number = 0;
  check(H5Dread(handle_.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &number));
  return number;
}

std::string Dataset::read_text() const {
  if (size() != 1) throw std::runtime_error("a text is not a single value");
  char* characters = nullptr;
  check(H5Dread(handle_.id(), stored_type(Type::text).id(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                &characters));
  return take_text(characters);
}

std::string Dataset::read_bytes() const {
  constexpr std::uint64_t most = std::uint64_t{1} << 31;
  constexpr std::uint64_t best_compression = 1100;  // of gzip, should the file be repacked
  if (size() > most || size() / best_compression > H5Dget_storage_size(handle_.id())) {
    throw std::runtime_error("a dataset is implausibly large");
  }
  std::string bytes(size(), '\0');
  check(H5Dread(handle_.id(), H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  return bytes;
}

Dataset Dataset::as_axis(const std::string& name) && {
  check(H5DSset_scale(handle_.id(), name.c_str()));
  return std::move(*this);
}

Group Group::create_file(const std::filesystem::path& path) {
  const Handle access = file_access();
  check(H5Pset_fapl_sec2(access.id()));
  // By default small writes wait for their dataset's close, whose failure a destructor must ignore,
  // and a file with an open member only seems to close.
  check(H5Pset_sieve_buf_size(access.id(), 0));
  check(H5Pset_fclose_degree(access.id(), H5F_CLOSE_SEMI));
  Group file(
      {H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE).id(), access.id()),
       H5Fclose});
  file.path_ = path;
  return file;
}

void Group::close() {
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(handle_.id(), H5P_DEFAULT, &descriptor));
  // HDF5 never syncs, and writes the superblock as it closes, so a duplicate has to outlive it.
  File written = File::duplicate(*static_cast<int*>(descriptor), path_);
  handle_.close();
  written.finish();
}

Group Group::open_file(const std::filesystem::path& path) {
  const Handle access = file_access();
  return Group({H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()), H5Fclose});
}

Group Group::add_group(const std::string& name) {
  return Group({H5Gcreate2(handle_.id(), name.c_str(), H5P_DEFAULT,
                           creation_list(H5P_GROUP_CREATE).id(), H5P_DEFAULT),
                H5Gclose});
}

Dataset Group::create(const Label& label, Type type, const std::vector<hsize_t>& shape,
                      bool checksummed) {
  const Handle creation = creation_list(H5P_DATASET_CREATE);
  if (checksummed) {
    const hsize_t chunk = std::min<hsize_t>(shape.at(0), 1 << 20);
    check(H5Pset_chunk(creation.id(), 1, &chunk));
    check(H5Pset_fletcher32(creation.id()));
  }
  Dataset dataset({H5Dcreate2(handle_.id(), label.name.c_str(), stored_type(type).id(),
                              space_of(shape).id(), H5P_DEFAULT, creation.id(), H5P_DEFAULT),
                   H5Dclose});
  write_text_attribute(dataset.handle_.id(), "long_name", label.long_name);
  write_text_attribute(dataset.handle_.id(), "units", label.units);
  if (!label.real_name.empty()) write_text_attribute(dataset.handle_.id(), "name", label.real_name);
  return dataset;
}

Dataset Group::add_axis(const Label& label, Type type, std::uint64_t size) {
  return create(label, type, {size}).as_axis(label.name);
}

Dataset Group::add_axis(const Label& label, std::span<const double> values) {
  Dataset axis = add_axis(label, Type::real, values.size());
  write_all(axis.handle_.id(), H5T_NATIVE_DOUBLE, values.data());
  return axis;
}

Dataset Group::add_axis(const Label& label, const std::vector<std::string>& values) {
  Dataset axis = add_axis(label, Type::text, values.size());
  write_texts(axis.handle_.id(), values);
  return axis;
}

Dataset Group::add_empty(const Label& label, Type type, const Axes& axes) {
  std::vector<hsize_t> shape;
  for (const Dataset* axis : axes) shape.push_back(axis->size());
  Dataset dataset = create(label, type, shape);
  for (unsigned i = 0; i < axes.size(); ++i) {
    check(H5DSattach_scale(dataset.handle_.id(), axes[i]->handle_.id(), i));
  }
  return dataset;
}

void Group::add(const Label& label, Type type, const Axes& axes, std::span<const double> values) {
  Dataset dataset = add_empty(label, type, axes);
  if (dataset.size() != values.size()) throw std::logic_error(label.name + " has the wrong size");
  write_all(dataset.handle_.id(), H5T_NATIVE_DOUBLE, values.data());
  dataset.close();
}

void Group::add_texts(const Label& label, const Axes& axes,
                      const std::vector<std::string>& values) {
  Dataset dataset = add_empty(label, Type::text, axes);
  if (dataset.size() != values.size()) throw std::logic_error(label.name + " has the wrong size");
  write_texts(dataset.handle_.id(), values);
  dataset.close();
}

void Group::add_text(const Label& label, const std::string& text) { add_texts(label, {}, {text}); }

void Group::add_bytes(const Label& label, const std::string& bytes) {
  // Being its own axis, it needs no second dataset of the same length.
  Dataset dataset = create(label, Type::byte, {bytes.size()}, true).as_axis(label.name);
  write_all(dataset.handle_.id(), H5T_NATIVE_UCHAR, bytes.data());
  dataset.close();
}

void Group::set(const std::string& attribute, const std::string& text) {
  write_text_attribute(handle_.id(), attribute, text);
}

void Group::set(const std::string& attribute, std::int64_t integer, Type type) {
  write_attribute(handle_.id(), attribute, type, H5T_NATIVE_INT64, &integer);
}

void Group::set_real(const std::string& attribute, double number) {
  write_attribute(handle_.id(), attribute, Type::real, H5T_NATIVE_DOUBLE, &number);
}

bool Group::has(const std::string& member) const {
  return check(H5Lexists(handle_.id(), member.c_str(), H5P_DEFAULT)) > 0;
}

bool Group::has_attribute(const std::string& attribute) const {
  return check(H5Aexists(handle_.id(), attribute.c_str())) > 0;
}

Dataset Group::dataset(const std::string& path) const {
  return Dataset({H5Dopen2(handle_.id(), path.c_str(), H5P_DEFAULT), H5Dclose});
}

std::string Group::text(const std::string& attribute) const {
  char* characters = nullptr;
  read_attribute(handle_.id(), attribute, stored_type(Type::text).id(), &characters);
  return take_text(characters);
}

std::int64_t Group::integer(const std::string& attribute) const {
  std::int64_t value = 0;
  read_attribute(handle_.id(), attribute, H5T_NATIVE_INT64, &value);
  return value;
}

double Group::real(const std::string& attribute) const {
  double value = 0;
  read_attribute(handle_.id(), attribute, H5T_NATIVE_DOUBLE, &value);
  return value;
}

}  // namespace faultline::hdf5
