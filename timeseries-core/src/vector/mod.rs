//! Plain loops in a form that the compiler turns into vector code. They give the same results on any processor.

pub mod fast;
pub mod lanes;

/// Runs `work` compiled for the widest vectors that the processor has. It must be marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // Other processors start with vectors. Each further level is a further copy to compile.
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        use fearless_simd::{Level, Simd};
        if let Some(avx512) = Level::new().as_avx512() {
            return avx512.vectorize(work);
        } else if let Some(avx2) = Level::new().as_avx2() {
            return avx2.vectorize(work);
        }
    }
    work()
}
