//! Elementary functions in f32 without branches or calls, so that loops over them become vector code.
//! Each is good to about five digits.

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = 2^exponent × mantissa, with the mantissa between √½ and √2.
    let exponent =
        (x.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((x.to_bits() as i32).wrapping_sub(exponent << 23) as u32);
    // ln m = 2 artanh((m − 1) / (m + 1)).
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    exponent as f32 * std::f32::consts::LN_2 + ratio * (2.0 + square * (2.0 / 3.0 + square * 0.4))
}

/// e^x, with x held within ±60.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number, which then stands in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x > -60.0 { x } else { -60.0 };
    let x = if x < 60.0 { x } else { 60.0 };
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (shifted - ROUNDER) * std::f32::consts::LN_2;
    let series =
        1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest / 120.0))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The inverse hyperbolic sine: x near 0, and a signed logarithm far from it.
#[inline(always)]
pub fn asinh(x: f32) -> f32 {
    let size = if x.abs() < 1e15 { x.abs() } else { 1e15 };
    ln(size + (size * size + 1.0).sqrt()).copysign(x)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    #[test]
    fn agree_with_the_standard_library() {
        for x in (-400..400).map(|step| step as f32 / 7.0) {
            assert_relative_eq!(super::exp(x), x.exp(), max_relative = 2e-5);
            assert_relative_eq!(super::ln(x.exp()), x, epsilon = 2e-5);
            assert_relative_eq!(super::asinh(x), x.asinh(), epsilon = 2e-5);
        }
    }
}
