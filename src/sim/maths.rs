//! `exp`, `ln` and a random direction without branches or calls, so that loops over them vectorise.
//! Each is within 10⁻⁸ of the truth, relatively, and the same on every processor.

use crate::model::units::{greater, lesser};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E};

/// Adding this rounds to a whole number, and leaves that number in the low bits.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut value = coefficients[N - 1];
    for index in (0..N - 1).rev() {
        value = value * x + coefficients[index];
    }
    value
}

/// Saturates at e⁻⁷⁰⁰, which is also the result for NaN, and at e⁷⁰⁰.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let x = lesser(greater(x, -700.0), 700.0);
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;

    // e^x is 2^rounded · e^rest, and adding to a float's exponent bits multiplies by a power of 2.
    let series = [
        1.0,
        1.0,
        1.0 / 2.0,
        1.0 / 6.0,
        1.0 / 24.0,
        1.0 / 120.0,
        1.0 / 720.0,
        1.0 / 5040.0,
    ];
    f64::from_bits(
        polynomial(rest, series)
            .to_bits()
            .wrapping_add(rounded.to_bits() << 52),
    )
}

/// For a normal float above 0.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // x is 2^exponent · fraction, with the fraction between √½ and √2.
    let shifted = x.to_bits() + (1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(ROUNDER.to_bits() | shifted >> 52) - (ROUNDER + 1023.0);
    let fraction = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());

    // The series of 2·artanh, which converges quickly so near 1.
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    exponent * LN_2
        + ratio
            * polynomial(
                ratio * ratio,
                [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0],
            )
}

/// A uniform point on the unit circle, from the low 20 of these bits.
#[inline(always)]
pub fn direction(bits: u64) -> (f64, f64) {
    // Eighteen bits make a number from −½ to ½, in the middle of its step.
    let fraction = f64::from_bits(1.0_f64.to_bits() | (bits << 46) >> 12 | 1 << 33) - 1.5;
    let angle = fraction * FRAC_PI_2;
    let square = fraction * fraction * (FRAC_PI_2 * FRAC_PI_2);
    let sine = angle
        * polynomial(
            square,
            [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0],
        );
    let cosine = polynomial(
        square,
        [
            1.0,
            -1.0 / 2.0,
            1.0 / 24.0,
            -1.0 / 720.0,
            1.0 / 40_320.0,
            -1.0 / 3_628_800.0,
        ],
    );

    // The angle covers the quarter around the x axis; two more bits mirror it into the others.
    let cosine = f64::from_bits(cosine.to_bits() | (bits >> 18) << 63);
    if bits & 1 << 19 == 0 {
        (cosine, sine)
    } else {
        (sine, cosine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(4096))]
        #[test]
        fn they_match_libm(x in -700.0f64..700.0, small in -16.0f64..0.0, bits: u64) {
            prop_assert!((exp(x) / libm::exp(x) - 1.0).abs() < 1e-8);
            for value in [libm::exp(x), 1.0 - libm::exp10(small)] {
                prop_assert!((ln(value) / libm::log(value) - 1.0).abs() < 1e-8);
            }
            let (east, north) = direction(bits);
            prop_assert!((libm::hypot(east, north) - 1.0).abs() < 1e-8);
        }
    }

    #[test]
    fn directions_are_evenly_spread() {
        let mut angles: Vec<f64> = (0..1 << 20)
            .map(direction)
            .map(|(x, y)| libm::atan2(y, x))
            .collect();
        angles.sort_by(f64::total_cmp);
        let step = std::f64::consts::TAU / f64::from(1 << 20);
        assert!(
            angles
                .windows(2)
                .all(|pair| (pair[1] - pair[0] - step).abs() < 1e-8)
        );
    }
}
