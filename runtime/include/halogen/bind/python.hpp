// What a generated Python module is made of. Any number of its files may go into one module, whose
// name HALOGEN_PYTHON_MODULE gives.
#pragma once

#include "halogen/bind/python_arrays.hpp"
// Python.h has to come first.

#include <array>
#include <cstring>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "halogen/bind/calls.hpp"

#pragma GCC visibility push(hidden)

namespace halogen::python {

/// `what` follows "must be".
template <class T>
T integer(PyObject* object, const char* name, const char* what = "an integer") {
  if (PyIndex_Check(object) == 0)
    raise(PyExc_TypeError, "'%s' must be %s, not %s", name, what, Py_TYPE(object)->tp_name);
  int overflow = 0;
  const long value = PyLong_AsLongAndOverflow(object, &overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) throw Raised();
  if (overflow != 0 || value < std::numeric_limits<T>::min() ||
      value > std::numeric_limits<T>::max())
    raise(PyExc_OverflowError, "'%s' is out of range", name);
  return static_cast<T>(value);
}

/// A tuple's or a list's items, or else the object itself.
class Items {
 public:
  explicit Items(PyObject* object)
      : object_(object), is_many_(PyTuple_Check(object) || PyList_Check(object)) {}
  Py_ssize_t size() const { return is_many_ ? PySequence_Fast_GET_SIZE(object_) : 1; }
  PyObject* operator[](Py_ssize_t n) const {
    return is_many_ ? PySequence_Fast_GET_ITEM(object_, n) : object_;
  }

 private:
  PyObject* object_;
  bool is_many_;
};

inline halogen_range range_of(PyObject* object, const char* name) {
  constexpr const char* kForms = "made of counts, (lo, hi) pairs or ranges with the step 1";
  if (PyRange_Check(object)) {
    const auto part = [&](const char* key) {
      return integer<int>(checked(PyObject_GetAttrString(object, key)).get(), name);
    };
    if (part("step") == 1) return {part("start"), part("stop")};
  }
  const Items ends(object);
  if (ends.size() == 2)
    return {integer<int>(ends[0], name, kForms), integer<int>(ends[1], name, kForms)};
  return {0, integer<int>(object, name, kForms)};
}

/// The arguments of one call, by their positions. The last of the `Count` is `lower`.
template <std::size_t Count>
class Arguments {
 public:
  Arguments(const char* function, const char* const (&names)[Count], PyObject* const* values,
            Py_ssize_t count, PyObject* keywords)
      : names_(names) {
    if (count >= static_cast<Py_ssize_t>(Count))
      raise(PyExc_TypeError, "%s() takes %zu arguments, and got %zd", function, Count - 1, count);
    std::copy_n(values, count, values_.begin());
    for (Py_ssize_t n = 0; keywords != nullptr && n < PyTuple_GET_SIZE(keywords); ++n) {
      PyObject* const keyword = PyTuple_GET_ITEM(keywords, n);
      const std::size_t position = position_of(keyword);
      if (position == Count) raise(PyExc_TypeError, "%s() has no parameter %R", function, keyword);
      if (values_[position] != nullptr)
        raise(PyExc_TypeError, "%s() got %R twice", function, keyword);
      values_[position] = values[count + n];
    }
    for (std::size_t n = 0; n + 1 < Count; ++n) {
      if (values_[n] == nullptr) raise(PyExc_TypeError, "%s() lacks '%s'", function, names[n]);
    }
    read_lower();
  }

  template <class T>
  T number(std::size_t n) const {
    if constexpr (std::is_same_v<T, bool>) {
      const int truth = PyNumber_Check(values_[n]) != 0 ? PyObject_IsTrue(values_[n]) : -1;
      if (truth >= 0) return truth != 0;
    } else if constexpr (std::is_integral_v<T>) {
      return integer<T>(values_[n], names_[n]);
    } else if (const double value = PyFloat_AsDouble(values_[n]);
               value != -1 || PyErr_Occurred() == nullptr) {
      return static_cast<T>(value);
    }
    raise(PyExc_TypeError, "'%s' must be a number, not %s", names_[n],
          Py_TYPE(values_[n])->tp_name);
  }

  halogen_range range(std::size_t n) const { return range_of(values_[n], names_[n]); }

  halogen_box box(std::size_t n) const {
    const Items axes(values_[n]);
    if (axes.size() < 1 || axes.size() > 3)
      raise(PyExc_ValueError, "'%s' must have one to three axes", names_[n]);
    const auto axis = [&](int number) {
      return number < axes.size() ? range_of(axes[number], names_[n]) : halogen_range{0, 1};
    };
    return {axis(0), axis(1), axis(2)};
  }

  PyObject* operator[](std::size_t n) const { return values_[n]; }
  const char* name(std::size_t n) const { return names_[n]; }
  const int* common_lower() const { return has_common_ ? common_.data() : nullptr; }

  /// Returns `bounds`, or null if `lower` has none for this array.
  template <class T>
  T* own_lower(std::size_t n, T* bounds, Py_ssize_t rank) const {
    if (own_[n] == nullptr) return nullptr;
    const Items items(own_[n]);
    if (items.size() != rank)
      raise(PyExc_ValueError, "'lower' must have %zd numbers for '%s'", rank, names_[n]);
    for (Py_ssize_t axis = 0; axis < rank; ++axis)
      bounds[axis] = integer<T>(items[axis], "lower", "made of integers");
    return bounds;
  }

 private:
  std::size_t position_of(PyObject* name) const {
    const char* text = PyUnicode_AsUTF8(name);
    if (text == nullptr) throw Raised();
    return std::find_if(names_, names_ + Count,
                        [&](const char* own) { return std::strcmp(own, text) == 0; }) -
           names_;
  }

  void read_lower() {
    PyObject* const lower = values_.back();
    if (lower == nullptr || lower == Py_None) return;
    if (PyDict_Check(lower)) {
      PyObject* name = nullptr;
      PyObject* bounds = nullptr;
      for (Py_ssize_t at = 0; PyDict_Next(lower, &at, &name, &bounds) != 0;) {
        const std::size_t position = position_of(name);
        if (position == Count)
          raise(PyExc_ValueError, "'lower' names %R, which is no parameter", name);
        own_[position] = bounds;
      }
      return;
    }
    const Items items(lower);
    if (items.size() != 3)
      raise(PyExc_ValueError, "'lower' must be the first i, j and k, or a dict");
    for (int axis = 0; axis < 3; ++axis)
      common_[axis] = integer<int>(items[axis], "lower", "made of integers");
    has_common_ = true;
  }

  const char* const* names_;
  std::array<PyObject*, Count> values_{};
  std::array<PyObject*, Count> own_{};
  std::array<int, 3> common_{};
  bool has_common_ = false;
};

/// Throws unless the function can take the memory as a T*.
template <class T>
T* elements_of(const Loan& loan, const char* name) {
  const Element wanted{std::is_same_v<const T, const bool> ? Kind::kBool
                       : std::is_integral_v<T>             ? Kind::kInt
                                                           : Kind::kFloat,
                       sizeof(T)};
  if (loan.element.kind != wanted.kind || loan.element.size != wanted.size)
    raise(PyExc_TypeError, "'%s' must hold %s, not %s", name, wanted.name().c_str(),
          loan.element.name().c_str());
  if (loan.is_read_only && !std::is_const_v<T>) raise(PyExc_ValueError, "'%s' is read-only", name);
  if (reinterpret_cast<std::uintptr_t>(loan.data) % sizeof(T) != 0)
    raise(PyExc_ValueError, "'%s' is not aligned", name);
  return static_cast<T*>(loan.data);
}

template <class T>
struct FieldArgument {
  template <class All>
  FieldArgument(const All& all, std::size_t n, bool takes_device, const char* axes,
                const halogen_box* domain)
      : loan(all[n], all.name(n), takes_device), data(elements_of<T>(loan, all.name(n))) {
    const int rank = static_cast<int>(std::strlen(axes));
    if (loan.rank != rank)
      raise(PyExc_ValueError, "'%s' must have %d dimensions (%s), not %d", all.name(n), rank, axes,
            loan.rank);
    bind::Strided array{all.name(n), axes, sizeof(T), {}, {}};
    for (int axis = 0; axis < rank; ++axis) {
      array.sizes[axis] = loan.size(axis);
      array.byte_strides[axis] = loan.byte_stride(axis);
    }
    int own[3];
    if (const char* problem = halogen_place(&layout, &array, all.own_lower(n, own, rank),
                                            all.common_lower(), domain, 0))
      raise(PyExc_ValueError, "%s", problem);
  }

  Loan loan;
  T* data;
  halogen_layout layout;
};

/// None is a null pointer, unless the function takes a reference.
template <class T>
struct RawArgument {
  template <class All>
  RawArgument(const All& all, std::size_t n, bool takes_device, bool is_reference) {
    if (all[n] == Py_None && !is_reference) return;
    data = elements_of<T>(loan.emplace(all[n], all.name(n), takes_device && !is_reference),
                          all.name(n));
    bool in_order[2] = {true, true};
    for (const int backwards : {0, 1}) {
      extent.hi = 1;
      for (int step = 0; step < loan->rank; ++step) {
        const int axis = backwards != 0 ? loan->rank - 1 - step : step;
        in_order[backwards] &=
            loan->size(axis) == 1 || loan->byte_stride(axis) == extent.hi * long{sizeof(T)};
        extent.hi *= loan->size(axis);
      }
    }
    if (!in_order[0] && !in_order[1] && extent.hi > 0)
      raise(PyExc_ValueError, "%s", halogen_not_contiguous(all.name(n)));
    if (is_reference && extent.hi != 1)
      raise(PyExc_ValueError, "'%s' must have one element", all.name(n));
    if (is_reference || all.own_lower(n, &extent.lo, 1) == nullptr) return;
    data -= extent.lo;
    extent.hi += extent.lo;
  }

  std::optional<Loan> loan;
  T* data = nullptr;
  halogen_extent extent{};
};

/// Lets other threads go on while the C function runs.
template <class Function, class... Values>
void run(Function function, Values... values) {
  PyThreadState* const state = PyEval_SaveThread();
  const char* const error = function(values...);
  PyEval_RestoreThread(state);
  if (error != nullptr) raise(PyExc_ValueError, "%s", error);
}

using Body = PyObject* (*)(PyObject* const* values, Py_ssize_t count, PyObject* keywords);

template <Body Function>
PyMethodDef method(const char* name, const char* help) {
  const auto entry = [](PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                        PyObject* keywords) -> PyObject* {
    try {
      return Function(values, count, keywords);
    } catch (const Raised&) {
      return nullptr;
    }
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(+entry)),
          METH_FASTCALL | METH_KEYWORDS, help};
}

/// Each file adds its own, as the library is loaded.
inline std::vector<PyMethodDef>& methods() {
  static std::vector<PyMethodDef> all = {{}};
  return all;
}

inline bool add(const PyMethodDef& function) {
  methods().insert(methods().end() - 1, function);
  return true;
}

inline PyObject* make_module(const char* name) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                   name,
                                   nullptr,
                                   0,
                                   methods().data(),
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr};
  return PyModuleDef_Init(&definition);
}

}  // namespace halogen::python

#pragma GCC visibility pop

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HALOGEN_MODULE_WITH_NAME(name)                                                    \
  extern "C" [[gnu::used, gnu::visibility("default")]] inline PyObject* PyInit_##name() { \
    return halogen::python::make_module(#name);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define HALOGEN_MODULE(name) HALOGEN_MODULE_WITH_NAME(name)
