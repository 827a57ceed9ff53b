// PyTorch's cpp_prefix.h includes <omp.h>, but code generated for one thread uses none of it.
