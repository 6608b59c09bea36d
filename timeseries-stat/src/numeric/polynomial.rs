//! Polynomials in the lag operator.

/// Whether all roots of 1 + c₁z + c₂z² + ... lie outside the circle of `radius`.
///
/// This is the Schur-Cohn test: step the degree down, and every reflection coefficient on the way
/// must be below 1 in size.
pub(crate) fn has_roots_beyond(coefficients: &[f64], radius: f64) -> bool {
    let powers = std::iter::successors(Some(radius), |power| Some(power * radius));
    let mut scaled: Vec<f64> =
        coefficients.iter().zip(powers).map(|(c, power)| c * power).collect();
    let mut lower = Vec::with_capacity(scaled.len());
    while let Some(reflection) = scaled.pop() {
        if reflection.is_nan() || reflection.abs() >= 1.0 {
            return false;
        }
        let gain = 1.0 / (1.0 - reflection * reflection);
        lower.clear();
        lower.extend(
            scaled
                .iter()
                .zip(scaled.iter().rev())
                .map(|(c, mirror)| (c - reflection * mirror) * gain),
        );
        std::mem::swap(&mut scaled, &mut lower);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::has_roots_beyond;

    #[test]
    fn finds_the_nearest_root_of_a_known_product() {
        // (1 − z/2)(1 + z²/1.44) has roots 2 and ±1.2i.
        let coefficients = [-0.5, 1.0 / 1.44, -0.5 / 1.44];
        assert!(has_roots_beyond(&coefficients, 1.199));
        assert!(!has_roots_beyond(&coefficients, 1.201));
    }
}
