// PyTorch's cpp_prefix.h includes <omp.h>, but Wick's threads are not OpenMP's.
