//! Simulations in which clients affect one another, event by event in virtual time.

mod agenda;
mod arrivals;
mod client;
mod conditions;
pub mod contention;
mod defences;
pub mod fleet;
mod request;
mod server;
mod supply;
pub mod tally;
pub mod timeline;
mod waits;
mod workers;

/// Moves the values that are wanted to the front, and counts them. Unlike `retain`, it has no branch to mispredict.
#[inline(always)]
fn keep(values: &mut [f64], is_wanted: impl Fn(f64) -> bool) -> usize {
    let mut kept = 0;
    for index in 0..values.len() {
        let value = values[index];
        values[kept] = value;
        kept += usize::from(is_wanted(value));
    }
    kept
}
