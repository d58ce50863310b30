#include "homed.h"

Homed::Homed() : first(1), second(2) {}
