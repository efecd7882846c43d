// Everything that annotated code needs. It is ordinary C++17, with nothing to link.
#pragma once

#include "halogen/array.hpp"
#include "halogen/box.hpp"
#include "halogen/errors.hpp"
#include "halogen/field.hpp"
#include "halogen/stage.hpp"
