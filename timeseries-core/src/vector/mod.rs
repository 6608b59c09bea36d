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

/// Sorts each column of rows of `len`, by Batcher's merge exchange: whole rows are compared at once.
#[inline(always)]
pub fn sort_columns<T: Copy + PartialOrd>(rows: &mut [T], len: usize) {
    let count = rows.len() / len;
    let top = count.next_power_of_two() / 2;
    let halving = |from: usize| {
        std::iter::successors(Some(from), |size| Some(size / 2)).take_while(|&size| size > 0)
    };
    for bit in halving(top) {
        let later = halving(top).take_while(|&size| size > bit).map(|size| (size - bit, bit));
        for (distance, wanted) in [(bit, 0)].into_iter().chain(later) {
            for first in (0..count.saturating_sub(distance)).filter(|first| first & bit == wanted) {
                let (lower, upper) = rows.split_at_mut((first + distance) * len);
                for (low, high) in lower[first * len..][..len].iter_mut().zip(&mut upper[..len]) {
                    (*low, *high) = (
                        if *low < *high { *low } else { *high },
                        if *low < *high { *high } else { *low },
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats;

    #[test]
    fn columns_of_any_height_come_out_sorted() {
        for count in 1..=20 {
            let mut rows = Vec::from_iter((0..3 * count).map(|at| f64::from(at * at * 7 % 23)));
            let columns = |rows: &[f64]| {
                Vec::from_iter(
                    (0..3).map(|column| Vec::from_iter(rows[column..].iter().copied().step_by(3))),
                )
            };
            let expected =
                Vec::from_iter(columns(&rows).iter().map(|column| stats::sorted(column)));
            sort_columns(&mut rows, 3);
            assert_eq!(columns(&rows), expected);
        }
    }
}
