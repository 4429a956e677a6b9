//! Picking vector instructions at run time. Every choice gives the same bits.

use fearless_simd::Level;

/// Compiles its body once for each instruction set, and runs the best that the processor has.
/// What the body calls must be `#[inline(always)]` to gain from that.
macro_rules! vectorised {
    (|$simd:pat_param| $body:expr) => { fearless_simd::dispatch!($crate::sim::simd::level(), $simd => $body) };
    ($body:expr) => { vectorised!(|_| $body) };
}
pub(super) use vectorised;

#[cfg(test)]
thread_local! {
    pub(super) static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

#[inline]
pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED.get() {
        return level;
    }
    Level::new()
}

/// A sum in a fixed order that vectorises.
#[inline(always)]
pub fn sum(values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for block in blocks {
        for lane in 0..16 {
            sums[lane] += block[lane];
        }
    }
    sums.iter().chain(rest).sum()
}

/// `bits` if the condition holds, else none.
#[inline(always)]
pub fn bits_if(condition: bool, bits: u8) -> u8 {
    u8::from(condition).wrapping_neg() & bits
}
