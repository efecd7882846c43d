#include "history.hpp"

#include <netcdf.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace bubble {

namespace fs = std::filesystem;

History::History(fs::path file, halogen::Box box, Settings settings)
    : file_(std::move(file)),
      draft_(file_.string() + '.' + std::to_string(getpid()) + ".part"),
      box_(box) {
  if (fs::exists(file_))
    throw std::runtime_error("'" + file_.string() +
                             "' exists; remove it, or give another --output");
  if (!fs::is_directory(fs::absolute(file_).parent_path()))
    throw std::runtime_error("cannot write '" + file_.string() + "': there is no such directory");
  require(nc_create(draft_.c_str(), NC_NETCDF4 | NC_NOCLOBBER, &id_));
  try {
    define(settings);
  } catch (...) {
    discard();
    throw;
  }
}

History::~History() { discard(); }

void History::discard() {
  if (id_ >= 0) nc_close(id_);
  std::error_code gone;
  fs::remove(draft_, gone);
}

void History::require(int status) const {
  if (status != NC_NOERR)
    throw std::runtime_error("cannot write '" + file_.string() + "': " + nc_strerror(status));
}

void History::describe(int variable, const char* name, const char* text) const {
  require(nc_put_att_text(id_, variable, name, std::strlen(text), text));
}

int History::add_axis(const char* name, const char* axis, int length, double spacing,
                      double first) {
  int dimension = 0;
  int variable = 0;
  require(nc_def_dim(id_, name, length, &dimension));
  require(nc_def_var(id_, name, NC_DOUBLE, 1, &dimension, &variable));
  describe(variable, "units", "m");
  describe(variable, "axis", axis);
  if (axis[0] == 'Z') describe(variable, "positive", "up");
  std::vector<double> positions;
  for (const int n : halogen::Range(length)) positions.push_back((n + first) * spacing);
  require(nc_put_var_double(id_, variable, positions.data()));
  return dimension;
}

void History::define(Settings settings) {
  describe(NC_GLOBAL, "Conventions", "CF-1.11");
  describe(NC_GLOBAL, "title", "A rising warm bubble");
  int time = 0;
  require(nc_def_dim(id_, "time", NC_UNLIMITED, &time));
  require(nc_def_var(id_, "time", NC_DOUBLE, 1, &time, &time_));
  describe(time_, "standard_name", "time");
  describe(time_, "units", "seconds since 2000-01-01 00:00:00");
  describe(time_, "calendar", "standard");
  describe(time_, "axis", "T");
  const int x = add_axis("x", "X", box_.i.size(), settings.dx, 0.5);
  const int y = add_axis("y", "Y", box_.j.size(), settings.dx, 0.5);
  const int z = add_axis("z", "Z", box_.k.size(), settings.dz, 0.5);
  const int x_face = add_axis("x_face", "X", box_.i.size(), settings.dx, 0);
  const int y_face = add_axis("y_face", "Y", box_.j.size(), settings.dx, 0);
  const int z_face = add_axis("z_face", "Z", box_.k.size(), settings.dz, 0);

  struct Variable {
    const char* name;
    const char* meaning;
    const char* units;
    int dimensions[4];
  };
  const Variable all[kFields] = {{"rho", "density, less that at rest", "kg m-3", {time, z, y, x}},
                                 {"heat",
                                  "density times potential temperature, less that at rest",
                                  "kg K m-3",
                                  {time, z, y, x}},
                                 {"u", "momentum along x", "kg m-2 s-1", {time, z, y, x_face}},
                                 {"v", "momentum along y", "kg m-2 s-1", {time, z, y_face, x}},
                                 {"w", "upward momentum", "kg m-2 s-1", {time, z_face, y, x}},
                                 {"theta", "potential temperature", "K", {time, z, y, x}}};
  for (int n = 0; const auto& [name, meaning, units, dimensions] : all) {
    int& variable = variables_[n++];
    require(
        nc_def_var(id_, name, sizeof(Real) == 8 ? NC_DOUBLE : NC_FLOAT, 4, dimensions, &variable));
    describe(variable, "long_name", meaning);
    describe(variable, "units", units);
  }
  describe(variables_.back(), "standard_name", "air_potential_temperature");
}

void History::start_record(double seconds) {
  require(nc_put_var1_double(id_, time_, &records_, &seconds));
  ++records_;
}

void History::write(int field, const Real* values) {
  const std::size_t first[] = {records_ - 1, 0, 0, 0};
  const auto length = [&](int axis) { return static_cast<std::size_t>(box_[axis].size()); };
  const std::size_t counts[] = {1, length(2), length(1), length(0)};
  require(nc_put_vara(id_, variables_[field], first, counts, values));
}

void History::close() {
  require(nc_close(std::exchange(id_, -1)));
  fs::rename(draft_, file_);
}

}  // namespace bubble
