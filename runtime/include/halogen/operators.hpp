// Operators on fields and stages. They are ordinary C++17, and the generator lifts these very
// definitions.
#pragma once

#include "halogen/operators/assignment.hpp"
#include "halogen/operators/calculus.hpp"
#include "halogen/operators/columns.hpp"
#include "halogen/operators/matrices.hpp"
#include "halogen/operators/reductions.hpp"
