//! Numbers that files hold and f64 may not.

use crate::Result;
use crate::error::{ensure, error};

/// The nearest f64, and whether it is exact.
pub fn integer(value: i128) -> (f64, bool) {
    let nearest = value as f64;
    (nearest, nearest as i128 == value)
}

/// A number in text, as C or Fortran prints it.
pub fn decimal(word: &str) -> Result<f64> {
    let value: f64 = (word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse()))
        .map_err(|_| error!(Input, "`{word:.40}` is not a number"))?;
    let has_digits = || word.contains(|c: char| c.is_ascii_digit());
    ensure!(value.is_finite() || !has_digits(), Input, "`{word:.40}` is too large for f64");
    Ok(value)
}

/// x86's 80-bit long double: the low bits of `bits`, under padding that may hold anything.
/// Gives the nearest f64 and whether it is exact, or `None` if no x86 makes these bits.
pub fn long_double(bits: u128) -> Option<(f64, bool)> {
    let (significand, exponent) = (bits as u64, (bits >> 64) as i32 & 0x7fff);
    if (significand >> 63 == 1) != (exponent != 0) {
        return None;
    }
    let sign = if bits >> 79 & 1 == 1 { -1.0 } else { 1.0 };
    if exponent == 0x7fff {
        return Some((if significand << 1 == 0 { sign * f64::INFINITY } else { f64::NAN }, true));
    }
    // The power of two is applied in halves, since it may itself lie outside f64's range.
    let power = (exponent - 16383 - 63).clamp(-2000, 2000);
    let [first, second] = [power / 2, power - power / 2].map(|half| 2_f64.powi(half));
    let nearest = significand as f64 * first * second;
    Some((sign * nearest, (nearest / second / first) as u128 == significand.into()))
}
