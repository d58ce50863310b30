"""Every number that C and Python must agree on, and the table of what C calls.

The build turns this module into layout.h (see header.py). C checks its own structs against the
offsets, so a change on either side alone does not compile.
"""

from typing import Final

FAILURE_STATUS: Final = 70
PAGE_SIZE: Final = 4096

# An emulated device's memory starts at DEVICE_BASE + its number * DEVICE_SPAN. The program cannot
# touch those addresses. The runtime sees the same bytes WINDOW higher.
MAX_DEVICES: Final = 8
DEVICE_BASE: Final = 0x2100_0000_0000
DEVICE_SPAN: Final = 0x80_0000_0000
WINDOW: Final = 0x400_0000_0000
# With checks, kernels keep the variables that they share or hand on, and their heap, just below.
OWN_STORAGE_BASE: Final = DEVICE_BASE - DEVICE_SPAN
DEVICE_PROGRAM_ADDRESS: Final = 0x1A00_0000_0000
# In a device's memory file, everything lies at the offset that is its address.
MEMORY_FILE_SIZE: Final = 1 << 47
# The file descriptors that a device's process starts with.
MEMORY_FILE: Final = 3
LIFELINE: Final = 4

# How a C function is called from Python. Only a thread that is between constructs, or is waiting
# for its kernel, may give up the runtime's lock; see waiting.py.
CALL_QUICK: Final = 0
CALL_WITHOUT_GIL: Final = 1
CALL_WITHOUT_LOCK: Final = 2

# A channel carries one request at a time to a server thread (struct channel).
MAX_CHANNELS: Final = 64
CHANNEL_SIZE: Final = 16384
MAX_ARGUMENTS: Final = 1024
CHANNEL_RESULT: Final = 8
CHANNEL_OUTPUT_SIZE: Final = 16
CHANNEL_REQUEST: Final = 24
CHANNEL_ARGUMENTS: Final = 40
CHANNEL_TRAP: Final = CHANNEL_ARGUMENTS + 8 * MAX_ARGUMENTS

STATE_IDLE: Final = 0
STATE_REQUESTED: Final = 1
STATE_DONE: Final = 2
STATE_TRAPPED: Final = 3
STATE_DEAD: Final = 4

REQUEST_RUN: Final = 0
REQUEST_LOAD: Final = 1
REQUEST_UNLOAD: Final = 2
REQUEST_FIND: Final = 3
REQUEST_COPY: Final = 4
REQUEST_FILL: Final = 5
REQUEST_MAP_PAGES: Final = 6
REQUEST_SHARE: Final = 7
REQUEST_CONFIGURE: Final = 8
SETTINGS_WORDS: Final = 13  # struct device_settings

# A request to run (struct launch) has this many words before the kernel's parameters.
LAUNCH_WORDS: Final = 8
LAUNCH_TAG: Final = 1  # which of them is its tag
STYLE_ONCE_PER_TEAM: Final = 1
STYLE_TAKES_SLOTS: Final = 2
STYLE_POLLS: Final = 4  # its checks show when a thread spins
STYLE_WATCHED: Final = 8  # look for races between its threads
STYLE_LEAVES_FOOTPRINT: Final = 16  # note the bytes that it uses
STYLE_GUARDED: Final = 32  # test its accesses against those of pending constructs
STYLE_SAMPLED: Final = 64  # stop watching it after a fixed number of accesses
STYLE_DEALT_FINELY: Final = 128  # deal even the loops with reductions as if they were watched
SAMPLE_SIZE: Final = 1 << 17  # that number, with what threads and pages cost counted in

# A kernel's shape, where no clause or variable sets it. A loop's teams depend on its length.
DEFAULT_TEAMS: Final = 32
DEFAULT_THREADS: Final = 128
MOST_THREADS: Final = 1024

# What toolchain/kernel_loops.py tells the runtime about a loop.
LOOP_IS_WHOLE_REGION: Final = 1  # its parallel region has nothing else in it
LOOP_IS_BLIND: Final = 2  # and cannot tell which thread runs an iteration
LOOP_MAY_BE_DEALT: Final = 4  # no clause asks for one block each
LOOP_ASKS_THREAD: Final = 8
LOOP_FEEDS_THREADS: Final = 16  # it is the `distribute` of a `distribute parallel for`
LOOP_REDUCES: Final = 32  # so how it is divided shows in the last digits of a sum
SHARE_WORDS: Final = 7  # struct share

# The answer to a request to load (struct image) has four addresses and then an error message.
IMAGE_ERROR: Final = 32

# A trap stops the program's own code until Python has judged it (struct trap).
MAX_FRAMES: Final = 48
TRAP_MUTED_RANGE: Final = 48
TRAP_FRAMES: Final = 72
TRAP_PARTIES: Final = TRAP_FRAMES + 8 * MAX_FRAMES
PARTY_WORDS: Final = 7
TRAP_THREAD: Final = TRAP_PARTIES + 2 * 8 * PARTY_WORDS

TRAP_DIED: Final = 0  # the device's process is gone
TRAP_SIGNAL: Final = 1  # `size` says whether it was a write; `detail` is the signal
TRAP_EXITED: Final = 2  # a kernel called exit; `detail` is the status
TRAP_HOST_FAULT: Final = 3  # the host touched device memory; `size` as for a signal
TRAP_HOST_CALL: Final = 4  # a kernel jumped to `address`; the reply is where to go instead, or 0
TRAP_STALE_READ: Final = 5  # `detail` is the address that the bytes were copied from, or 0
TRAP_UNDEFINED_READ: Final = 6  # likewise
TRAP_REWRITTEN: Final = 7  # unchecked code has written bytes that were stale or undefined
TRAP_STALE_COPY: Final = 8  # stale bytes are about to pass their state on
TRAP_SPECIAL_READ: Final = 9
TRAP_SPECIAL_WRITE: Final = 10
TRAP_WATCHED_WRITE: Final = 11
TRAP_HOST_ROUTINE: Final = 12  # a kernel used the routine or feature whose name is at `address`
TRAP_GPU_FAULT: Final = 13  # `detail` is the driver's status
TRAP_NO_SERVER: Final = 14  # the channel's thread could not start; `detail` is the error number
TRAP_HOST_CRASH: Final = 15  # any other fault on the host; `size` as for a signal
TRAP_RACE: Final = 16  # `detail` says whether the values are the same, and `stack` whether a local
TRAP_PENDING_ACCESS: Final = 17  # on the host, `detail` is the level of parallel regions
TRAP_DEADLOCK: Final = 18  # `detail` is a reason below; `address` of `size` threads have arrived
TRAP_WATCH_ENDED: Final = 19  # `size` accesses were watched; `detail` says if others were not
TRAP_HOST_ONLY_CALL: Final = 20  # the function's name is at `address`
TRAP_LARGE_FRAME: Final = 21  # of `size` bytes
# In a kernel's own storage, which has `size` bytes. `address` is the offset in it, and `detail` its
# struct tofrom_variable, or 0 for what a kernel allocated. `stack` is the allocating call, or 0 for
# a variable whose address stays inside its function.
TRAP_OWN_STRAY_READ: Final = 22
TRAP_OWN_STRAY_WRITE: Final = 23
TRAP_OWN_UNDEFINED_READ: Final = 24
BAD_READ_TRAPS: Final = (TRAP_STALE_READ, TRAP_UNDEFINED_READ, TRAP_REWRITTEN, TRAP_STALE_COPY)

WAITS_FOR_BARRIER: Final = 1
WAITS_FOR_LOCK: Final = 2
WAITS_FOR_TURN: Final = 3
WAITS_FOR_TASK: Final = 4
WAITS_FOR_EVENT: Final = 5

ACCESS_WRITES: Final = 1
ACCESS_IS_ATOMIC: Final = 2

# Each process's struct pending_table.
MOST_WATCHED_SPANS: Final = 1 << 14
MOST_FOOTPRINTS: Final = 1 << 13
FOOTPRINT_WORDS: Final = 5
PENDING_TOUCHED: Final = 8 + 16 * MOST_WATCHED_SPANS
PENDING_FOOTPRINTS: Final = 2 * PENDING_TOUCHED

# libomp's struct dependence, and what the host may wait with.
DEPENDENCE_WORDS: Final = 3
DEPENDENCE_IN: Final = 1
DEPENDENCE_ON_ALL: Final = 0x80
SYNCHRONIZED_BY_DEPENDENCES: Final = 0
SYNCHRONIZED_BY_TASKWAIT: Final = 1
SYNCHRONIZED_BY_TASKGROUP: Final = 2
SYNCHRONIZED_BY_ARRIVAL: Final = 3  # at a barrier
SYNCHRONIZED_BY_BARRIER: Final = 4  # which has been passed
SYNCHRONIZED_BY_JOIN: Final = 5  # every region below the thread's level has ended

# How `nowait` constructs are run.
NOWAIT_UNDECIDED: Final = 0
NOWAIT_DEFERRED: Final = 1  # by libomp's helper threads
NOWAIT_AT_ONCE: Final = 2
NOWAIT_TRACKED: Final = 3  # at once, and then pending until the program waits

# The traits of a pending task.
TASK_HAS_EXPLICIT_PARENT: Final = 1
TASK_RUNS_HOST_CODE: Final = 2  # it is a `task` construct, with directives inside it

REPLY_GO_ON: Final = 0
REPLY_MUTE: Final = 1  # and do not ask again about this instruction, in the trap's muted range
REPLY_CLEAR: Final = 2  # and make the rewritten bytes of this block SYNCED
REPLY_RETRY: Final = 3  # the host may now touch the device memory that it faulted on

# Each byte has a state of two bits; shadow.py explains them. Compiled programs hold SHADOW_BASE.
SHADOW_BASE: Final = 0x3000_0000_0000
EVERY_ACCESS_FLAG: Final = SHADOW_BASE - 64  # a byte that sends every access to its hook
BAD_ARGUMENTS_FLAG: Final = SHADOW_BASE - 32  # set once a struct with BAD bytes has been passed
OWN: Final = 0
SYNCED: Final = 1
BAD: Final = 2
SPECIAL: Final = 3
POISON: Final = 0xFA  # fills storage that nobody wrote
HOST_SIDE: Final = -1  # in place of a device's number
MARKED_BYTES: Final = 16  # that share one mark of what Python remembers
DIRTY_RUN_WORDS: Final = 4  # struct run

# What `outdate` does where both sides are OWN.
CONTEST_OVERRULE: Final = 0
CONTEST_DRAW: Final = 1  # host and kernel ran at once, so either may be newer
CONTEST_SPARE_OWN: Final = 2
CONTEST_BEFORE_COPY: Final = 3  # overrule, and take no digests, since a copy is about to follow

# Which BAD bytes `settle` clears. These bits combine.
SETTLE_ALL: Final = 1
SETTLE_EQUAL: Final = 2  # those that equal their twins
SETTLE_DEVICE_ADDRESSES: Final = 4  # those whose twins hold a device address
SETTLE_WRITTEN: Final = 8  # those that do not hold poison
SETTLE_WITHOUT_TWINS: Final = 16  # which are about to go, so their states do not matter

# What `fill_of` finds in the bytes that the host has written.
FILL_NONE: Final = 0
FILL_PATTERN: Final = 1
FILL_ZEROS: Final = 2

ENDING_FREED: Final = 0
ENDING_LEFT_SCOPE: Final = 1

# A Fortran descriptor has a header, and then a lower bound, an extent and a stride for each axis.
DESCRIPTOR_HEADER_SIZE: Final = 24
DESCRIPTOR_DIMENSION_SIZE: Final = 24

# OpenACC's calls pass copies of descriptors, each with room for 15 axes and a type.
OPENACC_DESCRIPTOR_WORDS: Final = 49

# A remembered stack has at most this many frames. A live one is a list of struct live_frame.
REMEMBERED_FRAMES: Final = 16
LIVE_FRAME_WORDS: Final = 18
STACK_REGISTER: Final = 7
HEAP_BLOCK_WORDS: Final = 3  # what tofrom_heap_block finds: begin, end and the allocating stack

# The NVIDIA device runtime's struct thread, and the room for its struct launch_environment.
GPU_THREAD_SIZE: Final = 16
GPU_TEAM_STACK: Final = 2048  # for the locals that a team shares; the rest go to the heap
GPU_HEAP_SUFFIX: Final = "_heap_needed"
GPU_ENVIRONMENT_ROOM: Final = 256
GPU_ONE_CHUNK_EACH: Final = 1000  # a schedule of our own, beside those that the compilers pass
GPU_STATIC_TEAM_MEMORY: Final = 48 << 10  # the most that a kernel may declare
GPU_TEAM_MEMORY_ALIGNMENT: Final = 16

# The profiler's struct probe.
PROBE_END: Final = 8
PROBE_WORDS: Final = 5

# What the compiler commands leave in a program. Raise the version with any change to these or to
# the hooks, so that objects from another release are refused.
MODULE_VERSION: Final = 4
MODULE_CHECKED: Final = 1
MODULE_DEVICE: Final = 2
MODULE_WORDS: Final = 6  # struct tofrom_module
REPAIR_WORDS: Final = 5  # struct tofrom_repair
MODULE_GLOBAL_WORDS: Final = 3  # struct tofrom_global
VARIABLE_WORDS: Final = 5  # struct tofrom_variable
GLOBAL_PADDING: Final = 1024  # the bytes on each side of a device's global array
WRITTEN_FLAGS: Final = 64  # the bytes of a kernel's array of written parameters
WRITTEN_SUFFIX: Final = "_written"
SHARED_SUFFIX: Final = "_shared"  # a word for each parameter that Clang copies to every thread
RANGE_ALWAYS_HAPPENS: Final = 0x100  # in the mask of a range test
CHECKED_SUFFIX: Final = "_checked"
TRACED_SUFFIX: Final = "_traced"
TEAM_LOCAL_SUFFIX: Final = "_tofrom_team_local"
HOST_ADDRESS_SUFFIX: Final = "_tofrom_host"
# In the first word of a data directive's source location, which LLVM leaves zero.
MARK_REGION: Final = 0x7F01
MARK_STANDALONE: Final = 0x7F02
# In place of a strided section's dimensions: this, their number, its start, and their address.
STRIDED_RECORD_MARK: Final = 0x7F03_5EC7_10A5_0001

# The counts of report/tally.py.
TALLY_FILE: Final = "tally"
TALLY_LAUNCHES: Final = 0
TALLY_CHECKED_KERNELS: Final = 1
TALLY_UNCHECKED_KERNELS: Final = 2
TALLY_FINDINGS: Final = 3
TALLY_SUPPRESSED: Final = 4
TALLY_WATCHED_LAUNCHES: Final = 5  # for races, from start to end
TALLY_SAMPLED_LAUNCHES: Final = 6  # in part
TALLY_WORDS: Final = 7

COMPONENT_WORDS: Final = 5  # of what a mapper pushes: base, begin, size, type and name
RECTANGLE_ROWS: Final = 5  # of omp_target_memcpy_rect: a volume, two offsets and two extents
MAX_DIMENSIONS: Final = 32
INVALID_DEVICE: Final = -2  # omp_invalid_device

# Calls to libraries; see native/host.
MPI_WORDS: Final = 14  # the most parameters that an MPI routine has
MPI_STATUS_WORDS: Final = 4
MPI_REQUEST_WORDS: Final = 8  # struct request
PIECE_WORDS: Final = 2
CHECKED_FUNCTION_MARK: Final = 0x7F03_C4EC_4ED0_0001  # just before the code of a checked function
MATRIX_WRITTEN: Final = 1
MATRIX_UPPER: Final = 2
MATRIX_LOWER: Final = 4
MATRIX_UNIT: Final = 8  # a triangle without its diagonal

LIBRARY_HANDLERS: Final = {  # methods of session/libraries.py
    "mpi_found": 2,
    "mpi_called": 3,
    "mpi_returned": 2,
    "mpi_started": 3,
    "mpi_completed": 3,
    "mpi_freed": 1,
    "library_called": 1,
    "library_returned": 2,
    "device_buffer_used": 4,
}

# The functions that C calls, and how many words each takes. session/handlers.py supplies them.
HANDLERS: Final = {
    "register_library": 1,
    "unregister_library": 1,
    "end_program": 1,
    "end_by_signal": 1,
    "after_fork": 1,
    "launch": 8,
    "data_begin": 6,
    "data_end": 6,
    "data_update": 6,
    "omp_target_alloc": 3,
    "omp_target_free": 3,
    "omp_target_is_present": 2,
    "omp_target_is_accessible": 3,
    "omp_get_mapped_ptr": 2,
    "omp_target_associate_ptr": 5,
    "omp_target_disassociate_ptr": 3,
    "omp_target_memset": 5,
    "omp_target_memcpy": 6,
    "omp_target_memcpy_rect": 8,
    "device_exists": 1,
    "llvm_omp_target_alloc_host": 1,
    "llvm_omp_target_alloc_shared": 1,
    "llvm_omp_target_free_host": 1,
    "llvm_omp_target_free_shared": 2,
    "interop_init": 1,
    "interop_use": 2,
    "interop_destroy": 2,
    "omp_get_interop_int": 3,
    "omp_get_interop_ptr": 3,
    "omp_get_interop_str": 3,
    "omp_get_interop_name": 1,
    "omp_get_interop_type_desc": 1,
    "omp_get_interop_rc_desc": 1,
    "__tgt_set_info_flag": 1,
    "ompx_dump_mapping_tables": 1,
    "__tgt_print_device_info": 1,
    "unsupported_call": 2,
    "host_trap": 1,
    "is_device_address": 1,
    "object_ended": 4,
    "device_memory_freed": 2,
    "scalar_lost": 3,
    "nowait_manner": 1,
    "task_began": 6,
    "task_ended": 4,
    "host_synchronized": 6,
    "openacc_directive": 5,
    "openacc_end": 2,
    "openacc_launch": 7,
    "openacc_device": 1,
    "openacc_routine": 5,
    **LIBRARY_HANDLERS,
}
