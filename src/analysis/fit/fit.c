#include "analysis/fit/fit.h"
