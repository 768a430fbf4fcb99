# Shared by every kernel: `include "kernel.pxi"`.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
    #define PELVICA_VECTORISED __attribute__((target_clones("avx2", "default"))) void
    #else
    #define PELVICA_VECTORISED void
    #endif
    """
    # As a return type, compiles the function twice; the processor picks its version at load time.
    ctypedef void vectorised "PELVICA_VECTORISED"
