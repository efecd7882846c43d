#pragma once

// Compile with -DREAL=float for single precision.
#ifndef REAL
#define REAL double
#endif

using Real = REAL;
