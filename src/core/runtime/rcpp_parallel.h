// RcppParallel as a system header, because some of its releases use what C++17 deprecates.
#pragma once
#pragma GCC system_header

#include <RcppParallel.h>
