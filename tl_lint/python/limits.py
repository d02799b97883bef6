"""The evaluator's budgets. Past one, a value is unknown; work that is left out is noted in `Machine.cutoffs`."""

STEPS_PER_ENTRY = 50_000  # statements and calls, for a module or one function that nothing calls
STEPS_PER_FILE = 200_000
STEPS_PER_KERNEL = 30_000
STEPS_FOR_KERNELS = 100_000  # a file's further specialisations are dropped past this
STEPS_PER_LOOP = 1_500  # a host loop that meets no new kernel in this many steps is summarised
WORK_PER_LOOP = 12  # operations on data: likewise, unless it is over a list: such a loop computes data
CALL_DEPTH = 24
RECURSION_DEPTH = 8  # of one function
IMPORT_DEPTH = 6
EXPRESSION_NODES = 250  # operators in one expression of a kernel
INTEGER_BITS = 256
CONTAINER_ITEMS = 10_000
STRING_LENGTH = 10_000
SPECIALISATIONS = 1_024  # of one kernel
CASES = 64  # of one kernel or one test: that many are followed whatever each costs
STEPS_FOR_MORE_CASES = 5_000  # further ones are, while all of them have taken fewer steps than this
TUNED_CANDIDATES = 4  # of one autotuned call
KERNELS_PER_RANGE = 16  # a loop over `range` that has built this many is summarised, once it has taken STEPS_PER_LOOP
RANKS = 2  # processes or threads that are started on one function
SHIPPED_VARIANTS = 1_024  # of an xLLM kernel class, on top of those
STEPS_PER_VARIANT = 1_000  # what each adds to the file's budgets
CALLERS = 32  # other files that are evaluated for the calls that they make
CALLER_DEPTH = 3  # imports between a caller and the kernel
CHOICES = 8  # callables that one name may stand for
