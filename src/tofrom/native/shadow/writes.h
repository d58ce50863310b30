/* The host's latest first writes to mapped bytes, so that a finding can say who wrote one. */
#pragma once
#include "base/common.h"

void remember_write(uintptr_t address, size_t size, void *caller);
void remember_writes(uintptr_t first, size_t stride, size_t count, size_t size, void *caller);
