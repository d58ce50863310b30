/* A record of the words that Python reads, so that it can tell later that none has changed. */
#pragma once
#include "base/common.h"

EXPORT extern bool tofrom_keeps_journal;
EXPORT void tofrom_note_reads(const int64_t *first, size_t count);
