//! Picking vector instructions at run time. Every choice gives the same bits.

use fearless_simd::Level;

/// Compiles its body once for each instruction set, and runs the best that the processor has.
/// What the body calls must be `#[inline(always)]` to gain from that.
///
/// The body is a closure. Copy settings to variables inside it: the compiler suspects every store
/// of changing what is only borrowed, and may then leave a loop scalar.
macro_rules! vectorised {
    (|$simd:pat_param| $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
    ($body:expr) => { vectorised!(|_| $body) };
}
pub(crate) use vectorised;

#[cfg(test)]
thread_local! {
    pub(crate) static FORCED: std::cell::Cell<Option<Level>> =
        const { std::cell::Cell::new(None) };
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

/// `new` if the condition holds, else `old`, without a branch.
#[inline(always)]
pub fn replace_if(condition: bool, old: u8, new: u8) -> u8 {
    old ^ bits_if(condition, old ^ new)
}

/// Moves the values that are wanted to the front, and counts them. Unlike `retain`, it has no
/// branch to mispredict.
#[inline(always)]
pub fn keep(values: &mut [f64], is_wanted: impl Fn(f64) -> bool) -> usize {
    let mut kept = 0;
    for index in 0..values.len() {
        let value = values[index];
        values[kept] = value;
        kept += usize::from(is_wanted(value));
    }
    kept
}
