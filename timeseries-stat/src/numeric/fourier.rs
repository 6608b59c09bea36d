//! Spectra and autocovariances.
//!
//! Every length is a power of two, so one algorithm serves. rustfft's planner would compile all of
//! its algorithms, for every instruction set.

use std::sync::{Arc, OnceLock};

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection};

use super::linalg::dot;

/// Up to this many lags, plain sums cost less than two transforms.
const MOST_DIRECT_LAGS: usize = 128;

/// |DFT|² of each of two series, padded with zeros to `len`, from frequency 0 to ½. `len` is a
/// power of two. The series share one transform, as its real and imaginary parts.
pub(crate) fn power_spectra([first, second]: [&[f64]; 2], len: usize) -> [Vec<f64>; 2] {
    let mut spectrum = padded(first, len);
    spectrum.iter_mut().zip(second).for_each(|(element, &value)| element.im = value);
    transform_of(len).process(&mut spectrum);
    [1.0, -1.0].map(|sign| {
        let mirrored = |bin: usize| spectrum[(len - bin) & (len - 1)].conj();
        (0..=len / 2).map(|bin| (spectrum[bin] + sign * mirrored(bin)).norm_sqr() / 4.0).collect()
    })
}

/// Σ x(t) x(t + lag), for lags 0 to `lags`.
pub(crate) fn lagged_products(values: &[f64], lags: usize) -> Vec<f64> {
    if lags <= MOST_DIRECT_LAGS {
        let at = |lag: usize| {
            let later = values.get(lag..).unwrap_or_default();
            dot(&values[..later.len()], later)
        };
        return (0..=lags).map(at).collect();
    }
    let len = (values.len() + lags + 1).next_power_of_two();
    let transform = transform_of(len);
    let mut buffer = padded(values, len);
    transform.process(&mut buffer);
    buffer.iter_mut().for_each(|element| *element = element.norm_sqr().into());
    // The power is real and symmetric, so the forward transform also inverts it.
    transform.process(&mut buffer);
    buffer[..=lags].iter().map(|product| product.re / len as f64).collect()
}

/// A plan costs more than its transform, so those of up to 16,384 points are kept: half a megabyte in all.
fn transform_of(len: usize) -> Arc<Radix4<f64>> {
    static PLANS: [OnceLock<Arc<Radix4<f64>>>; 15] = [const { OnceLock::new() }; 15];
    let plan = || Arc::new(Radix4::new(len, FftDirection::Forward));
    PLANS.get(len.ilog2() as usize).map_or_else(plan, |kept| kept.get_or_init(plan).clone())
}

fn padded(values: &[f64], len: usize) -> Vec<Complex<f64>> {
    let mut buffer = vec![Complex::ZERO; len];
    buffer.iter_mut().zip(values).for_each(|(element, &value)| element.re = value);
    buffer
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use approx::assert_abs_diff_eq;

    use super::*;

    fn chirp(len: usize) -> Vec<f64> {
        (0..len).map(|t| ((t * t) as f64 / 9.0).sin() + 0.3).collect()
    }

    #[test]
    fn spectra_agree_with_the_definition() {
        let series = [chirp(13), chirp(30)];
        for (values, power) in series.iter().zip(power_spectra([&series[0], &series[1]], 64)) {
            assert_eq!(power.len(), 33);
            for (bin, power) in power.into_iter().enumerate() {
                let term = |(t, value)| Complex::cis(TAU * (bin * t) as f64 / 64.0) * value;
                let sum: Complex<f64> = values.iter().copied().enumerate().map(term).sum();
                assert_abs_diff_eq!(power, sum.norm_sqr(), epsilon = 1e-10);
            }
        }
    }

    #[test]
    fn the_transform_agrees_with_plain_sums() {
        for values in [chirp(50), chirp(500)] {
            let direct = lagged_products(&values, MOST_DIRECT_LAGS);
            let transformed = lagged_products(&values, MOST_DIRECT_LAGS + 1);
            assert_abs_diff_eq!(direct[..], transformed[..direct.len()], epsilon = 1e-10);
        }
    }
}
