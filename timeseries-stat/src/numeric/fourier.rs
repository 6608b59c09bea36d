//! Spectra and autocovariances by the fast Fourier transform.

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

/// |DFT|² of `values` padded with zeros to `len`, from frequency 0 to ½.
pub(crate) fn power(values: &[f64], len: usize) -> Vec<f64> {
    let transform = RealFftPlanner::new().plan_fft_forward(len);
    let (mut padded, mut spectrum) = (values.to_vec(), transform.make_output_vec());
    padded.resize(len, 0.0);
    // The only failure is a buffer of the wrong length.
    let _ = transform.process(&mut padded, &mut spectrum);
    spectrum.iter().map(Complex::norm_sqr).collect()
}

/// Σ x(t) x(t + lag), for lags 0 to `lags`.
pub(crate) fn lagged_products(values: &[f64], lags: usize) -> Vec<f64> {
    let len = (values.len() + lags + 1).next_power_of_two();
    let mut spectrum: Vec<Complex<f64>> =
        power(values, len).into_iter().map(Complex::from).collect();
    let mut products = vec![0.0; len];
    let _ = RealFftPlanner::new().plan_fft_inverse(len).process(&mut spectrum, &mut products);
    products[..=lags].iter().map(|product| product / len as f64).collect()
}
