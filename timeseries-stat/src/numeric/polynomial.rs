//! Polynomials 1 + c₁B + c₂B² + ... in the lag operator B, each held as c₁, c₂, ...

/// The polynomial with these reflection coefficients (Levinson's recursion). Its roots lie outside
/// the unit circle exactly when they are all below 1 in size.
pub(crate) fn from_reflections(reflections: &[f64]) -> Vec<f64> {
    let mut coefficients = Vec::with_capacity(reflections.len());
    reflections.iter().for_each(|&reflection| step_up(&mut coefficients, reflection));
    coefficients
}

/// Raises the degree by one.
pub(crate) fn step_up(coefficients: &mut Vec<f64>, reflection: f64) {
    mix_with_mirror(coefficients, reflection, 1.0);
    coefficients.push(reflection);
}

/// The inverse of [`from_reflections`]; `None` if a root lies on or inside the unit circle. This
/// is the Schur-Cohn test.
pub(crate) fn to_reflections(coefficients: &[f64]) -> Option<Vec<f64>> {
    let mut values = coefficients.to_vec();
    for degree in (0..values.len()).rev() {
        let reflection = Some(values[degree]).filter(|reflection| reflection.abs() < 1.0)?;
        if reflection != 0.0 {
            mix_with_mirror(
                &mut values[..degree],
                -reflection,
                1.0 / (1.0 - reflection * reflection),
            );
        }
    }
    Some(values)
}

/// c ← gain × (c + share × c reversed).
fn mix_with_mirror(values: &mut [f64], share: f64, gain: f64) {
    for front in 0..values.len().div_ceil(2) {
        let back = values.len() - 1 - front;
        let a = values[front];
        let b = values[back];
        values[front] = gain * (a + share * b);
        values[back] = gain * (b + share * a);
    }
}

/// Whether all roots lie outside the circle of `radius`.
pub(crate) fn has_roots_beyond(coefficients: &[f64], radius: f64) -> bool {
    let powers = std::iter::successors(Some(radius), |power| Some(power * radius));
    to_reflections(&Vec::from_iter(coefficients.iter().zip(powers).map(|(c, power)| c * power)))
        .is_some()
}

/// The product of a polynomial in B and one in B to the power `period`.
pub(crate) fn multiply(plain: &[f64], seasonal: &[f64], period: usize) -> Vec<f64> {
    let mut product = plain.to_vec();
    product.resize(plain.len() + seasonal.len() * period, 0.0);
    for (cycle, &factor) in seasonal.iter().enumerate() {
        let terms =
            product[(cycle + 1) * period - 1..].iter_mut().zip([&1.0].into_iter().chain(plain));
        terms.for_each(|(total, term)| *total += factor * term);
    }
    product
}

/// The lags and coefficients that are not 0. A seasonal polynomial has few.
pub(crate) fn terms(coefficients: &[f64]) -> Vec<(usize, f64)> {
    (1..).zip(coefficients.iter().copied()).filter(|&(_, c)| c != 0.0).collect()
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn finds_the_nearest_root_of_a_known_product() {
        // (1 − B/2)(1 + B²/1.44) has roots 2 and ±1.2i.
        let coefficients = multiply(&[-0.5], &[1.0 / 1.44], 2);
        assert_eq!(coefficients, [-0.5, 1.0 / 1.44, -0.5 * (1.0 / 1.44)]);
        assert!(has_roots_beyond(&coefficients, 1.199));
        assert!(!has_roots_beyond(&coefficients, 1.201));
    }

    #[test]
    fn reflections_come_back() {
        let reflections = [0.9, -0.3, 0.0, 0.5, -0.99];
        assert_abs_diff_eq!(
            to_reflections(&from_reflections(&reflections)).unwrap()[..],
            reflections[..],
            epsilon = 1e-12
        );
    }
}
